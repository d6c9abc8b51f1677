package kv_test

import (
	"slices"
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/internal/optest"
	"scenariorunner/ops/kv"
	"scenariorunner/ops/mem"
	"scenariorunner/ops/ucx"
)

const scenarios = "../../scenarios/"

func TestMain(m *testing.M) {
	optest.Main(m, slices.Concat(mem.Ops(), ucx.Ops(), kv.Ops()), faults())
}

func TestSuitePasses(t *testing.T) {
	optest.Pass(t, scenarios+"kv", scenarios+"field/kv-keys-only.yaml", scenarios+"field/kv-unsorted.yaml")
}

func TestBlocksPast4GiBPass(t *testing.T) {
	optest.Pass(t, "--set", "kernel=parallel", scenarios+"field/kv-past-4gib.yaml")
}

func TestHandoverPasses(t *testing.T) {
	optest.Pass(t, scenarios+"field/kv-handover.yaml")
}

func TestSuiteCatchesFaults(t *testing.T) {
	for _, test := range []struct{ fault, file, says string }{
		{"ignores the table", "kv/dtypes.yaml", "differ"},
		{"ignores the secondary bit", "kv/table.yaml", "differ"},
		{"spoils the tail", "kv/compact.yaml", "sequence 0, plane k, head 0, token 5, dim 0"},
		{"writes NaN", "bench/kv-small.yaml", "run 1 left"},
		{"copies a neighbouring row", "kv/compact.yaml", "sequence 0, plane k, head 0, token 0"},
		{"copies a neighbouring row", "kv/rows.yaml", "differ"},
		{"writes NaN", "kv/nan.yaml", "NaN"},
		{"uses one head's list for all", "kv/compact.yaml", "head 1, token 0"},
		{"has 32-bit offsets", "field/kv-past-4gib.yaml", "differ"},
		{"takes every list for sorted", "field/kv-unsorted.yaml", "differ"},
		{"writes past the pool", "kv/compact.yaml", "the primary pool of 2097152 bytes was written past the end"},
	} {
		t.Run(test.fault+" in "+test.file, func(t *testing.T) {
			got := optest.Catch(t, test.fault, "--fail-fast", "-j", "1", scenarios+test.file).Failed()[0].Failure
			if got.Code != ops.Mismatch || !strings.Contains(got.Message, test.says) {
				t.Errorf("got %+v, want a mismatch that says %q", got, test.says)
			}
		})
	}
}

func TestBenchReportsBothKernels(t *testing.T) {
	got := optest.Pass(t, scenarios+"bench/kv-small.yaml").Cases[0]
	for _, kernel := range []string{"parallel", "serial"} {
		for _, figure := range []string{"p50_us", "gb_per_s", "copy_ratio"} {
			if got.Metrics[kernel][figure] <= 0 || !got.Emulated {
				t.Errorf("no emulated %s.%s in %+v", kernel, figure, got)
			}
		}
	}
}

func TestScenariosForAGPUAreValidAndSkip(t *testing.T) {
	o := optest.Run(t, "", "--trust", "testdata/broken.yaml", "../../docs/examples/kernel/columns.yaml",
		scenarios+"bench/kv.yaml", scenarios+"bench/kv-variants.yaml", scenarios+"bench/kv-16gib.yaml")
	if len(o.Cases) == 0 || slices.ContainsFunc(o.Cases, func(c optest.Case) bool { return c.Status != "skip" }) {
		t.Errorf("exit status %d:\n%s", o.Exit, o.Console)
	}
}

func TestKernelFromAFileNeedsTrust(t *testing.T) {
	if o := optest.Run(t, "", "testdata/broken.yaml"); o.Exit != 2 || !strings.Contains(o.Console, "--trust") {
		t.Errorf("exit status %d:\n%s", o.Exit, o.Console)
	}
}
