package workertest

import (
	"slices"
	"syscall"
	"testing"
	"time"

	"scenariorunner/engine"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// pauseLength outlasts the timeouts of these tests.
const pauseLength = 5 * time.Second

// pause stops the runner's process group as a terminal does, and the others as a scheduler does.
func (r *runner) pause(signal syscall.Signal, others []int) {
	must(r.t, syscall.Kill(-r.Process.Pid, signal))
	for _, pid := range others {
		must(r.t, syscall.Kill(pid, syscall.SIGSTOP))
	}
	optest.Eventually(r.t, "the runner to stop", func() bool { return statField(r.Process.Pid, stateField) == "T" })
	time.Sleep(pauseLength)
	for _, pid := range append(others, -r.Process.Pid) {
		must(r.t, syscall.Kill(pid, syscall.SIGCONT))
	}
}

func TestAPauseIsNoTimeout(t *testing.T) {
	t.Parallel()
	const scenario = `matrix: {kind: [step, block, sleep, hang]}
steps:
  - test.note: {text: $(kind)}
  - {if: kind == "step", test.await: {text: go}, timeout: 4s}
  - {if: kind == "block", repeat: {times: 2, steps: [test.await: {text: go}]}, timeout: 4s}
  - {if: kind == "sleep", repeat: {times: 2, steps: [sleep: 1s]}, timeout: 4s}
  - {if: kind == "hang", test.await: {text: never}, timeout: 2s}
`
	for _, signal := range []syscall.Signal{syscall.SIGTSTP, syscall.SIGSTOP} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			r := newRun(t, scenario, "-j4")
			r.startUntil("hang")
			optest.Eventually(t, "all cases", func() bool { return len(r.journal()) == 4 })
			r.pause(signal, nil)
			r.write("go", "")
			record := r.endWith(1).Outcome()
			hang := record.Cases[3].Failure
			hangTimedOut := hang != nil && hang.Code == ops.Timeout && hang.Line == 7
			if record.Summary != (engine.Summary{Pass: 3, Fail: 1}) || !hangTimedOut {
				t.Errorf("only the hang should time out:\n%s", &r.Console)
			}
		})
	}
}

// connectedToPeer starts a scenario in which main has the end out, and peer the end back.
const connectedToPeer = `procs: {peer: {}}
steps:
  - {ucx.open: {}, as: client}
  - {ucx.open: {}, proc: peer, as: server}
  - {ucx.connect: {from: client, to: server}, as: out}
  - ucx.send: {conn: out, tag: 1, value: 1}
  - {ucx.accept: {manager: server, tag: 1}, as: back}`

// The sender is stopped until the pause is over, so the receiver's wait spans it.
func TestAPauseIsNoTimeoutInAWorkersWait(t *testing.T) {
	t.Parallel()
	optest.Need(t, "ucx")
	for name, test := range map[string]struct {
		ending     string
		allStopped bool
	}{
		"in a step":      {"\n  - {ucx.wait: {conn: back}}", false},
		"in a job":       {"\n  - {ucx.wait: {conn: back}}", true},
		"as a case ends": {"", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRun(t, "timeout: 4s\nenv: {UCX_TLS: tcp}\n"+connectedToPeer+`
  - {mem.alloc: {size: 16MiB}, as: sent}
  - {mem.alloc: {size: 16MiB}, proc: peer, as: received}
  - ucx.send: {conn: out, tag: 2, buffer: sent}
  - test.note: {text: sender}
  - {test.await: {text: go}, proc: peer, timeout: 1m}
  - ucx.recv: {conn: back, tag: 2, buffer: received, wait: false}
  - {test.note: {text: waiting}, proc: peer}`+test.ending)
			r.startUntil("sender")
			sender := r.journal()[0].pid
			must(t, syscall.Kill(sender, syscall.SIGSTOP))
			r.write("go", "")
			optest.Eventually(t, "the wait", func() bool { return len(r.journal()) == 2 })
			time.Sleep(300 * time.Millisecond)
			stopped := []int{sender}
			if test.allStopped {
				stopped = slices.Insert(stopped, 0, r.journal()[1].pid)
			}
			r.pause(syscall.SIGTSTP, stopped)
			r.endWith(0)
		})
	}
}

// The peer is stopped once it spins, so the other end is in its timed loop for the whole pause.
func TestAPauseIsNoTimeoutInABench(t *testing.T) {
	t.Parallel()
	optest.Need(t, "ucx")
	r := newRun(t, "env: {UCX_TLS: posix}\n"+connectedToPeer+`
  - {test.note: {text: peer}, proc: peer}
  - {ucx.bench: {from: out, to: back, test: latency, size: 8, iterations: 1}, timeout: 4s}
  - {test.await: {text: go}, timeout: 1m}`)
	r.startUntil("peer")
	peer := r.journal()[0].pid
	idleTime := statField(peer, userTimeField)
	start := time.Now()
	for statField(peer, userTimeField) == idleTime && time.Since(start) < time.Second {
		time.Sleep(time.Millisecond)
	}
	r.pause(syscall.SIGTSTP, []int{peer})
	r.write("go", "")
	r.endWith(0)
}

func TestABenchThatSpansAPauseReportsNoFigures(t *testing.T) {
	t.Parallel()
	r := newRun(t, "steps:\n  - test.bench: {text: go}\n    as: paused\n  - test.bench: {text: go}\n    as: sound")
	r.startUntil("go")
	r.pause(syscall.SIGTSTP, nil)
	r.write("go", "")
	want := []string{"test.yaml:2:5: the run was suspended during this bench, so its figures are not reported"}
	result := r.endWith(0).Outcome().Cases[0]
	if !slices.Equal(result.Warnings, want) {
		t.Errorf("got the warnings %q", result.Warnings)
	}
	if _, reported := result.Metrics["sound"]; !reported || len(result.Metrics) != 1 {
		t.Errorf("got the figures %v, want only those of sound", result.Metrics)
	}
}
