package plan

import (
	"fmt"
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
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
	// Seen holds the values that an assertion or an `expect` did not accept.
	Seen []any
	// Others holds the case's further failures, which are no mere results of this one.
	Others []*Failure
}

// All gives the failure and its others.
func (f *Failure) All() []*Failure { return append([]*Failure{f}, f.Others...) }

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

// The phases. At an end, the failure's step is the one that made what then failed.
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
func Failed(err error, proc string) *Failure { return &Failure{Error: *ops.Classify(err), Proc: proc} }

// Mistake gives the first error that a run has found in its scenario, or nil.
func Mistake(found *source.Diagnostics) *Failure {
	if found.Added() == 0 {
		return nil
	}
	first := found.List()[0]
	return &Failure{Error: *ops.Mistakef("", "%s", first.Message), Place: first.Place, Worded: true}
}

// untrue gives the failure of an assertion. Its title names the fields that the condition reads.
func untrue(r *yamleval.Reader, condition *yamltree.Node, explanation string) *Failure {
	failed := &Failure{Error: ops.Error{Code: ops.Mismatch, Message: explanation, Title: "an assertion is false"}, Place: condition.Place}
	var fields []string
	for _, path := range r.Paths(condition) {
		if v, err := path.Resolve(r.Scope); err == nil {
			failed.Seen = append(failed.Seen, v)
		}
		if len(path) > 1 {
			fields = append(fields, path[len(path)-1].Name)
		}
	}
	if slices.Sort(fields); fields != nil {
		failed.Title += ", of " + strings.Join(slices.Compact(fields), " and ")
	}
	return failed
}

// inside adds a line of context.
func (f *Failure) inside(format string, args ...any) *Failure {
	f.Context = append(f.Context, fmt.Sprintf(format, args...))
	return f
}
