package cli

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestOnlyReleasedNamesSpeakOfALibrary(t *testing.T) {
	allowed := []string{"engine/internal/results/results.go", "schema/form/language.go", "schema/results.schema.json", "schema/scenario.schema.json"}
	root, library := os.DirFS("../.."), regexp.MustCompile(`(?i)ucx|cuda|gdr|nixl`)
	for _, folder := range []string{"engine", "schema"} {
		if err := fs.WalkDir(root, folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || strings.HasSuffix(path, "_test.go") || strings.Contains(path, "/testdata/") {
				return err
			}
			text, err := fs.ReadFile(root, path)
			if name := library.Find(text); name != nil && !slices.Contains(allowed, path) {
				t.Errorf("%s names %s: what is known of a library belongs in its ops.Backend", path, name)
			}
			return err
		}); err != nil {
			t.Fatal(err)
		}
	}
}
