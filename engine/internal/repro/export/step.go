package export

import (
	"slices"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lifetime"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// write adds the step to the draft, and gives its result, or nil if it has none.
func (s *stepWriter) write() *exprvalue.Object {
	in := s.in

	// The op writes its statements, unless the step is sure to fail before the op runs.
	failure := s.failureBeforeOp()
	if failure == nil {
		panicked := scenario.Guard("the op's Export", func() {
			if err := in.Op.Export(s, in.Args.Interface()); err != nil {
				failure = ops.Classify(err)
			}
		})
		if panicked != nil {
			s.Context.Diagnostics.Addf(in.Place(), "%s: %s", in.Op.Name, panicked.Message)
			return nil
		}
	}

	// A sure failure replaces those statements. Otherwise the comparisons of `expect` follow them.
	outcomes := s.outcomes()
	switch {
	case failure != nil && failure.Mistake:
		s.refuse(in.PlaceOf(failure.Argument), "%s with %s", in.Op.Name, failure.Message)
		return nil
	case failure != nil:
		s.parts = nil
		s.addForConductor(s.draft.failure(failure.Code, failure.Message))
	case in.Allows(ops.OK) || in.Allows(ops.Mismatch):
		s.writeExpect()
	}
	s.refuseTimeoutOfStoppedProcess(outcomes)

	maySucceed := failure == nil && (outcomes == nil || slices.Contains(outcomes, ops.OK))
	sureToSucceed := maySucceed && len(outcomes) <= 1
	s.draft.emitComment(stepLines(in)...)
	if failure == nil {
		s.emitBeforeRelease(sureToSucceed)
	}
	s.emitParts(outcomes)

	// Record the step's effects for the steps after it.
	if !maySucceed {
		if s.made != nil {
			s.made.atEnd = nil
		}
		return nil
	}
	// In the program, a signal cannot fail.
	s.draft.lives.Apply(in, sureToSucceed || in.Op.Ends != nil)
	if s.made != nil {
		s.made.mayBeMissing = !sureToSucceed
	}
	return s.result()
}

// failureBeforeOp gives the failure of a step with arguments that the op refuses or with a stale handle, or nil.
func (s *stepWriter) failureBeforeOp() *ops.Error {
	stale := s.checkHandles()
	if refusal := s.in.Refusal; refusal != nil {
		// The step expects the refusal, so that is an ordinary failure and no mistake.
		return &ops.Error{Code: refusal.Code, Message: refusal.Message}
	}
	return stale
}

// checkHandles gives the failure of a step that takes a stale handle, or nil. It refuses a handle that may be stale.
func (s *stepWriter) checkHandles() *ops.Error {
	for _, use := range s.in.Handles {
		name := yamleval.NameOf(use.Node)
		standing := plan.StandingOf(use)
		if standing == lifetime.Undecided || s.draft.handle(use.Object.Handle).mayBeMissing {
			s.refuse(use.Node.Place, "a use of %s, since only a run can tell whether it is still there", name)
		} else if standing == lifetime.Stale {
			return ops.Errorf(ops.Stale, "%s is stale", name)
		}
	}
	return nil
}

// outcomes gives the codes that the step may end with, or nil if it must succeed.
func (s *stepWriter) outcomes() []ops.Code {
	in := s.in
	expect := in.Node.Get("expect")
	if written := expect.Get("error"); written != nil {
		var code ops.Code
		if in.Reader.Key(grammar.EveryResult, expect, "error", &code) && in.Allows(code) {
			return []ops.Code{code}
		}
		s.refuse(written.Place, "an expect of an error that the step does not allow")
	}
	if expect != nil && in.Allows(ops.OK) && in.Allows(ops.Mismatch) {
		s.refuse(expect.Place, "expect on a step that allows both ok and mismatch")
	}
	return in.Codes
}

// refuseTimeoutOfStoppedProcess refuses a step in a stopped process that allows a timeout.
// The runner would kill the process and go on, but the program gives up.
func (s *stepWriter) refuseTimeoutOfStoppedProcess(outcomes []ops.Code) {
	inStoppedProcess := func(p part) bool { return p.thread != nil && p.thread.process.stoppedBy != nil }
	if slices.Contains(outcomes, ops.Timeout) && slices.ContainsFunc(s.parts, inStoppedProcess) {
		s.refuse(s.in.Place(), "a timeout that is expected of a stopped process")
	}
}

// emitBeforeRelease writes the statements that must come before the step releases its handles.
func (s *stepWriter) emitBeforeRelease(sureToSucceed bool) {
	for _, use := range s.in.Handles {
		if !use.Field.Is("released") {
			continue
		}
		released := s.draft.handle(use.Object.Handle)
		if s.in.Drains() {
			s.draft.drain(released, s.in)
		}
		if sureToSucceed {
			s.draft.closeParts(released, s.in)
		}
	}
}

// emitParts writes the step's statements. The last part has the step's outcomes.
func (s *stepWriter) emitParts(outcomes []ops.Code) {
	if len(s.parts) == 0 && outcomes != nil {
		s.addForConductor(";") // The step does nothing, but its outcome must still be judged.
	}
	for i, p := range s.parts {
		if i == len(s.parts)-1 {
			p.outcomes = outcomes
		}
		s.draft.emit(p)
	}
}

// result gives the step's result as later steps see it. The fields that only the program computes are unknown.
func (s *stepWriter) result() *exprvalue.Object {
	result := yamleval.Outline(s.in.Op.Named(), s.in.Traits().Omits, s.in.Proc, nil)
	for name, value := range s.given {
		if _, present := result.Fields[name]; present && !isComputedInC(value) {
			result.Fields[name] = value
		}
	}
	if s.made != nil {
		result.Handle.ID = s.made.ID
		result.Foreseen = s.made.StandIn
		result.Life = s.made.life
	}
	return result
}

func isComputedInC(value any) bool {
	switch value.(type) {
	case ops.CExpr, []ops.CExpr:
		return true
	default:
		return false
	}
}
