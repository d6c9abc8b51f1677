// Package shrink finds a small scenario that fails as a large one does, and for the same cause.
//
// The case is first written as one file, the draft. Passes then propose smaller drafts. A candidate is taken if
//
//   - the ops' declared effects show that it would still pass without the bug (dependencies.go, soundness.go), and
//   - it fails in the same way when it runs (symptom.go), with all the causes of the failure (causes.go).
package shrink

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/repro/minimize"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/worker"
)

// Task is a case to shrink.
type Task struct {
	// Runner has run the case, and Contract serves to start further workers like the runner's own.
	Runner   *run.Runner
	Contract *worker.Contract
	Case     scenario.Case
	// Failed is the run in which the case failed, and Runs is how many runs it took to get a failure.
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
	// Text is exactly the text that was seen to fail, and Op the op of the step at which it failed.
	Text, Op string
	// Steps counts the result's steps, and Before the steps of the case once it was written as one file.
	// So both count the blocks and the `let` steps that take the place of includes.
	Steps, Before int
	// Runs counts the runs of the search.
	Runs int
	// Notes tells the scenario's reader what else there is to know.
	Notes []string
	// Pinned lists the flags of which the scenario's processes name an install.
	Pinned []string
}

// ErrInterrupted says that the context ended before there was any result.
var ErrInterrupted = errors.New("interrupted before the case had been seen to fail as one file")

// Shrink searches until nothing more can go, the budget is spent or ctx ends.
func (task *Task) Shrink(ctx context.Context) (Result, error) {
	budget, cancel := context.WithTimeout(ctx, task.Budget)
	defer cancel()
	s := newSearch(budget, task)

	whole := standalone(task.Runner.Loader, task.Case)
	whole = distinct(withCircumstances(whole, task.Env, task.Timeout))
	notes, err := s.reduce(ctx, whole)
	if err != nil {
		return Result{}, err
	}
	if err := task.refusalOf(s.seen.Case.Scenario.File); err != nil {
		notes = append(notes, fmt.Sprintf("The check refuses it, so mend this before you run it: %v.", err))
	}
	switch {
	case ctx.Err() != nil:
		notes = append(notes, "The search was interrupted, so a smaller scenario may exist.")
	case budget.Err() != nil:
		note := fmt.Sprintf("The --budget of %s was spent, so a smaller scenario may exist.", task.Budget)
		notes = append(notes, note)
	}
	return Result{
		Text:   s.seen.Text,
		Op:     s.seen.result.Failure.Op,
		Steps:  s.seen.checked.Len(),
		Before: s.stepsAtStart,
		Runs:   s.runs,
		Notes:  append(s.seen.requirements(), notes...),
		Pinned: s.seen.pinnedFlags(),
	}, nil
}

// refusalOf gives the first diagnostic that a result gets as a file of its own, or nil.
// Only the case of an old bundle can have one, since it is shrunk under the lenient check.
func (task *Task) refusalOf(result *source.File) error {
	rules := task.Runner.Loader
	if !rules.Lenient {
		return nil
	}
	strict := *task.Runner
	strict.Loader = &scenario.Loader{Catalog: rules.Catalog, Trust: rules.Trust, Backends: rules.Backends}
	_, err := minimize.Load(result, strict, task.Contract)
	return err
}

// failedAtEnd reports whether the case failed after its last step.
func (task *Task) failedAtEnd() bool { return task.Failed.Failure.Phase == string(plan.CaseEnd) }

// timeToFail is how long the case took to fail.
func (task *Task) timeToFail() time.Duration {
	return time.Duration(task.Failed.DurationS * float64(time.Second))
}

// requirements says what a run needed beside its text.
func (out *outcome) requirements() []string {
	var notes []string
	for _, versions := range out.result.Libraries {
		for name, version := range versions {
			notes = append(notes, fmt.Sprintf("It was seen to fail with %s %s.", name, version))
		}
	}
	for _, name := range out.dataFiles() {
		notes = append(notes, fmt.Sprintf("It needs the data file %s, by that path from its own folder.", name))
	}
	slices.Sort(notes)
	return slices.Compact(notes)
}

// dataFiles lists the files that the steps name, and those that their code has found by itself, such as modules.
func (out *outcome) dataFiles() []string {
	var names []string
	unnamed := maps.Clone(out.filesRead)
	for _, data := range out.checked.Files {
		names = append(names, data.Name)
		delete(unnamed, data.Path)
	}
	for path := range unnamed {
		if name, err := filepath.Rel(filepath.Dir(out.Case.Scenario.File.Path), path); err == nil {
			names = append(names, name)
		}
	}
	return names
}

// pinnedFlags lists the flags of which the processes of a run name an install.
func (out *outcome) pinnedFlags() []string {
	var flags []string
	for _, proc := range out.Runner.Loader.Procs(out.Case) {
		flags = slices.AppendSeq(flags, maps.Keys(proc.Installs))
	}
	slices.Sort(flags)
	return slices.Compact(flags)
}

// withCircumstances gives a draft the variables and the timeout that its case had from outside.
// The draft's own win, and a timeout of 0 adds nothing.
func withCircumstances(draft *yamltree.Node, env map[string]string, timeout time.Duration) *yamltree.Node {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if draft.Get("env").Get(name) == nil {
			draft = draft.With(literal(env[name]), "env", name)
		}
	}
	if timeout > 0 && draft.Get("timeout") == nil {
		draft = draft.With(literal(timeout), "timeout")
	}
	return draft
}

// Alone gives a case as one file, with the variables and the timeout where it has none of its own.
func Alone(loader *scenario.Loader, c scenario.Case, env map[string]string, timeout time.Duration) (string, error) {
	whole := standalone(loader, c)
	if len(whole.Get("steps").Items) == 0 {
		// A case that is skipped runs no step, but a scenario needs one.
		filler := entry("sleep", yamltree.Plain("1ms"))
		whole = whole.With(list([]*yamltree.Node{filler}), "steps")
	}
	for _, key := range []string{"skip", "xfail"} {
		whole = whole.With(c.Scenario.Root.Get(key), key)
	}
	return format(withCircumstances(whole, env, timeout))
}
