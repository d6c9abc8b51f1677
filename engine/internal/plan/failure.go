package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/ops"
)

// Failure is a step that went wrong, which ends its case early. A failure that is Lacking skips the case.
type Failure struct {
	ops.Error
	Place source.Place
	Phase Phase
	// Op and Label are empty until the step that failed has added them.
	Op, Label string
	Proc      string
	// Planned is the step that failed, if the walk was recorded.
	Planned *Step
	// MakerStart is set for the failure of a resource. It tells which round or item of the step made the resource,
	// by its start, counted from the start of the case.
	MakerStart time.Duration
	// Worded says that the message names its op already, where that helps.
	Worded bool
	// Context names the rounds and blocks around the step, innermost first.
	Context []string
	// Seen holds the values that an assertion or an `expect` did not accept.
	Seen []any
	// Others holds the case's further failures, which do not merely follow from this failure.
	Others []*Failure
}

// All gives the failure and its others.
func (f *Failure) All() []*Failure {
	return append([]*Failure{f}, f.Others...)
}

// FirstOf makes one failure of several, or gives nil for none.
func FirstOf(failures []*Failure) *Failure {
	if len(failures) == 0 {
		return nil
	}
	first := *failures[0]
	first.Others = failures[1:]
	return &first
}

// Phase is when a failure showed.
type Phase string

// The phases. At the end of a round or a case, the failure's step is the step that made the failing resource.
const (
	InStep   Phase = ""
	RoundEnd Phase = "round_end"
	CaseEnd  Phase = "case_end"
)

// Failf makes a failure of the running step.
func Failf(code ops.Code, format string, args ...any) *Failure {
	return &Failure{Error: *ops.Errorf(code, format, args...)}
}

// Failed gives a handler's error as a failure in a process.
func Failed(err error, proc string) *Failure {
	return &Failure{Error: *ops.Classify(err), Proc: proc}
}

// Mistake gives the first diagnostic that a run has found in its scenario as a failure, or nil.
func Mistake(found *source.Diagnostics) *Failure {
	if found.Added() == 0 {
		return nil
	}
	first := found.List()[0]
	return &Failure{Error: *ops.Mistakef("", "%s", first.Message), Place: first.Place, Worded: true}
}

// falseAssertion gives the failure of an assertion. Its title names the fields that the condition reads.
func falseAssertion(r *yamleval.Reader, condition *yamltree.Node, explanation string) *Failure {
	failed := &Failure{
		Error: ops.Error{Code: ops.Mismatch, Message: explanation, Title: "an assertion is false"},
		Place: condition.Place,
	}
	var fields []string
	for _, path := range r.Paths(condition) {
		if value, err := path.Resolve(r.Scope); err == nil {
			failed.Seen = append(failed.Seen, value)
		}
		if len(path) > 1 {
			fields = append(fields, path[len(path)-1].Name)
		}
	}
	if fields != nil {
		slices.Sort(fields)
		failed.Title += ", of " + strings.Join(slices.Compact(fields), " and ")
	}
	return failed
}

// claimFor makes the failure that of an instance, unless a step within the instance has claimed it.
func (f *Failure) claimFor(in *Instance) {
	if f.Op != "" {
		return
	}
	f.Op = in.Op.Name
	f.Label = in.Label
	if f.Place.File == nil {
		f.Place = in.PlaceIn(f.Argument, f.Line)
	}
}

// orAt gives the failure the op and the place of a step, as far as it has none yet.
func (f *Failure) orAt(written *scenario.Step, planned *Step) *Failure {
	f.Op = cmp.Or(f.Op, written.Op.Name)
	f.Place = cmp.Or(f.Place, written.Place())
	f.Planned = cmp.Or(f.Planned, planned)
	return f
}

// inside adds a line of context.
func (f *Failure) inside(format string, args ...any) *Failure {
	f.Context = append(f.Context, fmt.Sprintf(format, args...))
	return f
}
