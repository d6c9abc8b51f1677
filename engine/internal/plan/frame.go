package plan

import (
	"time"

	"scenariorunner/engine/internal/clock"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/ops"
)

// Frame holds all that a step inherits from the steps around it.
type Frame struct {
	Actor Actor
	Scope *yamleval.Scope
	Mode  yamleval.Mode
	// Proc is where the step runs, or "" if that is still unknown.
	Proc string
	// Deadline is the earliest deadline of the blocks around the step, on [clock]. It is zero if none has a timeout.
	Deadline time.Time
	// Doubtful says that a run may leave the step out.
	Doubtful bool
	// Block is the step that holds this step, or nil.
	Block *Instance
	// Planned is the step in the [Walker.Plan], if the walk is recorded.
	Planned *Step
	// Item names the items that lead to the step, outermost first, as in "i=1,j=2".
	Item string
	// Round counts the rounds of the innermost repeat from 1. It is 0 outside a repeat, and before a run.
	Round int

	// namePrefix holds the names of the blocks around the step, as in "link.setup.".
	namePrefix string
	// itemInBlock is the part of Item that lies within the innermost named block.
	itemInBlock string
	// group is the innermost round or unnamed block, with which the step's names end.
	group *nameGroup
}

func (f *Frame) running() bool { return f.Mode == yamleval.Running }

// Within gives the deadline of a step in the frame that has this time limit. A limit of 0 is no limit.
func (f *Frame) Within(limit time.Duration) time.Time {
	if limit <= 0 {
		return f.Deadline
	}
	own := clock.Now().Add(limit)
	if f.Deadline.IsZero() || own.Before(f.Deadline) {
		return own
	}
	return f.Deadline
}

// Overdue gives a failure if the frame's deadline has passed.
func (f *Frame) Overdue() *Failure {
	if f.Deadline.IsZero() || clock.Now().Before(f.Deadline) {
		return nil
	}
	return Failf(ops.Timeout, "the time that timeout gives is up")
}

// bodyFrame gives the frame of a block's steps. The caller gives them their scope.
func (in *Instance) bodyFrame() *Frame {
	f := in.Frame
	f.Block = in
	// A block with `error` may end at any of its steps, and the case go on.
	if in.HasErrorKey() {
		f.Doubtful = true
	}
	if f.running() {
		f.Deadline = f.Within(in.Timeout)
	}
	// The `as` of a repeat names the repeat's own result, and not the names of its steps.
	if in.Node.Get("as") != nil && in.RepeatArgs() == nil {
		f.namePrefix = in.FullName() + "."
		f.itemInBlock = ""
	}
	return &f
}
