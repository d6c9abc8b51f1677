package shrink

import (
	"slices"

	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/repro/shrink/effects"
	"scenariorunner/ops"
)

// Only its author knows how many bytes a function or a kernel reads and writes. That a call has passed says little:
// a stray read leaves no trace, and a stray write fails the case only at its end, after the failure being shrunk.
// So the sizes around such a call are lowered only if the call learns of the smaller size.

// numbersOfOwnCode gives the scalars that the calls of own code may count on without reading them.
func (out *outcome) numbersOfOwnCode() map[*yamltree.Node]bool {
	fixed := map[*yamltree.Node]bool{}
	for _, call := range effects.Where(out.forecast.Events, out.forecast.CallsOwnCode) {
		told := out.scalarsToldTo(call)
		for scalar := range out.scalarsBehind(out.stepsSizedFor(call)...) {
			if !told[scalar] {
				fixed[scalar] = true
			}
		}
	}
	return fixed
}

// stepsSizedFor lists the events whose sizes may have to agree with what a call does.
func (out *outcome) stepsSizedFor(call *effects.Event) []*effects.Event {
	id := out.id(call.Planned)
	// Python checks its indices, so a call that passes has had room enough.
	hadRoom := call.TakesObject() && out.passed[id]
	var sized []*effects.Event
	if !hadRoom {
		sized = append(sized, call)
	}
	if !out.failedWith(ops.Mismatch) || !out.causes.include(id) {
		return sized
	}

	// The other side of the comparison mirrors what the code does. Python sees how long its arrays are,
	// but not which of their bytes the views of the other side cover.
	causes := effects.Where(out.history.Events, out.causes.includeEvent)
	if hadRoom {
		return effects.Where(causes, (*effects.Event).MakesView)
	}
	return append(sized, causes...)
}

// scalarsToldTo gives the scalars whose change a call learns of: the vars and lets that it reads,
// and the length of a buffer whose size it is given, together with the equal lengths of other buffers.
func (out *outcome) scalarsToldTo(call *effects.Event) map[*yamltree.Node]bool {
	told := map[*yamltree.Node]bool{}
	for _, named := range namedValues(call.Reader, call.Step.Args) {
		out.addScalars(told, call.Reader, named)
	}
	id := out.id(call.Planned)
	if !out.passed[id] {
		return told
	}
	ran := out.eventsByStep(out.history)[id][0]
	for _, name := range measuredBuffers(ran) {
		for _, maker := range out.history.BuffersAsLongAs(ran, name) {
			out.addScalars(told, maker.Reader, maker.Step.Args)
		}
	}
	return told
}

// measuredBuffers lists the names of the buffers whose size a call passes to its code, as in {int64: $(x.count)}.
func measuredBuffers(call *effects.Event) []string {
	var names []string
	for _, value := range valuesOf(call.Step.Args) {
		if value.Kind != yamltree.List {
			continue // The code sees only the list of its arguments, and not a bench's `bytes`.
		}
		for _, path := range reads(call.Reader, value) {
			if len(path) > 1 && slices.Contains([]string{"size", "count", "shape"}, path[1].Name) {
				names = append(names, path[0].Name)
			}
		}
	}
	return names
}

// blamesCompiledCode reports whether a call of a C function or of a kernel is a cause of the failure.
func (out *outcome) blamesCompiledCode() bool {
	return slices.ContainsFunc(out.history.Events, func(e *effects.Event) bool {
		return out.causes.includeEvent(e) && out.history.CallsOwnCode(e) && !e.TakesObject()
	})
}
