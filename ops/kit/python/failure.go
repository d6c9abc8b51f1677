package python

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	native "scenariorunner/native/python"
	"scenariorunner/native/stack"
	"scenariorunner/ops"
)

// failure gives an error of the interpreter as a step's failure.
func (s *session) failure(err error) error {
	switch err := err.(type) {
	case *native.Exception:
		return s.exceptionFailure(err)
	case *native.Refusal:
		return refusalFailure(err)
	case *native.Death:
		return s.deathFailure(err)
	default:
		return err
	}
}

func (s *session) exceptionFailure(e *native.Exception) *ops.Error {
	failed := &ops.Error{Code: ops.Exception, Message: e.Error(), Title: e.Class}
	if e.Where != "" {
		failed.Message = fmt.Sprintf("in a background %s: %v", e.Where, e)
	}
	// With no frames and no cause, the traceback would only repeat the first line.
	if strings.Contains(e.Traceback, `File "`) {
		failed.Message += "\n  " + strings.ReplaceAll(strings.TrimSpace(e.Traceback), "\n", "\n  ")
	}
	if len(e.Frames) == 0 {
		return failed
	}
	failed.Stack = &stack.Trace{Frames: e.Frames}
	failed.Title += " in " + s.placeOf(e.Frames)
	// One function may have many assertions.
	if _, condition, isAssert := strings.Cut(e.Statement, "assert "); isAssert && e.Class == "AssertionError" {
		failed.Title += fmt.Sprintf(": assertion `%.200s`", condition)
	}
	return failed
}

// placeOf names the innermost of some frames for a title, as in "export, of mover.py".
// If that frame is in an installed package, it also names the user's function that has led there.
func (s *session) placeOf(frames []stack.Frame) string {
	place := frames[0].Function
	// The name of a scenario is left out, since a shrunk scenario has another.
	if path.Ext(frames[0].File) == ".py" {
		place += ", of " + path.Base(frames[0].File)
	}
	if own := s.fromOwnFrame(frames); len(own) < len(frames) {
		place += ", under " + own[0].Function
	}
	return place
}

// fromOwnFrame gives the frames from the innermost that is the user's own, or else all of them.
func (s *session) fromOwnFrame(frames []stack.Frame) []stack.Frame {
	p := s.interpreter.Load()
	own := slices.IndexFunc(frames, func(f stack.Frame) bool { return !p.IsInstalled(f) })
	return frames[max(own, 0):]
}

func refusalFailure(r *native.Refusal) *ops.Error {
	failed := &ops.Error{Code: ops.Code(r.Code), Message: r.Message, Title: r.Title, Argument: r.Argument}
	switch r.Code {
	case "lacking":
		return ops.Lackingf("%s", r.Message)
	case "mistake":
		failed.Code = ops.Invalid
		failed.Mistake = true
	}
	if r.Exception != nil {
		failed.Native = r.Exception.Error()
		failed.Stack = &stack.Trace{Frames: r.Exception.Frames}
	}
	return failed
}

func (s *session) deathFailure(d *native.Death) *ops.Error {
	failed := &ops.Error{Code: ops.Crash, Message: d.Error(), Title: d.Error()}
	var blamed []stack.Frame
	if len(d.Threads) > 0 {
		blamed = d.Threads[0]
	}
	switch {
	case d.IsHang():
		failed.Code = ops.Timeout
		failed.Title = "Python does not answer"
		if len(d.Stuck) > 0 {
			failed.Title = "a hang in " + s.placeOf(s.fromOwnFrame(d.Stuck))
		}
	case s.wasFreed(d.FaultAddress):
		failed.Code = ops.Stale
		failed.Title = "Python has used a buffer that was freed"
		failed.Message = failed.Title + ", and " + d.How
		if len(blamed) > 0 {
			failed.Title += ", in " + s.placeOf(s.fromOwnFrame(blamed))
		}
	case d.Native.Signal != 0:
		failed.Title = s.crashTitle(&d.Native, blamed)
	}

	failed.Message += s.threadLines(d.Threads)
	if frames := slices.Concat(d.Native.Frames, slices.Concat(d.Threads...)); len(frames) > 0 {
		failed.Stack = &stack.Trace{Frames: frames}
	}
	return failed
}

// crashTitle names the native function that has crashed, and the Python function that has called it.
func (s *session) crashTitle(trace *stack.Trace, callers []stack.Frame) string {
	noHelpers := func(string) bool { return false }
	title := strings.TrimSpace(trace.Event() + " " + trace.Where(noHelpers, ""))
	switch {
	case len(callers) == 0:
		return title
	case len(trace.Frames) == 0:
		return title + " in " + s.placeOf(callers)
	default:
		return title + ", from " + s.placeOf(s.fromOwnFrame(callers))
	}
}

// threadLines says where each thread is in the user's own code, since a report shows only the top of a long stack.
func (s *session) threadLines(threads [][]stack.Frame) string {
	const mostThreads = 12
	var lines strings.Builder
	for i, frames := range threads[:min(len(threads), mostThreads)] {
		if len(frames) == 0 {
			continue
		}
		frame := s.fromOwnFrame(frames)[0]
		function := cmp.Or(frame.Function, "?")
		fmt.Fprintf(&lines, "\n  thread %d is in %s, at %s:%d", i+1, function, path.Base(frame.File), frame.Line)
	}
	return lines.String()
}
