package cli

import (
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var libraryName = regexp.MustCompile(`(?i)ucx|cuda|gdr|nixl`)

func TestTheEngineAndTheSchemaImportNoLibrary(t *testing.T) {
	list := exec.Command("go", "list", "-deps", "scenariorunner/engine/...", "scenariorunner/schema/...")
	listed, err := list.Output()
	if err != nil || !strings.Contains(string(listed), "scenariorunner/ops\n") {
		t.Fatalf("go list gave %q, %v", listed, err)
	}
	for path := range strings.FieldsSeq(string(listed)) {
		if libraryName.MatchString(path) || strings.HasPrefix(path, "gorgonia.org/") {
			t.Errorf("the engine depends on %s", path)
		}
	}
}

func TestOnlyStoredKeysAndExamplesNameALibrary(t *testing.T) {
	allowed := []string{
		// The formats of results and bundles have keys that name one.
		"engine/internal/repro/bundle/flags.go",
		"engine/internal/results/earlier.go",
		"engine/internal/results/emulation.go",
		"engine/internal/results/case.go",
		"schema/results.schema.json",
		// These show the built-in families to users.
		"engine/cli/examples.go",
		"engine/cli/starter.yaml",
		"schema/scenario.schema.json",
	}
	root := os.DirFS("../..")
	check := func(path string, entry fs.DirEntry, err error) error {
		isTest := strings.HasSuffix(path, "_test.go") || strings.Contains(path, "/testdata/")
		if err != nil || entry.IsDir() || isTest || slices.Contains(allowed, path) {
			return err
		}
		text, err := fs.ReadFile(root, path)
		if name := libraryName.Find(text); name != nil {
			t.Errorf("%s names %s: what is known of a library belongs in its ops.Backend", path, name)
		}
		return err
	}
	for _, folder := range []string{"engine", "schema"} {
		if err := fs.WalkDir(root, folder, check); err != nil {
			t.Fatal(err)
		}
	}
}
