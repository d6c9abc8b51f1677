package plan

import (
	"time"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/ops"
)

// MaxSteps is the limit on the steps of a case as they are written.
// An included file counts as often as it is included, and each item counts.
const MaxSteps = 200_000

// Walker goes through the steps of one case, and hands each op to an [Actor], which checks, runs or exports it.
// Its calls must not overlap.
type Walker struct {
	Loader  *scenario.Loader
	Context *yamleval.Context
	// Header holds the names that every file of the case sees.
	Header *yamleval.Scope
	Setup  scenario.Setup
	// Timeout is the limit for steps whose scenario gives none.
	Timeout time.Duration
	// KeepsAllResults gives every step a result, even where only the actor looks at it.
	KeepsAllResults bool
	// Plan, if set, records the walk.
	Plan *Plan
	// Included lists the files that were included, each once.
	Included []*scenario.Scenario

	root *scenario.Scenario
	// namedValues counts the values in the results that have names now.
	namedValues int
	// ranItems says of each `each` that was reached whether any item has run, in any round or item around it.
	ranItems map[source.Place]bool
	// ranStep says that the walk has done more than enter blocks and give names.
	ranStep bool
}

// Walk goes through a scenario's steps. It gives the failure that keeps the case from passing, or nil.
func (w *Walker) Walk(s *scenario.Scenario, mode yamleval.Mode, a Actor) *Failure {
	w.root = s
	w.ranItems = nil
	w.ranStep = false
	f := Frame{Actor: a, Scope: w.Header.Inner(), Mode: mode, Proc: scenario.MainProc, group: &nameGroup{}}
	if w.Plan != nil {
		f.Planned = &w.Plan.Step
		w.recordFiles()
	}

	if failed := w.sequence(s.Steps, &f); failed != nil {
		return failed
	}
	if f.running() && !w.ranStep {
		return &Failure{Error: *ops.Lackingf("no step ran"), Place: s.Root.Key("steps").Place}
	}
	w.warnOfIdleEach(a)
	return f.group.firstUnmet(CaseEnd)
}

// recordFiles adds each file that a step names to the plan. An earlier listener still hears of the file too.
func (w *Walker) recordFiles() {
	earlier := w.Context.Refer
	w.Context.Refer = func(file source.Reference) {
		w.Plan.refer(file)
		if earlier != nil {
			earlier(file)
		}
	}
}

// reader gives a reader of expressions for a step in the frame.
func (w *Walker) reader(f *Frame) *yamleval.Reader {
	r := &yamleval.Reader{Context: w.Context, Scope: f.Scope, Mode: f.Mode}
	if f.Planned != nil {
		r.Link = w.Plan.linker(f.Planned)
	}
	return r
}

// scenarioError ends a run at its first diagnostic. The check goes on, to find all diagnostics.
func (w *Walker) scenarioError(f *Frame) *Failure {
	if !f.running() {
		return nil
	}
	return Mistake(w.Context.Diagnostics)
}

// sequence goes through steps in their order, until a step fails.
func (w *Walker) sequence(steps []*scenario.Step, around *Frame) *Failure {
	for _, s := range steps {
		f := around
		if around.Planned != nil {
			// Each step of a plan gets a copy of the frame, which points at its own record.
			f = new(*around)
			f.Planned = w.Plan.enter(around.Planned, s)
		}
		if failed := f.Actor.Begin(s); failed != nil {
			return failed.orAt(s, f.Planned)
		}
		if w.Context.Diagnostics.Full() {
			return w.scenarioError(f)
		}
		if failed := w.step(s, f); failed != nil {
			return failed.orAt(s, f.Planned)
		}
	}
	return nil
}

// sequenceInTime is sequence for the steps of a block, which also fail if they end after the block's deadline.
func (w *Walker) sequenceInTime(steps []*scenario.Step, f *Frame) *Failure {
	if failed := w.sequence(steps, f); failed != nil {
		return failed
	}
	return f.Overdue()
}

// stepValues holds the values that a step leaves for the steps after it.
type stepValues struct {
	// named holds the values of the names in the step's `as`. A single value serves for all the names.
	named []any
	// runs says whether the step's `if` lets the step run.
	runs yamleval.Truth
}

// nth gives the value of the nth name in the step's `as`.
func (v stepValues) nth(n int) any {
	return v.named[min(n, len(v.named)-1)]
}

// step goes through one step, with all its items, and defines the names in its `as`.
func (w *Walker) step(s *scenario.Step, f *Frame) *Failure {
	var values stepValues
	var failed *Failure
	switch {
	case s.Op == nil || s.Each != nil && len(s.Each.Keys) == 0:
		// The step has a diagnostic already. The uses of its names should not get further diagnostics.
		values = stepValues{named: []any{exprvalue.Unknown{}}, runs: yamleval.True}
		if s.Node.Kind == yamltree.Broken {
			f.Scope.Open = true
		}
	case s.Each != nil:
		values, failed = w.each(s, f)
	default:
		values, failed = w.stepOrItem(s, *f)
	}
	if failed != nil || len(values.named) == 0 {
		return failed
	}
	for i, name := range s.Node.Get("as").Each() {
		w.define(s, f, name, &yamleval.Binding{Value: values.nth(i), Result: true}, values.runs)
	}
	return w.scenarioError(f)
}

// stepOrItem goes through a step without `each`, or through one item of a step.
func (w *Walker) stepOrItem(s *scenario.Step, f Frame) (stepValues, *Failure) {
	r := w.reader(&f)
	values := stepValues{runs: yamleval.True}
	if condition := s.Node.Get("if"); condition != nil {
		values.runs = r.Condition(condition)
		f.Actor.Decided(s, new(f), values.runs)
	}
	// A run leaves the step out. The check still reads it, for the errors that do not depend on values.
	switch {
	case values.runs != yamleval.True && f.running():
		return values, w.scenarioError(&f)
	case values.runs == yamleval.False:
		f.Mode = yamleval.Skimming
		r.Mode = yamleval.Skimming
	case values.runs == yamleval.Undecided:
		f.Doubtful = true
	}

	// Read the arguments, and carry the op out.
	in := w.bind(s, r, f, values.runs)
	if failed := w.scenarioError(&f); failed != nil {
		return values, failed
	}
	out := w.carryOut(in)

	// The actor judges the outcome, and gives the values for the names in `as`.
	named, failed := f.Actor.Conclude(in, out)
	if failed == nil && f.running() && s.Node.Get("as") != nil {
		failed = w.holdResults(out.Results, &f)
	}
	if failed != nil {
		failed.claimFor(in)
	}
	in.Elapsed = out.Elapsed
	if w.Plan != nil {
		w.Plan.conclude(in, named, failed)
	}
	values.named = named
	return values, failed
}

// carryOut carries out an op of the language itself, such as `repeat`, and hands any other op to the actor.
func (w *Walker) carryOut(in *Instance) Outcome {
	start := time.Now()
	var out Outcome
	if meaning := meanings[in.Op]; meaning != nil {
		in.CheckNameCount(1)
		out = meaning(w, in)
	} else {
		w.ranStep = true
		out = in.Actor.Do(in)
	}
	// An actor that has timed the op itself knows better.
	if out.Started.IsZero() {
		out.Started = start
		out.Lasted = time.Since(start)
	}
	if out.Elapsed == 0 {
		out.Elapsed = out.Lasted
	}
	return out
}
