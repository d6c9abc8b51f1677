package workertest

import (
	"reflect"
	"strings"
	"testing"

	"scenariorunner/engine"
	"scenariorunner/ops"
)

func TestJobsChangeNoResult(t *testing.T) {
	t.Parallel()
	// Early cases take longest, and a failure's message holds the case's random bytes.
	const scenario = `matrix: {n: {from: 0, to: 39}}
skip: {if: n % 10 == 1, reason: not this one}
xfail: {if: "n in [5, 7]", reason: known}
steps:
  - sleep: $(div(40 - n, 4))ms
  - {mem.alloc: {size: 64, memory: "$(n % 2 == 0 ? 'host' : 'device')"}, as: data}
  - {compare: {actual: data, expected: zero}, if: n % 10 == 5}
`
	var first []engine.Case
	for _, jobs := range []string{"-j1", "-j2", "-j7"} {
		record := newRun(t, scenario, jobs).endWith(1).Outcome()
		if want := (engine.Summary{Pass: 31, Fail: 3, Skip: 4, XFail: 1, XPass: 1}); record.Summary != want {
			t.Fatalf("with %s: %+v", jobs, record.Summary)
		}
		if first == nil {
			first = record.Cases
		}
		for i, c := range record.Cases {
			// Only the times may differ.
			expectLines(t, spellSteps(c.Steps), spellSteps(first[i].Steps)...)
			c.DurationS = first[i].DurationS
			c.Steps = first[i].Steps
			c.Events = first[i].Events
			if !reflect.DeepEqual(c, first[i]) {
				t.Errorf("with %s, case %d is\n%+v, not\n%+v", jobs, i, c, first[i])
			}
		}
	}
}

func TestAloneCasesRunAlone(t *testing.T) {
	t.Parallel()
	r := newRun(t, `matrix: {n: {from: 1, to: 40}}
vars: {kind: "$(n % 8 in [5, 6] ? 'alone' : 'shared')"}
steps:
  - test.note: {text: begin $(kind)}
  - {test.alone: {text: work}, if: kind == "alone"}
  - sleep: 30ms
  - test.note: {text: end $(kind)}
`, "-j4").endWith(0)
	running := map[string]int{}
	overlapped := false
	for _, e := range r.journal() {
		event, kind, _ := strings.Cut(e.text, " ")
		running[kind] += map[string]int{"begin": 1, "end": -1}[event]
		if running["alone"] > 0 && running["alone"]+running["shared"] > 1 {
			t.Fatalf("these run at once: %v", running)
		}
		if running["shared"] > 1 {
			overlapped = true
		}
	}
	if !overlapped {
		t.Error("no two cases ever ran at once")
	}
}

func TestAPassOnRetryIsFlaky(t *testing.T) {
	t.Parallel()
	const scenario = `steps:
  - {test.note: {text: try}, as: note}
  - {test.break: {by: abort}, if: note.count == 0}
`
	c := newRun(t, scenario, "--retries", "3").endWith(0).Outcome().Cases[0]
	if c.Status != "flaky" || c.Attempts != 2 || c.Failure.Code != ops.Crash {
		t.Errorf("got %+v", c)
	}
	r := newRun(t, "steps: [test.note: {text: try}, assert: false]", "--retries", "2").endWith(1)
	if c := r.Outcome().Cases[0]; c.Status != "fail" || c.Attempts != 3 || len(r.journal()) != 3 {
		t.Errorf("got %+v after %d tries", c, len(r.journal()))
	}
}
