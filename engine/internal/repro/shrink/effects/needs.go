package effects

import (
	"slices"

	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/schema/grammar"
)

// This file says what a step needs of the other steps in order to pass, apart from the names that it uses.
// The answers come from declarations alone, so they hold for steps that have never run.

// Completion lists the events without which an event would hang, or leave something unfinished.
// The other end of its message is not among them: see [Event.Answers].
func (h *History) Completion(e *Event) []*Event {
	var needs []*Event
	if e.Posts {
		needs = append(needs, h.Waits(e)...)
	}
	if e.unanswered() {
		needs = append(needs, h.enders(e)...)
	}
	if e.Releases() || e.endsProcess() {
		needs = append(needs, h.quieters(e)...)
	}
	if e.stops() {
		needs = append(needs, h.nextSignal(e)...)
	}
	if e.Message != nil || e.Posts {
		needs = append(needs, h.progressFor(e)...)
	}
	if e.Body != nil && (e.Codes != nil || e.CodesUnknown || e.Polls()) {
		// The block ends as expected only because of its steps.
		needs = append(needs, Where(h.before(e), func(inner *Event) bool { return inner.Inside(e.Planned) })...)
	}
	return needs
}

// Waits lists the events that see the end of the request which an event posted, or that cancel it.
// A step that only looks at the request counts if something depends on its answer.
func (h *History) Waits(request *Event) []*Event {
	return Where(h.after(request), func(later *Event) bool {
		return slices.ContainsFunc(later.Handles, func(use yamleval.Use) bool {
			if use.Object == nil {
				return slices.Contains(later.Planned.Uses, request.Planned)
			}
			answerCounts := later.Node.Get("as") != nil || later.Node.Get("expect") != nil
			return h.Maker(use) == request && (Changes(use) || answerCounts)
		})
	})
}

// unanswered reports whether the event sends or posts a message whose other end never comes, and is not canceled.
func (e *Event) unanswered() bool {
	return (e.Sends() || e.Receives() && e.Posts) && e.Answers() == nil && !e.canceled
}

// enders lists the later events that may end an unanswered message: a close, a kill, or a wait that allows an error.
func (h *History) enders(message *Event) []*Event {
	closes := func(use yamleval.Use) bool { return isReleased(use) && !isBuffer(use) }
	return Where(h.after(message), func(later *Event) bool {
		excuses := h.settles(later) && later.Codes != nil
		return later.endsProcess() || excuses || slices.ContainsFunc(later.Handles, closes)
	})
}

// settles reports whether an event only lets the traffic of a connection or its end go on, as a flush does.
func (h *History) settles(e *Event) bool {
	if len(e.Handles) != 1 || e.Message != nil || e.Makes || e.Releases() || !Changes(e.Handles[0]) {
		return false
	}
	maker := h.Maker(e.Handles[0])
	return maker != nil && maker.networked && !maker.Posts
}

// quieters lists the earlier events that may have made it safe to release a handle or to end a process:
// the flushes, and the releases of whatever used the handle.
func (h *History) quieters(e *Event) []*Event {
	return Where(h.before(e), func(earlier *Event) bool {
		releasesUser := slices.ContainsFunc(e.Handles, func(use yamleval.Use) bool {
			return h.Takes(earlier, h.Maker(use), isReleased)
		})
		return releasesUser || h.settles(earlier)
	})
}

// stops reports whether the step freezes a process, or may do so.
func (e *Event) stops() bool {
	if !e.Signals() {
		return false
	}
	return !e.Known() || slices.ContainsFunc(e.Op.Args.Fields, func(field *grammar.Field) bool {
		return field.In(e.Args.Elem()).Interface() == any(grammar.SignalStop)
	})
}

// nextSignal gives the event that continues or kills a stopped process, if there is one.
func (h *History) nextSignal(stop *Event) []*Event {
	for _, later := range h.after(stop) {
		sameProcess := later.Proc == stop.Proc || later.Proc == "" || stop.Proc == ""
		if later.Signals() && sameProcess && (!later.stops() || !later.Known()) {
			return []*Event{later}
		}
	}
	return nil
}

// progressFor lists the events that carry a transfer to its end in a process whose handle works only while
// it is polled. They are that process's first flushes after its own part in the transfer, one for each handle.
func (h *History) progressFor(transfer *Event) []*Event {
	var needs []*Event
	for _, polled := range h.polled {
		if !h.Takes(transfer, polled, anyUse) {
			continue
		}
		last := transfer
		for _, part := range slices.Concat(transfer.Partners, h.Waits(transfer)) {
			if part.Index > last.Index && (part.Proc == polled.Proc || part.Message != nil) {
				last = part
			}
		}
		settled := map[identity]bool{}
		for _, later := range h.after(last) {
			if later.Proc != polled.Proc || !h.settles(later) {
				continue
			}
			if handle := identify(later.Handles[0].Object); !settled[handle] {
				settled[handle] = true
				needs = append(needs, later)
			}
		}
	}
	return needs
}

func anyUse(yamleval.Use) bool { return true }

// Basis lists the events on whose data and state the outcome of some events may rest.
// It is empty for events that pass whatever their handles hold, as a send does.
func (h *History) Basis(events []*Event) []*Event {
	trace := &basisTrace{History: h, added: map[*Event]bool{}}
	for _, e := range events {
		if h.judged(e) {
			trace.addCircumstances(e, h.before(e))
		}
		if h.judged(e) || h.readsData(e) {
			trace.addSources(e)
			trace.addSignals(e)
		}
		for _, source := range h.resultsRead(e) {
			trace.addCircumstances(source, h.before(source))
			trace.add(source)
		}
	}
	return Where(h.Events, func(e *Event) bool { return trace.added[e] })
}

// judged reports whether the step checks its result, or expects an error that its own message does not explain.
func (h *History) judged(e *Event) bool {
	return e.Node.Get("expect") != nil || e.expectsError() && !h.errorExplained(e)
}

// errorExplained reports whether the step is, or waits for, a receive that is canceled or too small.
func (h *History) errorExplained(e *Event) bool {
	receive := e
	if e.Message == nil && len(e.Handles) == 1 {
		receive = h.Maker(e.Handles[0])
	}
	return receive != nil && receive.Receives() && (receive.canceled || receive.HasFit(TooLong))
}

// readsData reports whether a step may act on the contents of its handles, as a compare or a user's function does.
// A transfer only moves the contents, and a view or a release does not look at them.
func (h *History) readsData(e *Event) bool {
	if h.communicates(e) || e.Releases() {
		return false
	}
	return slices.ContainsFunc(e.Handles, func(use yamleval.Use) bool {
		is := use.Field.Is
		onlyShares := is("shared") && !is("written")
		return !is("parent") && !onlyShares && !is("overwritten")
	})
}

// resultsRead lists the earlier events whose results a step reads for their values, and not as handles.
func (h *History) resultsRead(e *Event) []*Event {
	return Where(h.before(e), func(earlier *Event) bool {
		isValue := !earlier.Makes || e.Op == grammar.Assert
		return isValue && earlier.Body == nil && slices.Contains(e.Planned.Uses, earlier.Planned)
	})
}

// basisTrace collects the events of a [History.Basis].
type basisTrace struct {
	*History
	added map[*Event]bool
}

// add adds an event, which may be nil, with the sources of its data.
func (t *basisTrace) add(e *Event) {
	if e != nil && !t.added[e] {
		t.added[e] = true
		t.addSources(e)
	}
}

// addSources adds the events that made and wrote an event's handles, and the other end of its message.
func (t *basisTrace) addSources(e *Event) {
	for _, partner := range e.Answers() {
		t.add(partner)
	}
	for _, use := range e.Handles {
		t.add(t.Maker(use))
		if isChannel(use) {
			continue
		}
		for _, write := range t.Writes(e, use, e.Index) {
			t.add(write.Event)
		}
	}
}

// addSignals adds the earlier messages that may have said that a peer has finished with an event's handles.
func (t *basisTrace) addSignals(e *Event) {
	for _, use := range e.Handles {
		for _, earlier := range t.before(e) {
			if !isChannel(use) && t.Takes(earlier, t.Maker(use), isChannel) {
				t.add(earlier)
			}
		}
	}
}

// addCircumstances adds the earlier events that may explain why an event ends as it does.
func (t *basisTrace) addCircumstances(e *Event, earlierEvents []*Event) {
	if e.Op == grammar.Let {
		return
	}
	for _, earlier := range earlierEvents {
		related := slices.ContainsFunc(e.Handles, func(use yamleval.Use) bool {
			return t.Takes(earlier, t.Maker(use), anyUse)
		})
		// An error of a step without handles, such as a lack of memory, may come from anything in its process.
		if e.Handles == nil && e.expectsError() {
			related = earlier.Proc == e.Proc && earlier.Op != grammar.Assert
		}
		if related || earlier.Signals() || earlier.SignalsProgram() || earlier.Undeclared() || earlier.PassesTime() {
			t.add(earlier)
		}
	}
}

// ReliesOnSetup reports whether a step may end otherwise under other variables, processes or `setup` arguments.
func (h *History) ReliesOnSetup(e *Event) bool {
	allowsError := e.Codes != nil || e.CodesUnknown
	// Whether a send waits for its receive is the library's choice.
	awaited := slices.ContainsFunc(e.Answers(), func(receive *Event) bool { return receive.Index < e.Index })
	mayBlock := e.Sends() && !e.Posts && !awaited
	// A library may offer a special way to close only in a certain setup.
	closesSpecially := e.Releases() && len(e.Step.Args.Keys) > 1
	checksValues := e.Op == grammar.Assert || e.Node.Get("expect") != nil
	return allowsError && !h.errorExplained(e) || checksValues || mayBlock || closesSpecially
}

// EndsUnanswered reports whether an event posts a send that nothing receives or ends.
// The case then passes only if the library's setup lets the send end by itself.
func (h *History) EndsUnanswered(e *Event) bool {
	return e.Sends() && e.Posts && e.unanswered() && h.enders(e) == nil
}
