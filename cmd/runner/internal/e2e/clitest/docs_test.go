package clitest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops/optest"
)

// pages lists the paths of the manual's pages, with the README.
func pages(t *testing.T) []string {
	t.Helper()
	var paths []string
	for _, folder := range []string{"docs", "docs/guides", "docs/reference"} {
		found, err := filepath.Glob(filepath.Join(root, folder, "*.md"))
		if err != nil || len(found) == 0 {
			t.Fatalf("no pages in %s: %v", folder, err)
		}
		paths = append(paths, found...)
	}
	return append(paths, root+"/README.md")
}

// yamlBlock captures a block of YAML, and the output that the page shows under it, if there is any.
var yamlBlock = regexp.MustCompile("(?s)```ya?ml\n(.*?)```\n(?:\n```\n(try.yaml:.*?)```)?")

// A block is a scenario that passes, unless its first line says otherwise:
//
//   - "# fails" or "# invalid": the run must end with the exit status 1 or 2.
//   - "# _name.yaml": the block is that file, which the later blocks of its page include.
//   - "# from PATH": the block must be a part of that example, which has tests of its own.
func TestEveryYAMLBlockOfTheManualRuns(t *testing.T) {
	for _, page := range pages(t) {
		dir := t.TempDir()
		for i, block := range yamlBlock.FindAllStringSubmatch(read(t, page), -1) {
			text, shownOutput := block[1], block[2]
			firstLine, _, _ := strings.Cut(text, "\n")
			if strings.HasPrefix(firstLine, "# _") {
				write(t, filepath.Join(dir, strings.TrimPrefix(firstLine, "# ")), text)
				continue
			}
			if example, ok := strings.CutPrefix(firstLine, "# from "); ok {
				if !strings.Contains(read(t, filepath.Join(root, example)), text[len(firstLine):]) {
					t.Errorf("%s: %s does not have:\n%s", page, example, text)
				}
				continue
			}
			t.Run(fmt.Sprint(filepath.Base(page), "#", i+1), func(t *testing.T) {
				runBlock(t, dir, text, shownOutput)
			})
		}
	}
}

// runBlock runs a block of YAML, and checks its exit status and the output that its page shows.
func runBlock(t *testing.T, dir, text, shownOutput string) {
	firstLine, _, _ := strings.Cut(text, "\n")
	wantStatus := 0
	switch {
	case strings.HasPrefix(firstLine, "# fails"):
		wantStatus = 1
	case strings.HasPrefix(firstLine, "# invalid"):
		wantStatus = 2
	case strings.Contains(firstLine, "a Python that has vLLM"):
		// CI's stage `connectors` runs the stacks.
		write(t, dir+"/try.yaml", text)
		if status, output := runIn(t, dir, "runner", "check", "--strict", "try.yaml"); status != 0 {
			t.Errorf("the check fails:\n%s\n%s", text, output)
		}
		return
	case firstLine == "requires: [nixl]":
		// Setenv restores the variable when this test ends, since the other tests run without NIXL.
		t.Setenv("RUNNER_NIXL", os.Getenv("RUNNER_NIXL"))
		setuptest.UseNIXL()
		optest.Need(t, "nixl")
	}
	showsAWarning := firstLine == "name: warns"
	strict := fmt.Sprint("--strict=", !showsAWarning)

	write(t, dir+"/try.yaml", text)
	status, output := runIn(t, dir, "runner", "run", "--device", "emulated", "--fail-on-skip", strict, "try.yaml")
	if status != wantStatus || !strings.Contains(output, shownOutput) {
		t.Errorf("the exit status is %d, want %d with %q:\n%s\n%s", status, wantStatus, shownOutput, text, output)
	}
}

func TestTheKernelExampleHasNoWarning(t *testing.T) {
	succeed(t, root, "runner", "check", "--strict", "--trust", "docs/examples/kernel")
}

// anchors lists the headings of a page, as a link spells them.
func anchors(page string) []string {
	heading := regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation := regexp.MustCompile(`[^\pL\pN_ -]`)
	var names []string
	for _, found := range heading.FindAllStringSubmatch(page, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(found[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}

func TestEveryLinkOfTheManualLeadsSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	for _, page := range pages(t) {
		for _, found := range link.FindAllStringSubmatch(read(t, page), -1) {
			file, anchor := found[1], found[2]
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
				continue
			}
			if anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	readme := read(t, root+"/README.md")
	for _, page := range pages(t) {
		name := strings.TrimPrefix(page, root+"/")
		if name != "README.md" && !strings.Contains(readme, "("+name+")") {
			t.Errorf("the README does not link %s", name)
		}
	}
}

func TestTheManualHasEveryFlagOfRun(t *testing.T) {
	manual := read(t, root+"/docs/reference/cli.md")
	documented := func(flag string) bool { return flag != "" && strings.Contains(manual, "`"+flag) }
	help := succeed(t, root, "runner", "run", "--help")
	flagLine := regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)`)
	for _, found := range flagLine.FindAllStringSubmatch(help, -1) {
		short, long := found[1], found[2]
		if !documented(long) && !documented(short) {
			t.Errorf("docs/reference/cli.md lacks %s", long)
		}
	}
}

func TestGeneratedFilesAreFresh(t *testing.T) {
	for path, command := range map[string][]string{
		"schema/scenario.schema.json": {"runner", "schema"},
		"docs/reference/ops.md":       {"runner", "ops", "--markdown"},
	} {
		if read(t, filepath.Join(root, path)) != succeed(t, root, command...) {
			t.Errorf("%s is stale: run make generate", path)
		}
	}
}

func TestAProgramCanAddAnOp(t *testing.T) {
	program := filepath.Join(t.TempDir(), "own-op")
	succeed(t, root, "go", "build", "-o", program, "./docs/examples/own-op")
	output := succeed(t, root, program, "run", "--strict", "--device", "emulated", "docs/examples/own-op/crc.yaml")
	if !strings.Contains(output, "2 passed") {
		t.Errorf("its scenario gave:\n%s", output)
	}
	for _, command := range [][]string{{program, "ops", "sum.crc32"}, {program, "schema"}} {
		if !strings.Contains(succeed(t, root, command...), "Which CRC-32.") {
			t.Errorf("%q does not know the op", command)
		}
	}
	if status, _ := runIn(t, root, "runner", "check", "docs/examples/own-op/crc.yaml"); status != 2 {
		t.Errorf("the plain runner takes the op too: exit status %d", status)
	}
}
