// Package shrink finds a small scenario that fails as a large one does.
package shrink

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"scenariorunner/engine/internal/check"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/scenario"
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

// Result is the smallest scenario that was found.
type Result struct {
	Text string
	// Steps counts its steps, and Before those of the case with its includes.
	Steps, Before int
	// Notes tells its reader what else there is to know.
	Notes []string
}

// Shrink searches until nothing more can go, the budget is spent or ctx ends.
func (j *Job) Shrink(ctx context.Context) (Result, error) {
	s := &search{Job: j, names: names{&j.Runner.Loader.Exprs}, refused: map[refusal]bool{}, hung: map[string]bool{}, started: time.Now()}
	budget, cancel := context.WithTimeout(ctx, j.Budget)
	defer cancel()
	// A candidate must fail twice, so that luck does not make a failure ever rarer.
	s.budget, s.holds = budget, func(c candidate) bool { return s.fails(c, 2) }

	whole := j.withCircumstances(standalone(j.Runner.Loader, j.Case))
	s.best = candidate{draft: whole}
	if err := s.begin(); err != nil {
		return Result{}, err
	}
	var notes []string
	if s.symptom.step == 0 {
		notes = append(notes, "The search ended before this form of the case had been seen to fail.")
	} else {
		notes = s.reduce(whole)
	}
	if ctx.Err() != nil {
		notes = append(notes, "The search was interrupted, so a smaller scenario may exist.")
	} else if budget.Err() != nil {
		notes = append(notes, fmt.Sprintf("The --budget of %s was spent, so a smaller scenario may exist.", j.Budget))
	}
	t, err := s.prepare(s.hastened(s.best.draft))
	if err != nil {
		return Result{}, err
	}
	for _, data := range check.Plan(t.loader, t.of).Files {
		note := fmt.Sprintf("It needs the data file %s, by that path from its own folder.", data.Name)
		if !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return Result{Text: t.text, Steps: len(s.best.all()), Before: len(whole.all()), Notes: notes}, nil
}

// withCircumstances writes into a draft what the case had from the command line and the environment.
func (j *Job) withCircumstances(d draft) draft {
	for _, name := range slices.Sorted(maps.Keys(j.Env)) {
		if d.header.Get("env").Get(name) == nil {
			d = d.setHeader(literal(j.Env[name]), "env", name)
		}
	}
	if j.Timeout > 0 && d.header.Get("timeout") == nil {
		d = d.setHeader(literal(j.Timeout), "timeout")
	}
	return d
}
