package workertest

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"scenariorunner/engine"
	"scenariorunner/ops/optest"
)

// spellSteps gives a line for each step, without its times.
func spellSteps(steps []engine.Step) []string {
	var lines []string
	for _, s := range steps {
		line := fmt.Sprintf("%s:%d %s in %s", s.File, s.Line, s.Op, s.Process)
		if s.Round != nil {
			line += fmt.Sprint(" round ", *s.Round)
		}
		line += fmt.Sprintf(" %s %s %s", strings.Join(s.OtherProcesses, "+"), s.Item, s.Error)
		if s.Failed {
			line += " FAILED"
		}
		if s.Halted {
			line += " halted"
		}
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}

// spellEvents gives a line for each event but the starts of processes, without its times.
func spellEvents(events []engine.Event) []string {
	var lines []string
	for _, e := range events {
		if e.Kind != "start" {
			lines = append(lines, fmt.Sprintf("%s of %s at %d, open %t", e.Kind, e.Process, e.Line, e.Open))
		}
	}
	return lines
}

func expectLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func failedSteps(c engine.Case) []string {
	return spellSteps(slices.DeleteFunc(slices.Clone(c.Steps), func(s engine.Step) bool { return !s.Failed }))
}

func TestAFailedCaseHasItsStepsAndItsReplayToo(t *testing.T) {
	r := newRun(t, `procs: {peer: {}}
matrix: {n: [1, 2]}
steps:
  - {test.fail: {with: busy}, error: busy, proc: peer}
  - include: {file: _part.yaml}
  - proc.kill: {name: peer, signal: stop}
  - proc.kill: {name: peer, signal: cont}
  - proc.kill: {name: peer}
  - {test.break: {by: abort}, proc: peer, error: crash}
  - repeat:
      times: 2
      index: i
      steps:
        - {assert: i + j < n + 1, each: {j: [0, 1]}}`)
	r.write("_part.yaml", "steps: [test.print: {text: hello}]")
	cases := r.endWith(1).Outcome().Cases
	if passed := cases[1]; passed.Steps != nil || passed.Events != nil {
		t.Errorf("a case that passed has a timeline: %+v", passed)
	}

	replayed := r.again("replay", "--json", "replay.json", cases[0].Bundle).endWith(1).Outcome().Cases[0]
	for _, c := range []engine.Case{cases[0], replayed} {
		expectLines(t, spellSteps(c.Steps),
			":4 test.fail in peer busy",
			"_part.yaml:1 test.print in main",
			":6 proc.kill in peer",
			":7 proc.kill in peer",
			":8 proc.kill in peer",
			":9 test.break in peer crash",
			":14 assert in main round 0 j=0",
			":14 assert in main round 0 j=1",
			":14 assert in main round 1 j=0",
			":14 assert in main round 1 j=1 mismatch FAILED")
		expectLines(t, spellEvents(c.Events),
			"freeze of peer at 6, open false", "kill of peer at 8, open false", "crash of peer at 0, open false")
		for i, step := range c.Steps[1:] {
			if before := c.Steps[i]; step.StartUS < before.EndUS() || step.EndUS() > c.DurationS*1e6 {
				t.Errorf("%+v does not lie between %+v and the end of the case", step, before)
			}
		}
	}
}

func TestALongCaseKeepsItsLastStepsAndItsKills(t *testing.T) {
	c := newRun(t, `procs: {peer: {}}
steps:
  - proc.kill: {name: peer}
  - repeat: {times: 1000, index: i, steps: [assert: i < 699]}`).endWith(1).Outcome().Cases[0]
	if len(c.Steps) != 200 || c.OmittedSteps != 501 {
		t.Fatalf("%d steps, and %d omitted", len(c.Steps), c.OmittedSteps)
	}
	for i, step := range c.Steps {
		if *step.Round != 500+i || step.Failed != (i == 199) {
			t.Fatalf("step %d is %s", i, spellSteps(c.Steps[i:i+1]))
		}
	}
	expectLines(t, spellEvents(c.Events), "kill of peer at 3, open false")
}

func TestTheFailedStepIsMarked(t *testing.T) {
	for name, test := range map[string]struct{ steps, want string }{
		"an unmet expect": {"{let: {a: 1}}, {sleep: 1ms, expect: {elapsed_us: -1}}", ":1 sleep in main FAILED"},
		"a missing error": {"{test.print: {text: a}, error: busy}", ":1 test.print in main FAILED"},
		"a block's own":   {"{steps: [sleep: 1ms], error: busy}", ":1 steps in main FAILED"},
		"a hang":          {"{test.break: {by: spin}, timeout: 100ms}", ":1 test.break in main timeout FAILED"},
		"after a caught error": {
			"{steps: [test.fail: {with: busy}], error: busy}, test.fail: {with: stale}",
			":1 test.fail in main stale FAILED",
		},
		"among more halted steps than are kept": {
			"{each: {i: $(0..499)}, parallel: true, steps: [sleep: '$(i == 7 ? \"1s\" : \"1h\")', assert: i != 7]}",
			":1 assert in main i=7 mismatch FAILED",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newRun(t, "steps: ["+test.steps+"]").endWith(1).Outcome().Cases[0]
			expectLines(t, failedSteps(c), test.want)
		})
	}
}

func TestTheItemThatMadeAFailingResourceIsMarked(t *testing.T) {
	c := newRun(t, `steps:
  - {mem.alloc: {size: 4}, each: {i: [0, 1, 2]}, as: buffers}
  - test.overrun: {buffer: "buffers[1]"}`).endWith(1).Outcome().Cases[0]
	expectLines(t, failedSteps(c), ":2 mem.alloc in main i=1 FAILED")
}

func TestAFreezeEndsWhenTheCleanupResumesItsProcess(t *testing.T) {
	c := newRun(t, `procs: {peer: {}}
xfail: {reason: a pass keeps its timeline only under xfail}
steps: [proc.kill: {name: peer, signal: stop}]`).endWith(1).Outcome().Cases[0]
	expectLines(t, spellEvents(c.Events), "freeze of peer at 3, open false")
}

func TestTheStepThatMissesItsBaselineIsMarked(t *testing.T) {
	r := newRun(t, "vars: {x: 1}\nsteps: [{metric: {lower: {x: $(x)}}, as: m}, assert: x > 0]").endWith(0)
	worse := r.again("run", "--set", "x=9", "--baseline", "results.json", "--json", "worse.json", "test.yaml")
	expectLines(t, failedSteps(worse.endWith(1).Outcome().Cases[0]), ":2 metric in main FAILED")
}

func TestAFlakyCaseHasTheStepsOfItsFailedAttempt(t *testing.T) {
	r := newRun(t, "steps: [proc.run: {command: [mkdir, $(folder)/made], exit: 1}]\nvars: {folder: none}")
	r = r.again("run", "--trust", "--set", "folder="+r.Dir, "--retries", "1", "--json", "results.json", "test.yaml")
	c := r.endWith(0).Outcome().Cases[0]
	expectLines(t, spellSteps(c.Steps), ":1 proc.run in main mismatch FAILED")
}

func TestAParallelStepThatWasStillRunningIsMarked(t *testing.T) {
	c := newRun(t, `procs: {peer: {}}
steps:
  - each: {i: [0, 1]}
    parallel: true
    steps:
      - {test.bench: {text: never}, if: i == 0, proc: peer}
      - {test.await: {text: `+journalName+`}, if: i == 1}
      - test.fail: {with: busy}`).endWith(1).Outcome().Cases[0]
	steps := spellSteps(c.Steps)
	slices.Sort(steps)
	expectLines(t, steps,
		":6 test.bench in peer i=0 halted", ":7 test.await in main i=1", ":8 test.fail in main i=1 busy FAILED")
	expectLines(t, spellEvents(c.Events), "halt of peer at 0, open false")
}

func TestAnInterruptedCaseShowsWhereItWas(t *testing.T) {
	r := newRun(t, "steps: [test.bench: {text: never}]", "--trace", "trace.json")
	r.startUntil("never")
	must(t, r.Process.Signal(syscall.SIGINT))
	c := r.endWith(130).Outcome().Cases[0]
	expectLines(t, spellSteps(c.Steps), ":1 test.bench in main halted")
	expectLines(t, r.trace("trace.json").slices(), "test/(case): unfinished", "test/main: test.bench")
}

func TestRequestsAreOpenUntilAStepSeesThemEnd(t *testing.T) {
	optest.Need(t, "ucx")
	c := newRun(t, `procs: {peer: {}}
steps:
  - {ucx.open: {}, as: a}
  - {ucx.open: {}, as: b, proc: peer}
  - {ucx.connect: {from: a, to: b}, as: out}
  - ucx.send: {conn: out, tag: 1, value: 1, wait: true}
  - {ucx.accept: {manager: b, tag: 1}, as: back}
  - {ucx.recv: {conn: back, tag: 2, wait: false}, as: first}
  - ucx.recv: {conn: back, tag: 3, wait: false}
  - {ucx.wait: {request: first}, timeout: 10ms, error: timeout}
  - ucx.send: {conn: out, tag: 2, value: 2}
  - ucx.wait: {conn: out}
  - ucx.wait: {request: first}
  - assert: 1 == 2`).endWith(1).Outcome().Cases[0]
	expectLines(t, spellEvents(c.Events),
		"request of peer at 8, open false", "request of peer at 9, open true", "request of main at 11, open false")

	endsAtLine := map[int]int{8: 13, 11: 12}
	for _, step := range c.Steps {
		for _, e := range c.Events {
			endsInStep := step.StartUS <= e.EndUS() && e.EndUS() <= step.EndUS()
			if endsAtLine[e.Line] == step.Line && !endsInStep {
				t.Errorf("%+v does not end within %+v", e, step)
			}
		}
	}
}

func TestTimelinesMaskCredentials(t *testing.T) {
	const password = "hunter2-hunter2-hunter2"
	r := newRun(t, `vars: {password: none}
steps: [{assert: 1 == 2, name: "with $(password)", each: {word: [$(password)]}}]`,
		"--set", "password="+password, "--trace", "trace.json", "--html", "page.html", "-v").endWith(1)
	for _, text := range []string{r.read("results.json"), r.read("trace.json"), r.read("page.html")} {
		if strings.Contains(text, password) || !strings.Contains(text, "word=") {
			t.Errorf("the password shows, or the step does not, in %.3000s", text)
		}
	}
}

func TestTimelinesMaskACredentialThatALongLabelCutsShort(t *testing.T) {
	const start = "hunter2-hunter2"
	r := newRun(t, `vars: {password: none}
steps: [{sleep: 1ms, name: $(password), each: {word: [$(password)]}}, assert: 1 == 2]`,
		"--set", "password="+start+strings.Repeat("x", 3000), "--trace", "trace.json").endWith(1)
	for _, name := range []string{"results.json", "trace.json"} {
		if text := r.read(name); strings.Contains(text, start) || !strings.Contains(text, "word=(masked:password)") {
			t.Errorf("the password shows, or its mask does not, in %s", name)
		}
	}
}

func TestOnlyAnUnexpectedCrashShowsItsGoroutines(t *testing.T) {
	for name, test := range map[string]struct {
		scenario      string
		status, dumps int
	}{
		"unexpected":          {"steps: [test.break: {by: quit}]", 1, 1},
		"expected":            {"steps: [{test.break: {by: quit}, error: crash}]", 0, 0},
		"expected by a block": {"steps: [{steps: [test.break: {by: quit}], error: crash}]", 0, 0},
		"under xfail":         {"xfail: {reason: known}\nsteps: [test.break: {by: quit}]", 0, 0},
		"one of each":         {"steps: [{test.break: {by: quit}, error: crash}, test.break: {by: quit}]", 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRun(t, test.scenario, "-v", "--logs").endWith(test.status)
			shown := r.Console.String()
			if strings.Count(shown, "main | goroutine 1 gp=") != test.dumps || !strings.Contains(shown, "| SIGQUIT") {
				t.Errorf("want the signal and %d dumps in\n%s", test.dumps, shown)
			}
			if !strings.Contains(r.read(r.Outcome().Cases[0].Logs+"/main.log"), "goroutine 1 gp=") {
				t.Error("--logs lacks the dump")
			}
		})
	}
}
