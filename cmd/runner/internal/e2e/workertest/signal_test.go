package workertest

import (
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"scenariorunner/engine"
	"scenariorunner/ops/optest"
)

func TestAnInterruptedRunWritesItsReports(t *testing.T) {
	for name, test := range map[string]struct {
		signal syscall.Signal
		step   string
	}{
		"in an op":              {syscall.SIGINT, "test.await: {text: never}"},
		"in a sleep":            {syscall.SIGTERM, "sleep: 1h"},
		"in a loop":             {syscall.SIGINT, "repeat: {for: 1h, steps: [assert: true]}"},
		"where a crash is fine": {syscall.SIGTERM, "{test.await: {text: never}, error: crash}"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRun(t, `name: early
steps: [assert: true]
---
name: late
matrix: {n: [1, 2, 3]}
procs: {peer: {}}
timeout: 1h
steps:
  - proc.kill: {name: peer, signal: stop}
  - test.note: {text: started}
  - `+test.step, "-j1", "--retries", "2", "--junit", "junit.xml", "--html", "page.html")
			r.startUntil("started")
			workers := optest.Descendants(r.Process.Pid)
			// A terminal signals the whole group.
			must(t, syscall.Kill(-r.Process.Pid, test.signal))
			record := r.endWith(130).Outcome()
			if want := (engine.Summary{Pass: 1, Unfinished: 3}); record.Summary != want || !record.Interrupted {
				t.Errorf("got %+v, interrupted: %t", record.Summary, record.Interrupted)
			}
			for _, report := range []string{"junit.xml", "page.html"} {
				if text, err := os.ReadFile(r.path(report)); !strings.Contains(string(text), "interrupted") {
					t.Errorf("%s does not tell of the interruption (%v)", report, err)
				}
			}
			optest.Eventually(t, "the workers' end", func() bool { return !slices.ContainsFunc(workers, alive) })
		})
	}
}

func TestNothingOutlivesAKilledRunner(t *testing.T) {
	t.Parallel()
	optest.Need(t, "ucx")
	// With env, a worker starts itself again, which must not cost it its tie to the runner.
	for name, header := range map[string]string{"shared memory": "", "tcp": "env: {UCX_TLS: tcp}"} {
		t.Run(name, func(t *testing.T) {
			r := newRun(t, header+`
procs: {peer: {}, frozen: {}}
steps:
  - {ucx.open: {}, as: client}
  - {ucx.open: {}, proc: peer, as: server}
  - {ucx.open: {}, proc: frozen}
  - proc.kill: {name: frozen, signal: stop}
  - {ucx.connect: {from: client, to: server}, as: out}
  - ucx.send: {conn: out, tag: 1, value: 1}
  - {ucx.accept: {manager: server, tag: 1}, as: back}
  - {mem.alloc: {size: 16MiB}, as: sent}
  - {mem.alloc: {size: 16MiB}, proc: peer, as: received}
  - repeat:
      for: 1m
      index: i
      steps:
        - ucx.send: {conn: out, tag: 2, buffer: sent}
        - test.note: {text: round $(i)}
        - ucx.recv: {conn: back, tag: 2, buffer: received}
`)
			r.startUntil("round 1")
			workers := optest.Descendants(r.Process.Pid)
			held := map[string]func() bool{}
			for _, pid := range workers {
				maps.Copy(held, belongings(pid))
			}
			stopped := func(pid int) bool { return statField(pid, stateField) == "T" }
			isThere := func(there func() bool) bool { return there() }
			holdAnything := slices.ContainsFunc(slices.Collect(maps.Values(held)), isThere)
			if !holdAnything || !slices.ContainsFunc(workers, stopped) {
				t.Fatalf("the processes %v hold nothing, or none is stopped", workers)
			}
			must(t, r.Process.Kill())
			r.End()
			optest.Eventually(t, "the workers' end", func() bool { return !slices.ContainsFunc(workers, alive) })
			for thing, there := range held {
				optest.Eventually(t, "the end of "+thing, func() bool { return !there() })
			}
			var left []string
			for _, folder := range []string{".", "tmp"} {
				files, err := os.ReadDir(r.path(folder))
				must(t, err)
				for _, file := range files {
					left = append(left, file.Name())
				}
			}
			if !slices.Equal(left, []string{journalName, "test.yaml", "tmp"}) {
				t.Errorf("these files are left: %v", left)
			}
		})
	}
}
