package plan

import (
	"fmt"

	"scenariorunner/engine/internal/source"
	"scenariorunner/ops"
)

// Failure is what ends a case early. One that is Lacking skips it.
type Failure struct {
	ops.Error
	Place source.Place
	Phase Phase
	// Op is empty until the step that failed has added its op and its label.
	Op, Label, Proc string
	// Planned is that step, if the walk was recorded.
	Planned *Step
	// Worded says that the message names its op already, where that helps.
	Worded bool
	// Context names the rounds and blocks around the step, innermost first.
	Context []string
}

// Phase is when a failure showed.
type Phase uint8

// The phases. At an end, the failure's step is the one that made what then failed.
const (
	InStep Phase = iota
	RoundEnd
	CaseEnd
)

// Failf makes a failure of the running step.
func Failf(code ops.Code, format string, args ...any) *Failure {
	return &Failure{Error: *ops.Errorf(code, format, args...)}
}

// Failed gives a handler's error as a failure in a process.
func Failed(err error, proc string) *Failure { return &Failure{Error: *ops.Classify(err), Proc: proc} }

// Mistake gives the first error that a run has found in its scenario, or nil.
func Mistake(found *source.Faults) *Failure {
	if found.Added() == 0 {
		return nil
	}
	first := found.List()[0]
	return &Failure{Error: *ops.Mistakef("", "%s", first.Message), Place: first.Place, Worded: true}
}

// inside adds a line of context.
func (f *Failure) inside(format string, args ...any) *Failure {
	f.Context = append(f.Context, fmt.Sprintf(format, args...))
	return f
}
