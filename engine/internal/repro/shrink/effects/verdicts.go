package effects

import (
	"slices"

	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// This file finds the steps that pass judgment on earlier steps, and the steps that each judgment rests on.

// IsVerdict reports whether an event passes only if a result is as the scenario's author expects.
// No declaration says which sizes or arguments would give that result too.
func (h *History) IsVerdict(e *Event) bool {
	return e.Op == grammar.Assert || e.Polls() || e.RunsProgram() || h.judged(e)
}

// RunsProgram reports whether the step runs a program, whose exit status is judged.
func (e *Event) RunsProgram() bool { return e.Gives("program") }

// LeavesProgramRunning reports whether the step starts a program, and may end before the program does.
func (e *Event) LeavesProgramRunning() bool { return e.RunsProgram() && e.Gives("waits") }

// Grounds lists a verdict, and all the events that may decide how it ends.
func (h *History) Grounds(verdict *Event) []*Event {
	trace := &basisTrace{History: h, added: map[*Event]bool{}}
	judged := map[*Event]bool{}
	for todo := []*Event{verdict}; len(todo) > 0; todo = todo[1:] {
		e := todo[0]
		if judged[e] {
			continue
		}
		judged[e] = true
		trace.add(e)
		trace.addSignals(e)
		trace.addCircumstances(e, h.mayPrecede(e))
		if e.Posts {
			// A request goes on until it is judged, so the steps in between bear on it too.
			trace.addCircumstances(e, h.mayPrecede(verdict))
		}
		todo = append(todo, h.judgedWith(e)...)
	}

	// A poll that never comes true fails, unless a later step reads its result.
	if verdict.Polls() {
		for _, later := range h.after(verdict) {
			if slices.Contains(later.Planned.Uses, verdict.Planned) {
				trace.add(later)
			}
		}
	}
	return Where(h.Events, func(e *Event) bool { return trace.added[e] })
}

// judgedWith lists the events on which a verdict on an event is a verdict too: the steps of a block,
// the steps whose results it reads, the request that it waits for, and the steps that a program may deal with.
func (h *History) judgedWith(e *Event) []*Event {
	if e.RunsProgram() {
		return Where(h.Events, func(other *Event) bool { return mayReachProgram(other, e) })
	}
	if e.Op.Control {
		return Where(h.before(e), func(earlier *Event) bool {
			return earlier.Inside(e.Planned) || slices.Contains(e.Planned.Uses, earlier.Planned)
		})
	}
	found := h.resultsRead(e)
	for _, use := range e.Handles {
		if request := h.Maker(use); request != nil && request.Posts {
			found = append(found, request)
		}
	}
	return found
}

// mayReachProgram reports whether an event may deal with a program. It may be another program, write a file,
// use the program's results, or use a name that the program uses too, such as that of a file or a listener.
func mayReachProgram(e, program *Event) bool {
	if e.Op.Control {
		return false
	}
	if e.Index > program.Index && !program.LeavesProgramRunning() {
		return false
	}
	writesFile := slices.ContainsFunc(e.Op.Args.Fields, func(f *grammar.Field) bool {
		return f.Form.Kind == grammar.Output && e.Step.Args.Get(f.Name) != nil
	})
	sharesName := slices.ContainsFunc(e.Planned.Uses, func(used *plan.Step) bool {
		return used == program.Planned || slices.Contains(program.Planned.Uses, used)
	})
	// A program that still runs may serve any transfer of the case.
	mayBeServed := program.LeavesProgramRunning() && e.Message != nil
	isUsed := slices.Contains(program.Planned.Uses, e.Planned)
	return e.RunsProgram() || writesFile || sharesName || mayBeServed || isUsed
}

// mayPrecede gives the events that may run before an event.
// The check walks one round of a repeat for all, so these include the rest of each repeat around the event.
func (h *History) mayPrecede(e *Event) []*Event {
	end := e.Index
	for _, later := range h.after(e) {
		if later.Op == grammar.Repeat && e.Inside(later.Planned) && HasSeveralRounds(later.Instance) {
			end = later.Index
		}
	}
	return h.Events[:end]
}

// HasSeveralRounds reports whether an instance is a repeat that may run its steps more than once.
func HasSeveralRounds(in *plan.Instance) bool {
	if in.Op != grammar.Repeat {
		return false
	}
	return !in.Known() || in.Args.Interface().(*grammar.RepeatArgs).Times.Value != 1
}

// CallsOwnCode reports whether the step hands buffers to code that the scenario has loaded, as a C call does.
// Nothing says how many bytes that code needs in them. A Python object may have kept the buffers of any earlier call.
func (h *History) CallsOwnCode(e *Event) bool {
	if e.TakesObject() {
		return true
	}
	takesCode := slices.ContainsFunc(e.Handles, func(use yamleval.Use) bool {
		maker := h.Maker(use)
		return maker != nil && !isBuffer(use) && maker.needsTrust()
	})
	return takesCode && slices.ContainsFunc(e.Handles, isBuffer)
}

// TakesObject reports whether the step takes a Python object.
func (e *Event) TakesObject() bool {
	return slices.ContainsFunc(e.Handles, func(use yamleval.Use) bool {
		return use.Object != nil && use.Object.Handle.Kind == ops.ObjectKind
	})
}

func (e *Event) needsTrust() bool {
	return slices.ContainsFunc(e.Op.Args.Fields, func(f *grammar.Field) bool {
		return f.Trust != "" && e.Step.Args.Get(f.Name) != nil
	})
}
