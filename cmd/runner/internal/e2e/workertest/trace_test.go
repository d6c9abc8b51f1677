package workertest

import (
	"encoding/json"
	"slices"
	"strings"
	"syscall"
	"testing"
)

type traceEvent struct {
	Name, Ph, Cat string
	Pid, Tid      int
	Ts, Dur       float64
	Args          struct{ Name string }
}

type traceFile struct {
	OtherData   struct{ Outcome string }
	TraceEvents []traceEvent
}

func (r *runner) trace(name string) traceFile {
	r.t.Helper()
	var file traceFile
	must(r.t, json.Unmarshal([]byte(r.read(name)), &file))
	return file
}

// byTrack gives the complete events of each track, by the names of its case and of itself.
func (f traceFile) byTrack() map[string][]traceEvent {
	caseNames := map[int]string{}
	trackNames := map[[2]int]string{}
	tracks := map[string][]traceEvent{}
	for _, e := range f.TraceEvents {
		track := [2]int{e.Pid, e.Tid}
		switch {
		case e.Ph == "X":
			tracks[trackNames[track]] = append(tracks[trackNames[track]], e)
		case e.Name == "process_name":
			caseNames[e.Pid] = e.Args.Name
		case e.Name == "thread_name":
			trackNames[track] = caseNames[e.Pid] + "/" + e.Args.Name
		}
	}
	return tracks
}

// slices gives "case/track: name" for each complete event, sorted.
func (f traceFile) slices() []string {
	var lines []string
	for track, events := range f.byTrack() {
		for _, e := range events {
			lines = append(lines, track+": "+e.Name)
		}
	}
	slices.Sort(lines)
	return lines
}

func TestATraceHasATrackForEachProcessOfEachAttempt(t *testing.T) {
	r := newRun(t, `procs: {peer: {}}
matrix: {n: [1, 2]}
steps:
  - steps: [test.print: {text: a}]
  - {test.break: {by: segfault}, proc: peer, if: n == 2}`, "--trace", "out/trace.json", "--retries", "1").endWith(1)
	expectLines(t, r.trace("out/trace.json").slices(),
		"test[n=1]/(case): pass",
		"test[n=1]/(case): steps",
		"test[n=1]/main: test.print",
		"test[n=2], attempt 2/(case): fail",
		"test[n=2], attempt 2/(case): steps",
		"test[n=2], attempt 2/main: test.print",
		"test[n=2], attempt 2/peer: test.break",
		"test[n=2]/(case): fail",
		"test[n=2]/(case): steps",
		"test[n=2]/main: test.print",
		"test[n=2]/peer: test.break")
}

func TestATraceHasEveryStepAndNoneOverlapOnATrack(t *testing.T) {
	r := newRun(t, `matrix: {n: [1, 2, 3]}
steps:
  - each: {i: $(1..8)}
    parallel: true
    repeat: {times: 50, steps: [sleep: $(i * 100)us, test.print: {text: a}, assert: i > 0]}`,
		"--trace", "trace.json", "-j3").endWith(0)
	steps := 0
	for track, events := range r.trace("trace.json").byTrack() {
		if strings.Contains(track, "/(parallel item") && len(events) != 1 {
			t.Errorf("%s has %d blocks", track, len(events))
		}
		for i, e := range events {
			if e.Cat != "step" {
				continue
			}
			steps++
			if i > 0 && e.Ts < events[i-1].Ts+events[i-1].Dur {
				t.Fatalf("on %s, %+v overlaps %+v", track, e, events[i-1])
			}
		}
	}
	if steps != 3*8*50*3 {
		t.Errorf("the trace has %d steps", steps)
	}
}

func TestATraceIsGuardedAsAnyReportIs(t *testing.T) {
	const scenario = "steps: [test.note: {text: ran}]"
	for _, path := range []string{"test.yaml", "tmp", "test.yaml/trace.json", "results.json"} {
		r := newRun(t, scenario, "--trace", path).endWith(2)
		if !strings.Contains(r.Console.String(), "--trace") || r.journal() != nil || r.read("test.yaml") != scenario {
			t.Errorf("--trace %s was not refused before the run:\n%s", path, &r.Console)
		}
	}
}

func TestAnOldTraceDoesNotOutliveARunThatStopsOrIsKilled(t *testing.T) {
	for _, next := range []string{"steps: [no.such: {}]", "steps: [test.bench: {text: never}]"} {
		r := newRun(t, "steps: [assert: 1 == 1]", "--trace", "trace.json").endWith(0)
		r.write("test.yaml", next)
		again := r.again("run", "--trace", "trace.json", "test.yaml")
		if strings.Contains(next, "never") {
			again.startUntil("never")
			must(t, again.Process.Signal(syscall.SIGKILL))
		}
		again.End()
		if file := r.trace("trace.json"); file.slices() != nil || strings.Contains(file.OtherData.Outcome, "passed") {
			t.Errorf("after %s, the trace is %+v", next, file)
		}
	}
}
