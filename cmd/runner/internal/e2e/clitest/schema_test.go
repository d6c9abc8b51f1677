package clitest

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"gopkg.in/yaml.v3"
)

// validate checks each document of a file against the published schema, read as an editor would: by plain YAML.
func validate(t *testing.T, schema *jsonschema.Schema, text string) error {
	t.Helper()
	text = regexp.MustCompile(`\B\.(nan|inf)\b`).ReplaceAllString(text, "$1") // JSON has neither.
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			t.Fatal(err)
		}
		// The validator takes only the Go types that JSON decodes to.
		data, err := json.Marshal(document)
		if err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal(data, &document); err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(document); err != nil {
			return err
		}
	}
}

// isSkippedFolder reports whether a folder is hidden, holds built files, or is an example with ops of its own.
func isSkippedFolder(name string) bool {
	return strings.HasPrefix(name, ".") || name == "dist" || strings.HasPrefix(name, "own-")
}

func TestSchemaAndCheckTakeEveryScenarioInTheRepository(t *testing.T) {
	schema := jsonschema.MustCompile(root + "/schema/scenario.schema.json")
	files := 0
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && isSkippedFolder(entry.Name()):
			return fs.SkipDir
		case filepath.Ext(path) != ".yaml", entry.Name() == "known.yaml":
			return nil
		}
		files++
		// A file for including may use its includer's processes, so it is checked through the includer.
		if !strings.HasPrefix(entry.Name(), "_") {
			succeed(t, root, "runner", "check", "--trust", path)
		}
		if err := validate(t, schema, read(t, path)); err != nil {
			t.Errorf("%s: %v", path, err)
		}
		return nil
	})
	if err != nil || files < 50 {
		t.Fatalf("found %d files: %v", files, err)
	}
}

func TestSchemaAndCheckRefuseTheSameErrors(t *testing.T) {
	schema := jsonschema.MustCompile(root + "/schema/scenario.schema.json")
	dir := t.TempDir()
	for _, text := range []string{
		"name: no steps",
		"version: 2\nsteps: [assert: true]",
		"lables: [a]\nsteps: [assert: true]",
		"requires: [gpu]\nsteps: [assert: true]",
		"matrix: {n: 3}\nsteps: [assert: true]",
		"steps: [mem.aloc: {size: 1}]",
		"steps: [mem.alloc: {}]",
		"steps: [mem.alloc: {size: 1, shape: [1], dtype: int8}]",
		"steps: [mem.alloc: {size: -1}]",
		"steps: [mem.alloc: {size: 1.5}]",
		"steps: [mem.alloc: {size: big}]",
		"steps: [mem.alloc: {size: 1, memory: gpu}]",
		"steps: [mem.alloc: {size: 1, fill: {byte: 256}}]",
		"steps: [{mem.alloc: {size: 1}, sleep: 1s}]",
		"steps: [{sleep: 1s, error: oops}]",
		"steps: [sleep: 5]",
		"steps: [repeat: {times: 1, steps: [nope: 1]}]",
	} {
		write(t, dir+"/typo.yaml", text)
		if status, _ := runIn(t, dir, "runner", "check", "typo.yaml"); status != 2 {
			t.Errorf("check takes %q", text)
		}
		if validate(t, schema, text) == nil {
			t.Errorf("the schema takes %q", text)
		}
	}
}
