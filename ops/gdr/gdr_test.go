package gdr

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"scenariorunner/engine/cli"
	"scenariorunner/native/gdr/gdrtest"
	"scenariorunner/ops"
	"scenariorunner/ops/cuda"
	"scenariorunner/ops/mem"
	"scenariorunner/ops/optest"
	"scenariorunner/ops/workspace"
)

func TestMain(m *testing.M) {
	program := cli.Program{
		Ops:      slices.Concat(mem.Ops(), workspace.Ops(), Ops()),
		Backends: []*ops.Backend{cuda.Backend},
	}
	optest.Main(m, program, bugs())
}

// onLibrary gives the arguments that run the paths on a stand-in for the library.
func onLibrary(t *testing.T, v gdrtest.Variant, paths ...string) []string {
	return append([]string{"--gdr", "real", "--gdr-lib", gdrtest.Library(t, v)}, paths...)
}

func TestSuitePassesOnEveryBackEnd(t *testing.T) {
	field, err := filepath.Glob(optest.Scenario("field/gdr-*"))
	if err != nil || len(field) == 0 {
		t.Fatalf("found %v, %v", field, err)
	}
	paths := append(field, optest.Suite+"gdr", "testdata/rules.yaml")
	pass := func(t *testing.T, bug string, args []string) {
		o := optest.Run(t, bug, append(args, "--fail-on-skip")...)
		if o.Exit != 0 {
			t.Fatalf("exit status %d:\n%s", o.Exit, o.Console)
		}
		for _, c := range o.Cases {
			if !c.Emulated {
				t.Errorf("%s is not marked as emulated", c.ID)
			}
		}
	}
	t.Run("emulation", func(t *testing.T) { pass(t, "", paths) })
	t.Run("shadow", func(t *testing.T) { pass(t, asGPU, paths) })
	for _, v := range gdrtest.Working {
		t.Run(string(v), func(t *testing.T) { pass(t, "", onLibrary(t, v, paths...)) })
	}
}

func TestSuiteCatchesBuggyOps(t *testing.T) {
	for name, bug := range plantedBugs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want := optest.Want{Code: ops.Mismatch, At: bug.line}
			optest.Catch(t, name, want, "-j1", "--fail-fast", optest.Scenario(bug.scenario))
		})
	}
}

func TestSuiteCatchesBuggyLibraries(t *testing.T) {
	// Each scenario comes with the line at which it must find a mismatch.
	for v, scenarios := range map[gdrtest.Variant]map[string]string{
		gdrtest.Detached: {
			"gdr/raw":       "compare: {actual: page, expected: sent}",
			"gdr/helper":    "compare: {actual: block.device, expected: {ramp: 1}}",
			"gdr/both-ways": "compare: {actual: block.device, expected: data}",
			"gdr/twice":     "compare: {actual: second, expected: {seed: 1}}",
			"bench/gdr":     "gdr.bench: {mapping: block.mapping, test: write}",
		},
		gdrtest.Repeating: {
			"gdr/both-ways": "compare: {actual: block.device, expected: data}",
			"bench/gdr":     "gdr.bench: {mapping: block.mapping, test: write}",
		},
		gdrtest.Untyped: {
			"gdr/raw": "assert: state.wc",
		},
	} {
		library := onLibrary(t, v, "-j1", "--fail-fast")
		for name, line := range scenarios {
			t.Run(string(v)+" in "+name, func(t *testing.T) {
				want := optest.Want{Code: ops.Mismatch, At: line}
				optest.Catch(t, "", want, append(library, optest.Scenario(name))...)
			})
		}
	}
}

func TestOpenDescribesTheBackEnd(t *testing.T) {
	expecting := func(fields string) string {
		return optest.File(t, "steps:\n  - gdr.open:\n    expect: {"+fields+"}\n")
	}
	optest.Pass(t, expecting("backend: emulated, library_major: 2, driver_major: 2"))
	old := expecting("backend: real, library_minor: 3, driver_minor: 2, dma_buf: false")
	optest.Pass(t, onLibrary(t, gdrtest.Old, old)...)
	optest.Pass(t, onLibrary(t, gdrtest.DMABuf, expecting("library_minor: 6, driver_major: 0, dma_buf: true"))...)
}

func TestFullBAR1IsNoMemory(t *testing.T) {
	file := optest.File(t, `
steps:
  - {gdr.open: , as: gdr}
  - {gdr.alloc: {gdr: gdr, size: 20MiB}, as: first}
  - {mem.usage: , as: before}
  - {gdr.alloc: {gdr: gdr, size: 20MiB}, error: no_memory}
  - {mem.usage: , expect: {device_free: $(before.device_free)}}
  - gdr.free: {block: first}
  - gdr.alloc: {gdr: gdr, size: 20MiB}
`)
	optest.Pass(t, onLibrary(t, gdrtest.Current, file)...)
	optest.Pass(t, onLibrary(t, gdrtest.DMABuf, file)...)
}

func TestCasesSkipWithoutGPUDirectRDMA(t *testing.T) {
	for _, v := range []gdrtest.Variant{gdrtest.NoRDMA, gdrtest.DMABufNoRDMA} {
		o := optest.Run(t, asGPU, onLibrary(t, v, optest.Suite+"gdr")...)
		if o.Exit != 3 || len(o.Cases) == 0 {
			t.Fatalf("%s: exit status %d:\n%s", v, o.Exit, o.Console)
		}
		for _, c := range o.Cases {
			if c.Status != "skip" || !strings.Contains(c.Reason, "cannot pin this GPU's memory") {
				t.Errorf("%s: %s is %s: %s", v, c.ID, c.Status, c.Reason)
			}
		}
	}
}

func TestMissingLibraryIsNamed(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "libgdrapi.so.2")
	o := optest.Run(t, "", "--gdr", "real", "--gdr-lib", absent, optest.Scenario("gdr/versions"))
	if o.Exit == 0 || len(o.Failed()) > 0 || !strings.Contains(o.Console, absent) {
		t.Errorf("exit status %d:\n%s", o.Exit, o.Console)
	}
}

func TestOnlyAMappingServes(t *testing.T) {
	for step, want := range map[string]string{
		"gdr.unmap: {mapping: view}":                     "view",
		"gdr.write: {mapping: block.device, from: view}": "mapping",
		"mem.free: {buffer: block.mapping}":              "free",
		"mem.free: {buffer: block.device}":               "free",
	} {
		o := optest.Run(t, "", optest.File(t, `
steps:
  - {gdr.open: , as: gdr}
  - {gdr.alloc: {gdr: gdr, size: 64}, as: block}
  - {mem.view: {buffer: block.mapping, size: 8}, as: view}
  - `+step))
		if o.Exit == 0 || !strings.Contains(o.Console, "test.yaml:6") || !strings.Contains(o.Console, want) {
			t.Errorf("%s: exit status %d:\n%s", step, o.Exit, o.Console)
		}
	}
}

func TestBenchGivesEmulatedMetrics(t *testing.T) {
	for _, bug := range []string{"", asGPU} {
		o := optest.Run(t, bug, "--set", "size=4KiB", optest.Scenario("bench/gdr"))
		if o.Exit != 0 || len(o.Cases) != 1 || !o.Cases[0].Emulated {
			t.Fatalf("exit status %d, cases %+v:\n%s", o.Exit, o.Cases, o.Console)
		}
		for _, test := range []string{"write", "read"} {
			if m := o.Cases[0].Metrics[test]; m["gb_per_s"] <= 0 || m["p50_us"] <= 0 || m["p99_us"] < m["p50_us"] {
				t.Errorf("%s: got %v", test, m)
			}
		}
	}
}
