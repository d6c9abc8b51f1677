package shrink

import (
	"slices"

	"scenariorunner/engine/internal/eval"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
	"scenariorunner/schema/form"
)

// causes is what a failure must keep, or else it would come without the bug too: data differs if it was never sent.
type causes struct {
	// causing holds an instance of each step that stays with its arguments, by the step's id.
	causing map[stepID]*plan.Instance
	// crashed says that no scenario may fail so. Then nothing but the failing step has to stay.
	crashed bool
	// data says that the bytes in buffers matter, and setup that so do processes and every argument.
	data, setup bool
	// awaits says that the failing step is one end of a message.
	awaits bool
	kept   map[*plan.Event]bool
}

func causesOf(out *outcome) causes {
	f, events := out.failure, out.history.Events[:out.end]
	c := causes{causing: map[stepID]*plan.Instance{}, kept: map[*plan.Event]bool{}, crashed: f.Code == ops.Crash, data: f.Code == ops.Mismatch}
	var keep func(e *plan.Event)
	keepLast := func(before int, wanted func(*plan.Event) bool) {
		for _, e := range slices.Backward(out.history.Events[:before]) {
			if wanted(e) {
				keep(e)
				return
			}
		}
	}
	keep = func(e *plan.Event) {
		if c.kept[e] {
			return
		} else if c.kept[e], c.causing[out.id(e.Planned)] = true, e.Instance; c.crashed {
			return
		}
		for _, partner := range e.Partners {
			keep(partner)
		}
		for _, used := range e.Planned.Uses {
			keepLast(e.Index, func(maker *plan.Event) bool { return maker.Planned == used })
		}
		for _, taken := range e.Handles {
			keepLast(e.Index, func(other *plan.Event) bool {
				return slices.ContainsFunc(other.Handles, func(use eval.Use) bool {
					return use.Object.Handle == taken.Object.Handle && (c.setup && e.Failed == f || c.data && plan.Changes(use) && !taken.Field.Is("overwritten"))
				})
			})
		}
	}
	keepLast(len(events), func(e *plan.Event) bool {
		c.setup, c.awaits = !e.Allows(ops.OK) && !c.crashed, e.Message != nil
		return e.Planned == f.Planned
	})
	for _, e := range events {
		if e.Undeclared() && !c.crashed || e.Op.Ends != nil && c.setup || e.Inside(f.Planned) && e.Op != form.Assert {
			keep(e)
		}
	}
	return c
}
