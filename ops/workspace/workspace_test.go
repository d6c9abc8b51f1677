package workspace

import (
	"slices"
	"strings"
	"testing"

	"scenariorunner/engine/cli"
	"scenariorunner/ops"
	"scenariorunner/ops/cuda"
	"scenariorunner/ops/mem"
	"scenariorunner/ops/optest"
)

func TestMain(m *testing.M) {
	bugs := optest.Bugs{}
	for name, bug := range plantedBugs {
		bugs[name] = func(*cli.Program) { bug.plant() }
	}
	optest.Main(m, cli.Program{Ops: slices.Concat(mem.Ops(), Ops()), Backends: []*ops.Backend{cuda.Backend}}, bugs)
}

func TestSuitePasses(t *testing.T) {
	oneByteShort := optest.Scenario("field/workspace-one-byte-short")
	o := optest.Pass(t, optest.Suite+"workspace", oneByteShort, "testdata/rules.yaml")
	cases := map[string]int{}
	for _, c := range o.Cases {
		name, _, _ := strings.Cut(c.ID, "[")
		cases[name]++
	}
	basic, mirror := cases["workspace/basic"], cases["workspace/mirror"]
	if basic != 210 || mirror != 512 {
		t.Errorf("got %d basic and %d mirror cases, want 210 and 512", basic, mirror)
	}
}

func TestSuiteCatchesBugs(t *testing.T) {
	for name, bug := range plantedBugs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want := optest.Want{Code: ops.Mismatch, At: bug.at}
			optest.Catch(t, name, want, "-j1", "--fail-fast", optest.Scenario(bug.scenario))
		})
	}
}

func TestErrorsStopTheRun(t *testing.T) {
	for step, want := range map[string]string{
		"workspace.create: {batch: 1, size: 1, padded_vocab: 999}": "less than vocab",
		"workspace.create: {batch: 1, size: 1, align: 48}":         "power of two",
		"workspace.size: {tensors: [], align: 48}":                 "power of two",
		"workspace.create: {batch: 0, size: 1}":                    "batch",
	} {
		optest.Refuse(t, optest.File(t, "steps:\n  - "+step), want)
	}
}
