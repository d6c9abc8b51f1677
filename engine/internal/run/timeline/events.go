package timeline

import (
	"cmp"
	"math"
	"slices"
	"time"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/results"
)

// openKey names a request by its handle. Handles count from 1, so the handle 0 stands for the process's freeze.
type openKey struct {
	process string
	handle  uint64
}

// Started records that a process has become ready. asked is when the case began to start it.
func (t *Timeline) Started(process string, asked time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.keep(t.untilNow(t.newEvent(results.ProcessStart, process, nil, asked)))
}

// Posted records that a step has posted a request.
func (t *Timeline) Posted(process string, handle uint64, by *scenario.Step) {
	t.begin(openKey{process, handle}, results.Request, by)
}

// Closed records that a request is no longer open.
func (t *Timeline) Closed(process string, handle uint64) { t.end(openKey{process, handle}) }

// Frozen records that a step has stopped a process.
func (t *Timeline) Frozen(process string, by *scenario.Step) {
	t.begin(openKey{process: process}, results.Freeze, by)
}

// Resumed records that a process goes on, if it was stopped.
func (t *Timeline) Resumed(process string) { t.end(openKey{process: process}) }

// Died records the end of a process, and so of its requests and its freeze. by is nil unless a step asked for it.
func (t *Timeline) Died(process string, kind results.EventKind, by *scenario.Step) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cutOff(func(owner string) bool { return owner == process })
	t.keep(t.newEvent(kind, process, by, time.Now()))
}

func (t *Timeline) begin(key openKey, kind results.EventKind, by *scenario.Step) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open == nil {
		t.open = map[openKey]results.Event{}
	}
	if _, begun := t.open[key]; !begun {
		t.open[key] = t.newEvent(kind, key.process, by, time.Now())
	}
}

func (t *Timeline) end(key openKey) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if event, begun := t.open[key]; begun {
		delete(t.open, key)
		t.keep(t.untilNow(event))
	}
}

// cutOff ends the open requests and freezes of the chosen processes, and marks them as left open.
// The caller holds mu.
func (t *Timeline) cutOff(isChosen func(process string) bool) {
	var left []results.Event
	for key, event := range t.open {
		if isChosen(key.process) {
			delete(t.open, key)
			event.Open = true
			left = append(left, t.untilNow(event))
		}
	}
	slices.SortFunc(left, compareEvents)
	for _, event := range left {
		t.keep(event)
	}
}

func compareEvents(a, b results.Event) int { return cmp.Compare(a.StartUS, b.StartUS) }

// newEvent gives an event of no length. by may be nil.
func (t *Timeline) newEvent(kind results.EventKind, process string, by *scenario.Step, at time.Time) results.Event {
	event := results.Event{Kind: kind, Process: process, StartUS: microseconds(at.Sub(t.started))}
	if by != nil {
		event.File, event.Line = t.placeOf(by)
		event.Op = by.Op.Name
	}
	return event
}

// untilNow gives an event that has lasted until now.
func (t *Timeline) untilNow(event results.Event) results.Event {
	elapsed := microseconds(time.Since(t.started)) - event.StartUS
	// The subtraction leaves digits below a nanosecond.
	event.ElapsedUS = math.Round(elapsed*1000) / 1000
	return event
}

// keep adds an event that has ended. The caller holds mu.
func (t *Timeline) keep(event results.Event) {
	if event.Kind == results.Request {
		t.requests.add(event)
	} else {
		t.processEvents.add(event)
	}
	if t.trace != nil {
		t.trace.Event(event)
	}
}
