package bundletest

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops/optest"
)

func page(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(root + "/docs/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheGuidesCommands(t *testing.T) {
	t.Parallel()
	for _, name := range []string{
		"guides/run-in-ci.md",
		"guides/qualify-an-upgrade.md",
		"guides/reproduce-a-field-issue.md",
		"reference/bundles.md",
		"reference/shrink-and-export.md",
	} {
		t.Run(name, func(t *testing.T) {
			// The pages show what a finished search gives, and a busy machine may need more than the default budget.
			text := strings.ReplaceAll(page(t, name), "$ runner shrink ", "$ runner shrink --budget 10m ")
			runCommands(t, withRealPaths(t, text))
		})
	}
}

var shownInstall = regexp.MustCompile(`/opt/ucx-1\.\d+`)

// withRealPaths replaces a page's $DOCS, and its installs of UCX under /opt, with their paths on this machine.
func withRealPaths(t *testing.T, text string) string {
	t.Helper()
	docs, err := filepath.Abs(root + "/docs")
	if err != nil {
		t.Fatal(err)
	}
	text = strings.ReplaceAll(text, "$DOCS", docs)
	return shownInstall.ReplaceAllStringFunc(text, func(shown string) string {
		return setuptest.UCXVersion(t, strings.TrimPrefix(shown, "/opt/ucx-"))
	})
}

// Each section's commands follow those at the top of the page.
func TestTheCommandsForCrashes(t *testing.T) {
	t.Parallel()
	sections := strings.Split(page(t, "guides/debug-a-crash.md"), "\n## ")
	for _, section := range sections[1:] {
		heading, _, _ := strings.Cut(section, "\n")
		if !strings.Contains(section, "```console") {
			continue
		}
		t.Run(heading, func(t *testing.T) {
			needUCXWithLineTables(t)
			if strings.Contains(section, "gdb") {
				if _, err := exec.LookPath("gdb"); err != nil {
					setuptest.Lacks(t, err.Error())
				}
			}
			if heading == "A core" {
				pattern, _ := os.ReadFile("/proc/sys/kernel/core_pattern")
				if !strings.HasPrefix(string(pattern), "core") {
					t.Skipf("this machine sends cores to %s", pattern)
				}
			}
			runCommands(t, sections[0]+section)
		})
	}
}

func needUCXWithLineTables(t *testing.T) {
	t.Helper()
	optest.Need(t, "ucx")
	report := optest.Command(t, "runner", "doctor", "--device", "emulated").EndWith(0).Console.String()
	library := regexp.MustCompile(`/.*libucp\S*`).FindString(report)
	if !hasLineTables(library) {
		setuptest.Lacks(t, "the page shows a UCX with line tables, unlike "+library)
	}
}

func hasLineTables(library string) bool {
	file, err := elf.Open(library)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	return file.Section(".debug_line") != nil
}

var (
	// savedFile captures the name and the contents of a file that a page tells its reader to save.
	savedFile    = regexp.MustCompile("(?s)Save this as `(\\S+)`:\n\n```\\w+\n(.*?)```")
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)\n```")
)

// shownCommand is a command of a page, with the lines of output that the page shows under it.
type shownCommand struct {
	command string
	output  []string
}

func commandsIn(text string) []shownCommand {
	var commands []shownCommand
	for _, block := range consoleBlock.FindAllStringSubmatch(text, -1) {
		for _, example := range strings.Split("\n"+block[1], "\n$ ")[1:] {
			lines := strings.Split(example, "\n")
			commands = append(commands, shownCommand{command: lines[0], output: lines[1:]})
		}
	}
	return commands
}

// runCommands runs a text's commands in one shell. Each must print the lines that are shown under it.
func runCommands(t *testing.T, text string) {
	t.Parallel()
	optest.Need(t, "ucx")
	dir := t.TempDir()
	for _, found := range savedFile.FindAllStringSubmatch(text, -1) {
		name, contents := found[1], found[2]
		if err := os.WriteFile(filepath.Join(dir, name), []byte(contents), 0o666); err != nil {
			t.Fatal(err)
		}
	}

	// The script prints a separator after each command, so that the output can be split by command.
	const separator = "next command"
	commands := commandsIn(text)
	script := "set +e; unset UCX_TLS GITHUB_ACTIONS; " + withoutGPU
	for _, shown := range commands {
		script += fmt.Sprintf("\n{ %s; } || exit\necho %s", shown.command, separator)
	}
	shell := exec.Command("bash", "-c", script)
	shell.Dir = dir
	output, err := shell.CombinedOutput()
	if err != nil || len(commands) == 0 {
		t.Fatalf("%d commands: %v\n%s", len(commands), err, output)
	}

	printed := strings.Split(string(output), separator)
	for i, shown := range commands {
		for _, line := range shown.output {
			if !hasLine(printed[i], line) {
				t.Errorf("%s did not print %q:\n%s", shown.command, line, printed[i])
			}
		}
	}
}

// hasLine reports whether an output has a line that a page shows. "…" stands for any text within the line.
func hasLine(output, shown string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(shown), "…", ".*")
	return regexp.MustCompile(pattern).MatchString(output)
}

func TestTheGuideListsTheCatalogue(t *testing.T) {
	paths, err := filepath.Glob(root + "/scenarios/field/[^_]*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no catalogue: %v", err)
	}
	text := page(t, "guides/reproduce-a-field-issue.md")
	missing := slices.DeleteFunc(paths, func(path string) bool {
		return strings.Contains(text, "`"+strings.TrimSuffix(filepath.Base(path), ".yaml")+"`")
	})
	if len(missing) > 0 {
		t.Errorf("docs/guides/reproduce-a-field-issue.md lacks %v", missing)
	}
}
