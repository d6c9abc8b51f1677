package connector_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/connector/internal/model"
	"scenariorunner/ops/optest"
)

func hunt(t *testing.T, args ...string) optest.Outcome {
	t.Helper()
	results := filepath.Join(t.TempDir(), "hunt.json")
	words := []string{"runner", "hunt", "--target", "connector", "--device", "emulated"}
	words = append(words, "--json", results, "--out", t.TempDir())
	return optest.Command(t, append(words, args...)...).Outcome()
}

// drawScenario draws a case as the hunt does, and then drops some of its settings and actions as shrinking does.
func drawScenario(r *rand.Rand, g *model.Generator) string {
	variables := g.Variables(r)
	program := g.Program(r, variables)
	variables = slices.DeleteFunc(variables, func(ops.Variable) bool { return r.IntN(6) == 0 })
	from := r.IntN(program.Len())
	program = program.Without(from, from+r.IntN(min(3, program.Len()-from)))
	if simpler := program.Simpler(); simpler != nil && r.IntN(3) == 0 {
		program = simpler[r.IntN(len(simpler))]
	}
	program = model.Configure(program, variables)
	return fmt.Sprintf("procs: {%s: {}}\n%s", strings.Join(program.Procs(), ": {}, "), program.Text())
}

func TestEveryDrawnScenarioPassesWithARightConnector(t *testing.T) {
	const checked, run = 150, 12
	adapter := toy(t)
	for name, stack := range map[string]model.Stack{
		"shared pages": {
			Layout: []string{"layer", "block", "head", "token", "plane"}, TokensPerBlock: 16, SharedPages: true,
			OtherLayouts: map[string][]string{"across": {"block", "layer", "token", "head", "plane"}},
		},
		"separate pools": {
			Layout: []string{"plane", "layer", "block", "token", "head"}, TokensPerBlock: 1,
			Separate: []string{"plane", "layer"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := &model.Generator{Stack: stack, Adapter: adapter}
			r := rand.New(rand.NewPCG(1, 2))
			folder := t.TempDir()
			var files []string
			for i := range checked {
				files = append(files, write(t, filepath.Join(folder, fmt.Sprintf("%d.yaml", i)), drawScenario(r, g)))
			}
			optest.Command(t, "runner", "check", "--trust", "--strict", folder).EndWith(0)
			optest.Pass(t, append([]string{"--trust"}, files[:run]...)...)
		})
	}
}

func TestTheHuntFindsPlantedBugsAndNamesTheirSettings(t *testing.T) {
	for bug, traits := range map[string]string{
		"every rank takes the first heads": "TP ",
		"a write lands after an abort":     "DECODE_ABORTS",
	} {
		t.Run(bug, func(t *testing.T) {
			huntsDown(t, toyBugs[bug].changes, traits)
		})
	}
}

func huntsDown(t *testing.T, changes []string, traits string) {
	t.Helper()
	adapter := toy(t, changes...)
	o := hunt(t, "--trust", "--set", "adapter="+adapter, "--cases", "28")
	if o.Exit != 1 || len(o.Findings) == 0 {
		t.Fatalf("exit status %d:\n%s", o.Exit, o.Console)
	}
	if strings.Contains(o.Console, "confirmed in C") {
		t.Errorf("the summary speaks of C:\n%s", o.Console)
	}
	finding := o.Findings[0]
	data, err := os.ReadFile(finding.Scenario)
	if err != nil {
		t.Fatal(err)
	}
	text := string(data)
	isShort := strings.Count(text, "\n  - ") <= 20
	if !strings.Contains(finding.Title, ", with "+traits) || !isShort || !strings.Contains(text, "rows are wrong") {
		t.Errorf("want a short file with its diagnosis, and the traits %q:\n%s", traits, text)
	}
	optest.Run(t, "", "--trust", finding.Scenario).Caught(t, optest.Want{Code: ops.Mismatch, At: "compare"})
	optest.Pass(t, "--trust", optest.File(t, strings.ReplaceAll(text, adapter, toy(t))))
}

func TestAFailedTrialLeavesItsInterpretersToTheNext(t *testing.T) {
	log := filepath.Join(t.TempDir(), "starts")
	noteStart := fmt.Sprintf("        print(setup.role, __import__('os').getpid(), file=open(%q, 'a'))\n", log)
	adapter := toy(t, toyLoad, "            for i, row in list(enumerate(rows))[1:]:", startLine, startLine+noteStart)
	if o := hunt(t, "--trust", "--set", "adapter="+adapter, "--cases", "1"); len(o.Findings) != 1 {
		t.Fatalf("want a finding:\n%s", o.Console)
	}
	data, err := os.ReadFile(log)
	if err != nil {
		t.Fatal(err)
	}
	starts := slices.DeleteFunc(strings.Split(string(data), "\n"), func(line string) bool {
		return !strings.HasPrefix(line, "decode")
	})
	// One process serves the search and the shrinking, and two new ones confirm the finding.
	if processes := slices.Compact(slices.Clone(starts)); len(processes) != 3 || len(starts) < 8 {
		t.Errorf("decode was started in %q", starts)
	}
}

func TestAHuntThatCannotWorkSaysWhy(t *testing.T) {
	adapter := toy(t)
	refusing := toy(t, "def version", "TESTED = ['0.9']\ndef version", "self.save(request)", "self.keep(request)")
	for says, args := range map[string][]string{
		"needs --trust":           {"--set", "adapter=" + adapter},
		`there is no adapter "x"`: {"--set", "adapter=x"},
		"takes a map":             {"--set", "options=1"},
		"takes no paths":          {optest.File(t, "steps: [assert: true]")},
		"does not fit 1.0":        {"--trust", "--set", "adapter=" + refusing},
	} {
		o := hunt(t, append(args, "--cases", "2")...)
		if o.Exit < 2 || len(o.Findings) > 0 || !strings.Contains(o.Console, says) {
			t.Errorf("want %q, got the exit status %d:\n%s", says, o.Exit, o.Console)
		}
	}
}
