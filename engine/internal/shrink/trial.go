package shrink

import (
	"context"
	"fmt"
	"io"
	"time"

	"scenariorunner/engine/internal/check"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/scenario"
	"scenariorunner/engine/internal/source"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// trial is a draft that has been printed and read again, just as its reader will.
type trial struct {
	text   string
	loader *scenario.Loader
	of     scenario.Case
	// stepAt gives the id of the step that starts on a line.
	stepAt map[int]int
}

// prepare gives a draft's trial, or the first fault that the check finds in it.
func (j *Job) prepare(d draft) (*trial, error) {
	text, err := d.text()
	if err != nil {
		return nil, err
	}
	rules, origin := j.Runner.Loader, j.Case.Scenario.File
	t := &trial{text: text, loader: &scenario.Loader{Catalog: rules.Catalog, Trust: rules.Trust, Tunable: rules.Tunable}, stepAt: map[int]int{}}
	var cases []scenario.Case
	for _, s := range t.loader.Load(&source.File{Name: "the shrunk scenario", Path: origin.Path, Tree: origin.Tree, Text: text}) {
		cases = check.New(t.loader).Scenario(s)
	}
	if faults := t.loader.Faults.List(); len(faults) > 0 {
		return nil, fmt.Errorf("%s, in %q", faults[0].Message, faults[0].Place.File.Line(int(faults[0].Place.Line)))
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s is only there to be included", origin.Name)
	}
	t.of = cases[0]
	t.index(t.of.Scenario.Steps, d.steps)
	return t, nil
}

func (t *trial) index(read []*scenario.Step, steps []step) {
	for i, s := range read {
		t.stepAt[int(s.Place().Line)] = steps[i].id
		t.index(s.Body, steps[i].body)
	}
}

// outcome is how one run of a trial ended. Its symptom is zero unless it failed, and not by a slip.
type outcome struct {
	symptom symptom
	result  results.Case
	took    time.Duration
}

// run runs a trial in fresh processes, so that it owes nothing to the trials before it.
func (j *Job) run(ctx context.Context, t *trial) outcome {
	start := time.Now()
	runner := *j.Runner
	runner.Loader, runner.Pool, runner.Create = t.loader, worker.NewPool(ctx, j.Program), Discard
	defer runner.Pool.Close()
	var out outcome
	out.result, _ = runner.Case(ctx, t.of)
	if f := out.result.Failure; out.result.Status == results.Fail && !f.Mistake {
		for line := f.Line; line > 0 && out.symptom.step == 0; line-- {
			if id := t.stepAt[line]; id != 0 {
				out.symptom = symptomOf(id, f)
			}
		}
	}
	out.took = time.Since(start)
	return out
}

// Discard is a [run.Runner]'s Create that keeps nothing.
func Discard(ops.OutputFile) (io.WriteCloser, error) { return discarded{io.Discard}, nil }

type discarded struct{ io.Writer }

func (discarded) Close() error { return nil }
