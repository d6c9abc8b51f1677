package mem

import (
	"strings"
	"testing"

	"scenariorunner/ops/optest"
)

func TestAnExportedViewStartsWhereTheRunnersDoes(t *testing.T) {
	file := optest.File(t, `
steps:
  - {mem.alloc: {size: 256, align: 1, guard: 3}, as: whole}
  - {mem.view: {buffer: whole, align: 64}, expect: {size: 195}}
`)
	optest.Pass(t, file)
	text := optest.Command(t, "runner", "export", file).EndWith(0).Console.String()
	if !strings.Contains(text, ", 61, 195);") {
		t.Errorf("no view of 195 bytes at offset 61 in:\n%s", text)
	}
}

func TestExportRefusesValuesThatNoSeedFixes(t *testing.T) {
	file := optest.File(t, "steps:\n  - mem.alloc: {size: 16, fill: {uniform: [0, 9]}}\n")
	text := optest.Command(t, "runner", "export", file).EndWith(2).Console.String()
	if !strings.Contains(text, "test.yaml:2:") || !strings.Contains(text, "without a seed") {
		t.Errorf("got:\n%s", text)
	}
}
