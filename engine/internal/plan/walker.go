// Package plan holds what a case means. Its [Walker] goes through the steps,
// gives names their scopes and blocks their rounds, and leaves each remaining
// step to an [Actor]: the check, which knows some values, or the run, which
// knows all. A [Plan] is the record of one such walk.
package plan

import (
	"cmp"
	"fmt"
	"time"

	"scenariorunner/engine/internal/clock"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/ops"
)

// MaxSteps counts the steps of a case as written, each included file as often as it is included, and each item.
const MaxSteps = 200_000

// Actor is what a walk is for. Only a run gives failures.
type Actor interface {
	// Begin comes before each step.
	Begin(s *scenario.Step) *Failure
	// Decided tells of the step's `if`, if it has one.
	Decided(s *scenario.Step, f *Frame, truth yamleval.Truth)
	// Do carries out a step that has a handler or a coordinator.
	Do(in *Instance) Outcome
	// Conclude applies `error` and `expect` to any step's outcome, and gives what its `as` names.
	Conclude(in *Instance, out Outcome) ([]any, *Failure)
	// Round calls body for one round of a repeat, then releases what that made,
	// unless keep. It reports whether the next round finds less than this one did.
	Round(keep bool, body func(Actor) *Failure) (changed bool, failed *Failure)
	// Items calls item for each of so many, until one fails. It never has two calls in the walker at once.
	Items(count int, how Together, item func(i int, a Actor) *Failure) *Failure
	// Warn tells of a step that probably checks less than its author thinks.
	Warn(at source.Place, message string)
}

// Outcome is how a step ended, before `error` and `expect` have their say.
// Before a run, it has no result if that cannot be known.
type Outcome struct {
	Results []*exprvalue.Object
	Elapsed time.Duration
	Failed  *Failure
	// Suspended says that the run stood still during the step, while the clock of the step's process went on.
	Suspended bool
}

// Walker goes through one case. Its calls must not overlap.
type Walker struct {
	Loader  *scenario.Loader
	Context *yamleval.Context
	// Header holds the names that every file of the case sees.
	Header *yamleval.Scope
	Setup  scenario.Setup
	// Timeout is the limit for steps whose scenario gives none.
	Timeout time.Duration
	// Traces brings every step to the actor with its result, even where nothing else needs that.
	Traces bool
	// Plan, if set, records the walk.
	Plan *Plan
	// Included lists the files that were included, each once.
	Included []*scenario.Scenario

	root *scenario.Scenario
	// named is the size of the results that have names now.
	named int
	// ranItems says of each `each` that was reached whether any item has run, in any round or item around it.
	ranItems map[source.Place]bool
	// ranStep says that the walk has done more than enter blocks and give names.
	ranStep bool
	// unmet holds the failures of the repeats whose `met` has yet to be read, by the [Frame.named] of their names.
	unmet map[*int][]*Failure
}

// Frame is what a step inherits from the steps around it.
type Frame struct {
	Actor Actor
	Scope *yamleval.Scope
	Mode  yamleval.Mode
	// Proc is where the step runs, or "" if that is still unknown.
	Proc string
	// Deadline is that of the blocks around the step, if any has a timeout, on [clock].
	Deadline time.Time
	// Doubtful says that a run may leave the step out.
	Doubtful bool
	// Block is the step that holds this one, or nil.
	Block *Instance
	// Planned is the step in the [Walker.Plan], if there is one.
	Planned *Step
	// Item names the items that lead to the step, outermost first, as in "i=1,j=2".
	Item string

	// prefix holds the names of the blocks around the step, and items the items within the innermost of those.
	prefix, items string
	// named is the part of [Walker.named] that ends with the innermost round or unnamed block.
	named *int
}

// Walk goes through a scenario's steps, and gives what keeps the case from passing, or nil.
func (w *Walker) Walk(s *scenario.Scenario, mode yamleval.Mode, a Actor) *Failure {
	w.root, w.ranItems, w.ranStep = s, nil, false
	f := Frame{Actor: a, Scope: w.Header.Inner(), Mode: mode, Proc: scenario.MainProc, named: new(int)}
	if w.Plan != nil {
		also := w.Context.Refer
		f.Planned, w.Context.Refer = &w.Plan.Step, func(r source.Reference) {
			if w.Plan.refer(r); also != nil {
				also(r)
			}
		}
	}
	failed := w.sequence(s.Steps, &f)
	if failed != nil {
		return failed
	}
	if f.running() && !w.ranStep {
		return &Failure{Error: *ops.Lackingf("no step ran"), Place: s.Root.Key("steps").Place}
	}
	w.warnOfIdleSteps(a)
	return w.endNames(&f, CaseEnd)
}

func (f *Frame) running() bool { return f.Mode == yamleval.Running }

// Within gives the deadline of a step that may take so long, or any time for 0, inside the frame.
func (f *Frame) Within(limit time.Duration) time.Time {
	if own := clock.Now().Add(limit); limit > 0 && (f.Deadline.IsZero() || own.Before(f.Deadline)) {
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

func (w *Walker) reader(f *Frame) *yamleval.Reader {
	r := &yamleval.Reader{Context: w.Context, Scope: f.Scope, Mode: f.Mode}
	if f.Planned != nil {
		r.Link = w.Plan.linker(f.Planned)
	}
	return r
}

// scenarioError ends a run at its first diagnostic. The check goes on, to find them all.
func (w *Walker) scenarioError(f *Frame) *Failure {
	if !f.running() {
		return nil
	}
	return Mistake(w.Context.Diagnostics)
}

func (w *Walker) sequence(steps []*scenario.Step, around *Frame) *Failure {
	f := around
	for _, s := range steps {
		if around.Planned != nil {
			f = new(*around)
			f.Planned = w.Plan.enter(around.Planned, s)
		}
		failed := f.Actor.Begin(s)
		if failed == nil && w.Context.Diagnostics.Full() {
			return w.scenarioError(f)
		} else if failed == nil {
			failed = w.step(s, f)
		}
		if failed != nil {
			failed.Op, failed.Place, failed.Planned = cmp.Or(failed.Op, s.Op.Name), cmp.Or(failed.Place, s.Place()), cmp.Or(failed.Planned, f.Planned)
			return failed
		}
	}
	return nil
}

func (w *Walker) step(s *scenario.Step, f *Frame) *Failure {
	if s.Op != nil && s.IsBareAssert() && !w.Traces && w.Plan == nil {
		return w.assert(w.reader(f), s, f)
	}
	// Whatever a step without an op was meant to name, its uses are no further errors.
	results, truth, failed := []any{exprvalue.Unknown{}}, yamleval.True, (*Failure)(nil)
	switch {
	case s.Op == nil || s.Each != nil && len(s.Each.Keys) == 0:
		f.Scope.Open = f.Scope.Open || s.Node.Kind == yamltree.Broken
	case s.Each != nil:
		results, truth, failed = w.each(s, f)
	default:
		results, truth, failed = w.once(s, *f)
	}
	if failed != nil || len(results) == 0 {
		return failed
	}
	for i, name := range s.Node.Get("as").Each() {
		w.define(s, f, name, &yamleval.Binding{Value: results[min(i, len(results)-1)], Result: true}, truth)
	}
	return w.scenarioError(f)
}

// once gives what the step's `as` names, and whether its `if` lets it run.
func (w *Walker) once(s *scenario.Step, f Frame) ([]any, yamleval.Truth, *Failure) {
	r := w.reader(&f)
	truth := yamleval.True
	if condition := s.Node.Get("if"); condition != nil {
		truth = r.Condition(condition)
		f.Actor.Decided(s, new(f), truth)
	}
	switch {
	case truth != yamleval.True && f.running():
		return nil, truth, w.scenarioError(&f)
	case truth == yamleval.False:
		f.Mode, r.Mode = yamleval.Skimming, yamleval.Skimming
	case truth == yamleval.Undecided:
		f.Doubtful = true
	}
	in := w.bind(s, r, f, truth)
	if failed := w.scenarioError(&f); failed != nil {
		return nil, truth, failed
	}
	start := time.Now()
	var out Outcome
	if own := language[s.Op]; own != nil {
		in.CheckNameCount(1)
		out = own(w, in)
	} else {
		w.ranStep = true
		out = f.Actor.Do(in)
	}
	out.Elapsed = cmp.Or(out.Elapsed, time.Since(start))
	results, failed := f.Actor.Conclude(in, out)
	if failed == nil && f.running() && s.Node.Get("as") != nil {
		failed = w.hold(out.Results, &f)
	}
	if failed != nil && failed.Op == "" {
		failed.Op, failed.Label = s.Op.Name, in.Label
		if failed.Place.File == nil {
			failed.Place = s.PlaceIn(failed.Argument, failed.Line)
		}
	}
	in.Elapsed = out.Elapsed
	w.Plan.conclude(in, results, failed)
	return results, truth, failed
}

// define gives a name to what a step made. Steps of which an `if` runs only one may share a name.
func (w *Walker) define(s *scenario.Step, f *Frame, name *yamltree.Node, b *yamleval.Binding, truth yamleval.Truth) {
	f.Planned.noteDefinition(name.Text)
	r, rival := w.reader(f), f.Scope.Find(name.Text)
	b.Yields, b.Steps = truth != yamleval.True, f.Planned.ids()
	b.Varies = f.Mode == yamleval.Checking && s.ResultVaries()
	if truth == yamleval.False {
		if s.Each == nil {
			b.Unusable = fmt.Sprintf("the step at line %d does not run in this case, as its `if` is false", s.Place().Line)
		}
		if r.CheckName(name) && rival == nil {
			f.Scope.Set(name.Text, b)
		}
		return
	}
	if rival != nil && (rival.Yields || b.Yields) && rival.Unusable == "" && !rival.Joined && !f.running() {
		b.Value, b.Steps = exprvalue.Unknown{}, append(b.Steps, rival.Steps...)
	}
	r.Define(name, b)
}
