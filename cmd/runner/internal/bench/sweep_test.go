package main

import (
	"slices"
	"strings"
	"testing"

	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops/builtin"
)

func TestTheSweepHasEveryOp(t *testing.T) {
	swept := copyStep + ":"
	for _, group := range sweepGroups {
		for _, step := range group.steps {
			swept += step.yaml
		}
	}
	for _, op := range builtin.Ops() {
		name := op.Signature().Name
		endsAProcess := name == "proc.kill" || name == "proc.exit"
		isLeftOut := endsAProcess || strings.Contains(name, ".bench") || strings.HasPrefix(name, "connector.")
		if !isLeftOut && !strings.Contains(swept, name+":") {
			t.Errorf("the sweep lacks %s", name)
		}
	}
}

func TestTheSweepMeasures(t *testing.T) {
	setuptest.UseUCX()
	setuptest.UseNIXL()
	t.Setenv("RUNNER_PYTHON", setuptest.Python(t, "python-torch"))
	b := emulatedBench(t)
	for _, r := range b.sweepRows(map[string]int64{onHost: mebibyte, onDevice: mebibyte}) {
		// The emulated device runs no kernel of a user's.
		if strings.HasPrefix(r.id, "step/cuda.") {
			continue
		}
		t.Run(r.id, func(t *testing.T) {
			got, err := r.measure()
			if isLack(err) {
				setuptest.Lacks(t, err)
			}
			if err != nil || len(got.figures) != len(r.units) || !(slices.Min(got.figures) > 0) {
				t.Errorf("%+v, %v", got, err)
			}
			if got.emulated == needsOnlyTheHost(r) {
				t.Errorf("emulated is %v", got.emulated)
			}
		})
	}
}

func TestToleranceIsMeasuredBesideNumPy(t *testing.T) {
	t.Setenv("RUNNER_PYTHON", setuptest.Python(t, "python-torch"))
	for _, r := range emulatedBench(t).toleranceRows(1000) {
		if !needsOnlyTheHost(r) {
			continue
		}
		if got, err := r.measure(); err != nil || !(got.figures[0] > 0) {
			t.Errorf("%s: %+v, %v", r.id, got, err)
		}
	}
}
