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

func TestTheGuidesCommands(t *testing.T) { runCommands(t, page(t, "vendors.md")) }

// Each section's commands follow those at the top of the page.
func TestTheCommandsForCrashes(t *testing.T) {
	t.Parallel()
	sections := strings.Split(page(t, "crashes.md"), "\n## ")
	for _, section := range sections[1:] {
		heading, _, _ := strings.Cut(section, "\n")
		if !strings.Contains(section, "```console") {
			continue
		}
		t.Run(heading, func(t *testing.T) {
			optest.Need(t, "ucx")
			library := regexp.MustCompile(`/.*libucp\S*`).FindString(optest.Command(t, "runner", "doctor", "--device", "emulated").EndWith(0).Console.String())
			if file, err := elf.Open(library); err != nil || file.Section(".debug_line") == nil || file.Close() != nil {
				setuptest.Lacks(t, "the page shows a UCX with line tables, unlike "+library)
			}
			if _, err := exec.LookPath("gdb"); err != nil && strings.Contains(section, "gdb") {
				setuptest.Lacks(t, err.Error())
			}
			if pattern, _ := os.ReadFile("/proc/sys/kernel/core_pattern"); heading == "A core" && !strings.HasPrefix(string(pattern), "core") {
				t.Skipf("this machine sends cores to %s", pattern)
			}
			runCommands(t, sections[0]+section)
		})
	}
}

// runCommands runs a text's commands in one shell. Each must print the lines that are shown under it.
func runCommands(t *testing.T, text string) {
	t.Parallel()
	optest.Need(t, "ucx")
	dir := t.TempDir()
	for _, file := range regexp.MustCompile("(?s)Save this as `(\\S+)`:\n\n```\\w+\n(.*?)```").FindAllStringSubmatch(text, -1) {
		if err := os.WriteFile(filepath.Join(dir, file[1]), []byte(file[2]), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	const separator = "next command"
	script := "set +e; unset UCX_TLS GITHUB_ACTIONS; " + withoutGPU
	var shown [][]string
	for _, block := range regexp.MustCompile("(?s)```console\n(.*?)\n```").FindAllStringSubmatch(text, -1) {
		for _, example := range strings.Split("\n"+block[1], "\n$ ")[1:] {
			lines := strings.Split(example, "\n")
			script += fmt.Sprintf("\n{ %s; } || exit\necho %s", lines[0], separator)
			shown = append(shown, lines)
		}
	}
	cmd := exec.Command("bash", "-c", script)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil || len(shown) == 0 {
		t.Fatalf("%d commands: %v\n%s", len(shown), err, output)
	}
	for i, printed := range strings.Split(string(output), separator)[:len(shown)] {
		for _, line := range shown[i][1:] {
			if !strings.Contains(printed, line) {
				t.Errorf("%s did not print %q:\n%s", shown[i][0], line, printed)
			}
		}
	}
}

func TestTheGuideListsTheCatalogue(t *testing.T) {
	paths, err := filepath.Glob(root + "/scenarios/field/[^_]*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no catalogue: %v", err)
	}
	text := page(t, "vendors.md")
	missing := slices.DeleteFunc(paths, func(path string) bool {
		return strings.Contains(text, "`"+strings.TrimSuffix(filepath.Base(path), ".yaml")+"`")
	})
	if len(missing) > 0 {
		t.Errorf("docs/vendors.md lacks %v", missing)
	}
}
