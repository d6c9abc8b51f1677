package export

import (
	"slices"
	"time"

	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// stepWriter gathers the C of one instance. It is the [ops.CWriter] that the op's Export gets.
type stepWriter struct {
	*walker
	in *plan.Instance
	// parts holds the statements so far, grouped by their threads.
	parts []part
	// made is the handle of the step's result, or nil.
	made *handle
	// given holds the fields of the result, as [ops.CWriter.Gives] describes them.
	given map[string]any
}

// Use implements [ops.CWriter].
func (s *stepWriter) Use(library *ops.CLibrary, features ...string) {
	s.draft.use(library, features...)
}

// Expr implements [ops.CWriter].
func (s *stepWriter) Expr(format string, args ...any) ops.CExpr {
	return ops.CExpr(s.draft.format(format, args...))
}

// Gives implements [ops.CWriter].
func (s *stepWriter) Gives(field string, value any) {
	s.given[field] = value
}

// Declare implements [ops.CWriter].
func (s *stepWriter) Declare(declaration ops.CHandle) ops.Handle {
	s.made = s.draft.declare(s.in, declaration, s.threadOf(declaration.On))
	return s.made.Handle
}

// Do implements [ops.CWriter].
func (s *stepWriter) Do(on ops.Handle, format string, args ...any) {
	s.add(s.threadOf(on), s.draft.format(format, args...))
}

// AtEnd implements [ops.CWriter].
func (s *stepWriter) AtEnd(of ops.Handle, phase ops.CPhase, on ops.Handle, format string, args ...any) {
	h := s.draft.handle(of)
	statement := endStatement{phase: phase, thread: s.threadOf(on), text: s.draft.format(format, args...)}
	if !slices.Contains(h.atEnd, statement) {
		h.atEnd = append(h.atEnd, statement)
	}
}

var _ grammar.Conductor = (*stepWriter)(nil)

// Sleep implements [grammar.Conductor].
func (s *stepWriter) Sleep(d time.Duration) error {
	s.addForConductor(s.draft.format("sleep_for(%v);", d))
	return nil
}

var signalNames = map[grammar.Signal]ops.CExpr{
	grammar.SignalKill: "SIGKILL",
	grammar.SignalExit: "SIGKILL", // An exit closes nothing either.
	grammar.SignalStop: "SIGSTOP",
	grammar.SignalCont: "SIGCONT",
}

// Signal implements [grammar.Conductor].
func (s *stepWriter) Signal(signal grammar.Signal) error {
	p := s.draft.process(s.in.Proc)
	s.addForConductor(s.draft.format("signal_process(%v, %v);", p.first.constant, signalNames[signal]))
	p.stoppedBy = nil
	switch signal {
	case grammar.SignalStop:
		p.stoppedBy = s.in
	case grammar.SignalKill, grammar.SignalExit:
		s.kills++
	}
	return nil
}

// threadOf gives the thread of a handle. For the zero Handle, it gives the first thread of the step's process.
func (s *stepWriter) threadOf(h ops.Handle) *thread {
	if h.ID == 0 {
		return s.draft.process(s.in.Proc).first
	}
	return s.draft.handle(h).thread
}

// add appends a statement for a thread.
func (s *stepWriter) add(on *thread, statement string) {
	if len(s.parts) == 0 || s.parts[len(s.parts)-1].thread != on {
		s.parts = append(s.parts, part{step: s.in, thread: on, limit: s.in.Timeout})
	}
	last := &s.parts[len(s.parts)-1]
	last.statements = append(last.statements, statement)
}

// addForConductor appends a statement for the process that starts all the others.
func (s *stepWriter) addForConductor(statement string) {
	s.add(nil, statement)
}
