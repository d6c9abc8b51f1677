package model_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/ops/optest"
)

func TestEachKeptBugIsOnThePageAndKnown(t *testing.T) {
	const folder = "../../../../docs/ucx-bugs"
	page, _ := os.ReadFile(folder + ".md")
	known, _ := os.ReadFile(folder + "/known.yaml")
	files, _ := filepath.Glob(folder + "/*/*.yaml")
	optest.Command(t, append([]string{"runner", "check", "--strict", "--trust"}, files...)...).EndWith(0)
	for _, file := range files {
		if name := strings.TrimSuffix(filepath.Base(file), ".yaml"); !strings.Contains(string(page), "["+name+"]") || !strings.Contains(string(known), "reason: "+name+"\n") {
			t.Errorf("the page or known.yaml lacks %s", name)
		}
	}
	optest.Need(t, "ucx")
	optest.Command(t, "runner", "hunt", "--known", folder+"/known.yaml", "--device", "emulated", "--cases", "1", "--out", t.TempDir(),
		optest.File(t, "steps: [assert: true]")).Plant(atDefaults).EndWith(0)
}
