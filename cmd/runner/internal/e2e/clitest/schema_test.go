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
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document any
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			t.Fatal(err)
		}
		data, err := json.Marshal(document)
		if err == nil {
			err = json.Unmarshal(data, &document)
		}
		if err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(document); err != nil {
			return err
		}
	}
}

func TestSchemaAndCheckTakeEveryScenarioInTheRepository(t *testing.T) {
	schema, files := jsonschema.MustCompile(root+"/schema/scenario.schema.json"), 0
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && (strings.HasPrefix(entry.Name(), ".") || strings.HasPrefix(entry.Name(), "own-") || entry.Name() == "dist"):
			return fs.SkipDir
		case filepath.Ext(path) != ".yaml", entry.Name() == "known.yaml":
			return nil
		}
		files++
		// A file for including may lean on its includer's processes, and is checked through that.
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
	schema, dir := jsonschema.MustCompile(root+"/schema/scenario.schema.json"), t.TempDir()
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
