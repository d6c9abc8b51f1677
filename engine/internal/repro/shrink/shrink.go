// Package shrink finds a small scenario that fails as a large one does, and for the same cause.
package shrink

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"scenariorunner/engine/internal/check"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/worker"
)

// Job is a case to shrink.
type Job struct {
	// Runner has run the case, and Program starts further workers like its own.
	Runner  *run.Runner
	Program *worker.Program
	Case    scenario.Case
	// Failed is the run in which the case failed, and Runs how many it took to get one.
	Failed results.Case
	Runs   int
	// Env holds variables that the case ran under, and that the workers no longer inherit.
	Env map[string]string
	// Timeout is the limit for steps that the case ran under, if it was not the default.
	Timeout time.Duration
	Budget  time.Duration
	// Progress gets a line for each gain.
	Progress func(line string)
}

// Result is the smallest scenario that was found. Just this text was seen to fail.
type Result struct {
	Text string
	// Steps counts its steps, and Before those of the case with its includes.
	Steps, Before int
	// Notes tells its reader what else there is to know.
	Notes []string
}

// ErrInterrupted says that the context ended before there was any result.
var ErrInterrupted = errors.New("interrupted before the case had been seen to fail as one file")

// Shrink searches until nothing more can go, the budget is spent or ctx ends.
func (j *Job) Shrink(ctx context.Context) (Result, error) {
	s := &search{Job: j, refused: map[refusal]bool{}, hung: map[string]bool{}, started: time.Now()}
	budget, cancel := context.WithTimeout(ctx, j.Budget)
	defer cancel()
	// A candidate must fail twice, so that luck does not make a failure ever rarer.
	s.Minimizer.Budget, s.Fails = budget, func(c candidate) bool { return s.fails(budget, c, 2, s.seen.took) }

	whole, before := standalone(j.Runner.Loader, j.Case)
	notes, err := s.reduce(ctx, distinct(j.withCircumstances(whole)), shortTimeouts)
	if err != nil {
		return Result{}, err
	} else if ctx.Err() != nil {
		notes = append(notes, "The search was interrupted, so a smaller scenario may exist.")
	} else if budget.Err() != nil {
		notes = append(notes, fmt.Sprintf("The --budget of %s was spent, so a smaller scenario may exist.", j.Budget))
	}
	return Result{Text: s.seen.text, Steps: check.Plan(s.seen.loader, s.seen.of).Len(), Before: before, Notes: append(s.seen.requirements(), notes...)}, nil
}

// requirements says what a run needed beside its text.
func (out *outcome) requirements() (notes []string) {
	for _, versions := range out.result.Libraries {
		for name, version := range versions {
			notes = append(notes, fmt.Sprintf("It was seen to fail with %s %s.", name, version))
		}
	}
	for _, data := range check.Plan(out.loader, out.of).Files {
		notes = append(notes, fmt.Sprintf("It needs the data file %s, by that path from its own folder.", data.Name))
	}
	slices.Sort(notes)
	return slices.Compact(notes)
}

// withCircumstances writes into a draft what the case had from the command line and the environment.
func (j *Job) withCircumstances(d *yamltree.Node) *yamltree.Node {
	for _, name := range slices.Sorted(maps.Keys(j.Env)) {
		if d.Get("env").Get(name) == nil {
			d = d.With(literal(j.Env[name], nil), "env", name)
		}
	}
	if j.Timeout > 0 && d.Get("timeout") == nil {
		d = d.With(literal(j.Timeout, nil), "timeout")
	}
	return d
}
