package workertest

import (
	"fmt"
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

func TestABrokenHandlerFailsItsCaseAlone(t *testing.T) {
	for by, want := range map[string]struct {
		code    ops.Code
		message string
	}{
		"segfault": {ops.Crash, "was killed by SIGSEGV"},
		"abort":    {ops.Crash, "was killed by SIGABRT"},
		"panic":    {ops.Crash, "panicked: the handler gave up"},
		"exit":     {ops.Crash, "exited with status 7"},
		"spin":     {ops.Timeout, "no answer within 1s, so the process main was killed"},
		"flood":    {ops.Timeout, "no answer within 1s, so the process main was killed"},
	} {
		t.Run(by, func(t *testing.T) {
			t.Parallel()
			limit := "1m"
			if want.code == ops.Timeout {
				limit = "1s"
			}
			r := newRun(t, fmt.Sprintf(`matrix: {broken: [true, false]}
steps:
  - test.note: {text: here}
  - test.print: {text: "SIGHUP: this line only looks like a report"}
  - test.break: {by: %s}
    if: broken
    timeout: %s
  - mem.alloc: {size: 1k}
`, by, limit), "-j1").endWith(1)
			cases := r.Outcome().Cases
			notes := r.journal()
			failure := cases[0].Failure
			if failure.Line != 5 || failure.Code != want.code || !strings.Contains(failure.Message, want.message) {
				t.Errorf("got %s at line %d: %s", failure.Code, failure.Line, failure.Message)
			}
			if log := failure.Logs["main"]; !strings.Contains(log, lastWords) || strings.Count(log, "\n") >= 40 {
				t.Errorf("the log is not the last output:\n%s", log)
			}
			if cases[1].Status != "pass" || notes[0].pid == notes[1].pid {
				t.Errorf("the next case is %s, in the processes %v", cases[1].Status, notes)
			}
			if alive(notes[0].pid) || alive(notes[1].pid) {
				t.Error("a worker outlives the run")
			}
		})
	}
}

func TestWhichCasesShareAWorker(t *testing.T) {
	t.Parallel()
	// Each middle case stands between two plain cases.
	// It may take the worker of the case before it, and may leave its own worker to the case after it.
	middles := []struct {
		name, header, step string
		takes, leaves      bool
	}{
		{"a pass", "", "mem.alloc: {size: 1k}", true, true},
		{"an expected error", "", "{test.fail: {with: invalid}, error: invalid}", true, true},
		{"a failure", "", "assert: false", true, false},
		{"an xfail", "xfail: {reason: known}", "assert: false", true, false},
		{"an expected timeout", "", "{test.fail: {with: timeout}, error: timeout}", true, false},
		{"an expected device fault", "", "{test.fail: {with: device_fault}, error: device_fault}", true, false},
		{"a stop", "", "proc.kill: {name: main, signal: stop}", true, true},
		{"another environment", "env: {UCX_TLS: tcp}", "assert: true", false, false},
		{"isolate", "isolate: true", "assert: true", false, false},
		{"proc.log", "", "proc.log: {}", false, false},
	}
	const plain = "steps: [test.note: {text: plain}]\n"
	scenario := plain
	for _, m := range middles {
		middle := fmt.Sprintf("%s\nsteps:\n  - test.note: {text: middle}\n  - %s\n", m.header, m.step)
		scenario += "---\n" + middle + "---\n" + plain
	}
	r := newRun(t, scenario, "-j1").endWith(1)
	if summary := r.Outcome().Summary; summary.Fail != 1 {
		t.Fatal(&r.Console)
	}
	notes := r.journal()
	for i, m := range middles {
		own := notes[2*i+1].pid
		takes := own == notes[2*i].pid
		leaves := own == notes[2*i+2].pid
		if takes != m.takes || leaves != m.leaves {
			t.Errorf("a case with %s takes a used worker: %t, and leaves its own: %t", m.name, takes, leaves)
		}
	}
}

func TestProcessSteps(t *testing.T) {
	t.Parallel()
	newRun(t, `name: ends
matrix: {how: [kill, exit, stopped]}
procs: {peer: {}}
steps:
  - {test.note: {text: first}, proc: peer, as: first}
  - {test.print: {text: before}, proc: peer}
  - {mem.alloc: {size: 1k}, proc: peer, as: old}
  - {proc.kill: {name: peer, signal: stop}, if: how == "stopped"}
  - {proc.kill: {name: peer}, if: how != "exit"}
  - {proc.exit: {name: peer}, if: how == "exit"}
  - {mem.read: {buffer: old}, error: stale}
  - {test.note: {text: second}, proc: peer, as: second}
  - {mem.alloc: {size: 1k}, proc: peer}
  - {mem.read: {buffer: old}, error: stale}
  - assert: first.pid != second.pid
  - {test.print: {text: after}, proc: peer}
  - {proc.log: {name: peer}, expect: {text: "before\nafter\n"}}
  - {proc.log: {}, expect: {text: ""}}
---
name: goes-on
procs: {peer: {}}
steps:
  - {mem.alloc: {size: 1k, fill: {seed: 3}}, proc: peer, as: kept}
  - repeat:
      times: 2
      steps:
        - proc.kill: {name: peer, signal: cont}
        - proc.kill: {name: peer, signal: stop}
        - proc.kill: {name: peer, signal: stop}
        - proc.kill: {name: peer, signal: cont}
        - compare: {actual: kept, expected: {seed: 3}}
---
name: frozen
procs: {peer: {}}
steps:
  - {mem.alloc: {size: 1k}, proc: peer, as: lost}
  - proc.kill: {name: peer, signal: stop}
  - {mem.read: {buffer: lost}, timeout: 50ms, error: timeout}
  - {mem.read: {buffer: lost}, error: stale}
---
name: overruns-in-its-last-round
steps:
  - repeat: {times: 1, steps: [assert: "all(1..100000, # > 0)"]}
    timeout: 1ms
    error: timeout
---
name: long-log
steps:
  - repeat:
      times: 40
      index: i
      steps: [test.print: {text: "$(repeat('x', 100000)) $(i)"}]
  - {proc.log: {}, as: log}
  - assert: [log.truncated, len(log.tail) == 64 * KiB, 'log.tail endsWith "x 39\n"']
`).endWith(0)
}

func TestAnIdleProcessThatDiesFailsItsCase(t *testing.T) {
	t.Parallel()
	r := newRun(t, `procs: {peer: {}}
steps:
  - {test.note: {text: peer}, proc: peer}
  - test.note: {text: waiting}
  - test.await: {text: go}
`)
	r.startUntil("waiting")
	peer := r.journal()[0].pid
	killChild(peer, r.Process.Pid)
	optest.Eventually(t, "the peer's end", func() bool { return statField(peer, stateField) == "" })
	r.write("go", "")
	failure := r.endWith(1).Outcome().Cases[0].Failure
	if failure.Code != ops.Crash || !strings.Contains(failure.Message, "peer was killed by SIGKILL") {
		t.Errorf("got %+v", failure)
	}
}
