package export

import (
	"slices"

	"scenariorunner/engine/internal/lifetime"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
)

// endStatement is a statement that an op has given to [ops.CWriter.AtEnd].
type endStatement struct {
	phase  ops.CPhase
	thread *thread
	text   string
}

// endRound writes the end of a round that has made these handles.
func (d *draft) endRound(handles []*handle) {
	start := len(d.lines)
	d.emitPhases(handles)
	for _, h := range handles {
		h.roundOver = true
	}
	d.addHeading(start, "// The round ends.")
}

// endCase writes the end of the case.
func (d *draft) endCase() {
	start := len(d.lines)
	d.emitPhases(d.handles)
	d.emitSweeps()
	d.addHeading(start, "// The case ends.")
}

// addHeading puts a comment above the lines from start on, if there are any.
func (d *draft) addHeading(start int, comment string) {
	if len(d.lines) > start {
		d.lines = slices.Insert(d.lines, start, "", comment)
	}
}

// emitPhases ends handles: phase by phase, and within a phase newest first.
// The handles of an inner round have been ended already.
func (d *draft) emitPhases(handles []*handle) {
	for phase := ops.CDrain; phase <= ops.CFree; phase++ {
		for _, h := range slices.Backward(handles) {
			if !h.roundOver {
				d.emitAtEnd(h, phase, h.maker)
			}
		}
	}
}

// emitSweeps writes the statements for resources that may have outlived their round. Each is written once.
func (d *draft) emitSweeps() {
	written := map[endStatement]bool{}
	for _, h := range slices.Backward(d.handles) {
		if !h.roundOver {
			continue
		}
		for _, statement := range h.dueAtEnd(ops.CSweep) {
			if !written[statement] {
				written[statement] = true
				d.emitEndStatement(statement, h.maker)
			}
		}
	}
}

// drain waits for the transfers to a handle and to its parts, before a step releases that handle.
func (d *draft) drain(outer *handle, releaser *plan.Instance) {
	for life := range outer.life.All() {
		if ending := life.Holder.(*handle); !ending.roundOver {
			d.emitAtEnd(ending, ops.CDrain, releaser)
		}
	}
}

// closeParts closes the handles that lie within a handle, before a step releases that.
func (d *draft) closeParts(outer *handle, releaser *plan.Instance) {
	for life := range outer.life.All() {
		if inner := life.Holder.(*handle); inner != outer && !inner.roundOver {
			d.emitAtEnd(inner, ops.CClose, releaser)
		}
	}
}

// emitAtEnd writes a handle's statements of one phase. If they fail, the given step is to blame.
func (d *draft) emitAtEnd(h *handle, phase ops.CPhase, blamed *plan.Instance) {
	for _, statement := range h.dueAtEnd(phase) {
		d.emitEndStatement(statement, blamed)
	}
}

func (d *draft) emitEndStatement(statement endStatement, blamed *plan.Instance) {
	d.emit(part{step: blamed, thread: statement.thread, statements: []string{statement.text}, tidies: true})
}

// dueAtEnd gives the handle's statements of one phase that still have to run.
func (h *handle) dueAtEnd(phase ops.CPhase) []endStatement {
	// A released handle may still have an error that no step has seen.
	releasedByStep := h.life.Cause() == lifetime.Released || h.life.Cause() == lifetime.Forced
	if h.thread.process.life.Ended() || releasedByStep && phase != ops.CSettle {
		return nil
	}
	var due []endStatement
	for _, statement := range h.atEnd {
		if statement.phase == phase && !statement.thread.process.life.Ended() {
			due = append(due, statement)
		}
	}
	return due
}
