package clitest

import (
	"cmp"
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

func pages(t *testing.T) []string {
	t.Helper()
	paths, err := filepath.Glob(root + "/docs/*.md")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no pages: %v", err)
	}
	return append(paths, root+"/README.md")
}

var yamlBlock = regexp.MustCompile("(?s)```ya?ml\n(.*?)```\n(?:\n```\n(try.yaml:.*?)```)?")

// A block is a scenario that passes, unless its first line says that it
// "# fails", is "# invalid", or is the file "# _name.yaml" for the blocks after it.
// One that is "# from" an example must be a part of that file, which has tests of its own.
func TestEveryYAMLBlockOfTheManualRuns(t *testing.T) {
	for _, page := range pages(t) {
		dir := t.TempDir()
		for i, block := range yamlBlock.FindAllStringSubmatch(read(t, page), -1) {
			text, shownOutput := block[1], block[2]
			first, _, _ := strings.Cut(text, "\n")
			if strings.HasPrefix(first, "# _") {
				write(t, filepath.Join(dir, first[2:]), text)
				continue
			}
			if example, ok := strings.CutPrefix(first, "# from "); ok {
				if !strings.Contains(read(t, filepath.Join(filepath.Dir(page), example)), text[len(first):]) {
					t.Errorf("%s: %s does not have:\n%s", page, example, text)
				}
				continue
			}
			t.Run(fmt.Sprint(filepath.Base(page), "#", i+1), func(t *testing.T) {
				want := 0
				if strings.HasPrefix(first, "# fails") {
					want = 1
				} else if strings.HasPrefix(first, "# invalid") {
					want = 2
				}
				if first == "requires: [nixl]" {
					t.Setenv("RUNNER_NIXL", os.Getenv("RUNNER_NIXL")) // The other tests run without it.
					setuptest.UseNIXL()
					optest.Need(t, "nixl")
				}
				write(t, dir+"/try.yaml", text)
				strict := fmt.Sprint("--strict=", first != "name: warns") // That example is there to show a warning.
				status, output := runIn(t, dir, "runner", "run", "--device", "emulated", "--fail-on-skip", strict, "try.yaml")
				if status != want || !strings.Contains(output, shownOutput) {
					t.Errorf("the exit status is %d, want %d with %q:\n%s\n%s", status, want, shownOutput, text, output)
				}
			})
		}
	}
}

func TestTheKernelExampleHasNoWarning(t *testing.T) {
	succeed(t, root, "runner", "check", "--strict", "--trust", "docs/examples/kernel")
}

// anchors lists the headings of a page, as a link spells them.
func anchors(page string) (names []string) {
	for _, found := range regexp.MustCompile(`(?m)^#+ (.+)$`).FindAllStringSubmatch(page, -1) {
		words := regexp.MustCompile(`[^\pL\pN_ -]`).ReplaceAllString(strings.ToLower(found[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}

func TestEveryLinkOfTheManualLeadsSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	for _, page := range pages(t) {
		for _, found := range link.FindAllStringSubmatch(read(t, page), -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(found[1], filepath.Base(page)))
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if found[2] != "" && !slices.Contains(anchors(read(t, target)), found[2]) {
				t.Errorf("%s: %s has no heading #%s", page, target, found[2])
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	readme := read(t, root+"/README.md")
	for _, page := range pages(t) {
		if name := filepath.Base(page); name != "README.md" && !strings.Contains(readme, "(docs/"+name+")") {
			t.Errorf("the README does not link %s", name)
		}
	}
}

func TestTheManualHasEveryFlagOfRun(t *testing.T) {
	manual := read(t, root+"/docs/cli.md")
	for _, found := range regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)`).FindAllStringSubmatch(succeed(t, root, "runner", "run", "--help"), -1) {
		if !strings.Contains(manual, "`"+found[2]) && (found[1] == "" || !strings.Contains(manual, "`"+found[1])) {
			t.Errorf("docs/cli.md lacks %s", found[2])
		}
	}
}

func TestGeneratedFilesAreFresh(t *testing.T) {
	for path, command := range map[string][]string{
		"schema/scenario.schema.json": {"runner", "schema"},
		"docs/ops.md":                 {"runner", "ops", "--markdown"},
	} {
		if read(t, filepath.Join(root, path)) != succeed(t, root, command...) {
			t.Errorf("%s is stale: run make generate", path)
		}
	}
}

func TestAProgramCanAddAnOp(t *testing.T) {
	program := filepath.Join(t.TempDir(), "own-op")
	succeed(t, root, "go", "build", "-o", program, "./docs/examples/own-op")
	if output := succeed(t, root, program, "run", "--strict", "--device", "emulated", "docs/examples/own-op/crc.yaml"); !strings.Contains(output, "2 passed") {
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
