package shrink

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"scenariorunner/engine/internal/check"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/repro/shrink/effects"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// trial is a draft that has been printed and read again, just as its reader will.
type trial struct {
	text   string
	loader *scenario.Loader
	of     scenario.Case
	// nodes gives the draft's node for each that was read.
	nodes map[*yamltree.Node]*yamltree.Node
}

// prepare gives a draft's trial, or the first error that the check finds in it.
func (j *Job) prepare(draft *yamltree.Node) (*trial, error) {
	text, err := print(draft)
	if err != nil {
		return nil, err
	}
	rules, origin := j.Runner.Loader, j.Case.Scenario.File
	t := &trial{text: text, loader: &scenario.Loader{Catalog: rules.Catalog, Trust: rules.Trust, Backends: rules.Backends}, nodes: map[*yamltree.Node]*yamltree.Node{}}
	var cases []scenario.Case
	for _, s := range t.loader.Load(&source.File{Name: "the shrunk scenario", Path: origin.Path, Tree: origin.Tree, Text: text}) {
		cases = check.New(t.loader).Scenario(s)
	}
	if diagnostics := t.loader.Diagnostics.List(); len(diagnostics) > 0 {
		return nil, fmt.Errorf("%s, in %q", diagnostics[0].Message, diagnostics[0].Place.File.Line(int(diagnostics[0].Place.Line)))
	} else if len(cases) == 0 {
		return nil, fmt.Errorf("%s is only there to be included", origin.Name)
	}
	t.of = cases[0]
	match(t.of.Scenario.Root, draft, func(read, written *yamltree.Node) { t.nodes[read] = written })
	return t, nil
}

// match pairs the keys and values of two nodes of one shape.
func match(a, b *yamltree.Node, pair func(a, b *yamltree.Node)) {
	pair(a, b)
	for i, item := range a.Items {
		if a.Kind == yamltree.List {
			match(item, b.Items[i], pair)
		} else {
			pair(a.Keys[i], b.Key(a.Keys[i].Text))
			match(item, b.Get(a.Keys[i].Text), pair)
		}
	}
}

func (t *trial) id(s *plan.Step) stepID { return t.nodes[s.Written.Key] }

// outcome is how one run of a trial ended. Only a failure that is no error of the scenario sets the fields from failure on.
type outcome struct {
	*trial
	result results.Case
	took   time.Duration

	failure *plan.Failure
	// step is the id of the step that failed, or nil if a process died while none ran.
	step    stepID
	plan    *plan.Plan
	history *effects.History
	// end counts the events up to the failure.
	end int
	causes
}

// run runs a trial in fresh processes, so that it owes nothing to the trials before it.
func (j *Job) run(ctx context.Context, t *trial) *outcome {
	start, runner := time.Now(), *j.Runner
	runner.Loader, runner.Pool, runner.Create, runner.Records = t.loader, worker.NewPool(ctx, j.Program), Discard, true
	defer runner.Pool.Close()
	result, evidence := runner.Case(ctx, t.of)
	out := &outcome{trial: t, result: result, took: time.Since(start)}
	if result.Status != results.Fail || result.Failure.Mistake {
		return out
	}
	out.failure, out.plan, out.history = evidence.Failure, evidence.Plan, effects.Of(evidence.Plan)
	if out.end = 1 + slices.IndexFunc(out.history.Events, func(e *effects.Event) bool { return e.Failed == out.failure }); out.end == 0 || out.failure.Phase != plan.InStep {
		out.end = len(out.history.Events)
	}
	if failing := out.failure.Planned; failing != nil {
		out.step = t.id(failing)
	}
	out.causes = causesOf(out)
	return out
}

// slot is a value that a step took.
type slot struct {
	yamleval.Slot
	of *plan.Instance
}

func (out *outcome) slots() (slots []slot) {
	for s := range out.plan.All() {
		for _, in := range s.Instances[:min(len(s.Instances), 1)] {
			for _, taken := range in.Reader.Slots {
				slots = append(slots, slot{taken, in})
			}
		}
	}
	return slots
}

// Discard is a [run.Runner]'s Create that keeps nothing.
func Discard(ops.OutputFile) (run.Draft, error) { return discarded{io.Discard}, nil }

type discarded struct{ io.Writer }

func (discarded) Close() error { return nil }
func (discarded) Discard()     {}
