package bundletest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"scenariorunner/ops/optest"
)

func guide(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile(root + "/docs/vendors.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// The guide's commands run in one shell, and each must print the lines that are shown under it.
func TestTheGuidesCommands(t *testing.T) {
	t.Parallel()
	optest.Need(t, "ucx")
	dir, text := t.TempDir(), guide(t)
	for _, file := range regexp.MustCompile("(?s)Save this as `(\\S+)`:\n\n```yaml\n(.*?)```").FindAllStringSubmatch(text, -1) {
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
	text := guide(t)
	missing := slices.DeleteFunc(paths, func(path string) bool {
		return strings.Contains(text, "`"+strings.TrimSuffix(filepath.Base(path), ".yaml")+"`")
	})
	if len(missing) > 0 {
		t.Errorf("docs/vendors.md lacks %v", missing)
	}
}
