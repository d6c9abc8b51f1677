package model_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/ops/optest"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEachKeptBugIsOnThePageAndKnown(t *testing.T) {
	const folder = "../../../../docs/ucx-bugs"
	const knownFile = folder + "/known.yaml"
	page := read(t, folder+".md")
	known := read(t, knownFile)
	files, _ := filepath.Glob(folder + "/*/*.yaml")
	optest.Command(t, append([]string{"runner", "check", "--strict", "--trust"}, files...)...).EndWith(0)
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".yaml")
		if !strings.Contains(page, "["+name+"]") || !strings.Contains(known, "reason: "+name+"\n") {
			t.Errorf("the page or known.yaml lacks %s", name)
		}
	}

	// A hunt accepts the file.
	optest.Need(t, "ucx")
	hunt := optest.Command(t, "runner", "hunt", "--known", knownFile, "--device", "emulated", "--cases", "1",
		"--out", t.TempDir(), optest.File(t, "steps: [ucx.open: {}]"))
	hunt.Plant(atDefaults).EndWith(0)
}
