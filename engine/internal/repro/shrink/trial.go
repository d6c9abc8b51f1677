package shrink

import (
	"context"
	"slices"
	"time"

	"scenariorunner/engine/internal/check"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/repro/minimize"
	"scenariorunner/engine/internal/repro/shrink/effects"
	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// trial is a draft that has been formatted and loaded again.
type trial struct {
	*minimize.Trial
	// nodes gives the draft's node for each node that was loaded.
	nodes map[*yamltree.Node]*yamltree.Node
	// checked is the check's plan of the whole case, and checkedByID holds its steps.
	checked     *plan.Plan
	checkedByID map[stepID]*plan.Step
	// forecast is the history of that plan. Unlike a run's history, it goes on after the failure.
	forecast *effects.History
}

// prepare gives a draft's trial, or the first diagnostic of its check as an error.
func (task *Task) prepare(draft *yamltree.Node) (*trial, error) {
	text, err := format(draft)
	if err != nil {
		return nil, err
	}
	origin := task.Case.Scenario.File
	file := &source.File{Name: "the shrunk scenario", Path: origin.Path, Tree: origin.Tree, Text: text}
	loaded, err := minimize.Load(file, *task.Runner, task.Contract)
	if err != nil {
		return nil, err
	}
	loaded.Runner.Records = true

	t := &trial{
		Trial:       loaded,
		nodes:       map[*yamltree.Node]*yamltree.Node{},
		checked:     check.Plan(loaded.Runner.Loader, loaded.Case),
		checkedByID: map[stepID]*plan.Step{},
	}
	match(loaded.Case.Scenario.Root, draft, func(read, drafted *yamltree.Node) { t.nodes[read] = drafted })
	for step := range t.checked.All() {
		t.checkedByID[t.id(step)] = step
	}
	t.forecast = effects.Of(t.checked)
	return t, nil
}

// id gives the draft's id of a step, of the check's plan or of a run's.
func (t *trial) id(step *plan.Step) stepID { return t.nodes[step.Written.Key] }

// ids gives the ids of the steps of some events, each once.
func (t *trial) ids(events []*effects.Event) []stepID {
	var ids []stepID
	for _, e := range events {
		if id := t.id(e.Planned); !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// eventsByStep groups the events of a history by their steps.
func (t *trial) eventsByStep(h *effects.History) map[stepID][]*effects.Event {
	grouped := map[stepID][]*effects.Event{}
	for _, e := range h.Events {
		id := t.id(e.Planned)
		grouped[id] = append(grouped[id], e)
	}
	return grouped
}

// outcome is how one run of a trial ended.
type outcome struct {
	*trial
	result results.Case
	took   time.Duration
	// plan is the record of the run.
	plan *plan.Plan

	// failure is nil unless the run failed, and not by an error of the scenario. Only then are the fields below set.
	failure *plan.Failure
	// step is the step that failed, or nil if a process died while no step ran.
	step    stepID
	history *effects.History
	// end counts the history's events up to the failure.
	end int
	// passed holds the steps that ran with all their items, and never failed.
	passed stepSet
	causes causes

	// graph is made by [outcome.dependencies] when it is first needed.
	graph *dependencies
	// filesRead is as [run.Evidence.Data].
	filesRead map[string]bool
}

// run runs a trial once, and traces its failure.
func (t *trial) run(ctx context.Context) *outcome {
	ran := t.Run(ctx)
	out := &outcome{trial: t, result: ran.Result, took: ran.Took, plan: ran.Evidence.Plan}
	if ran.Result.Status != results.Fail || ran.Result.Failure.Mistake {
		return out
	}
	out.failure = ran.Evidence.Failure
	out.filesRead = ran.Evidence.Data
	if failing := out.failure.Planned; failing != nil {
		out.step = t.id(failing)
	}
	out.history = effects.Of(out.plan)
	out.end = len(out.history.Events)
	failedAt := slices.IndexFunc(out.history.Events, func(e *effects.Event) bool { return e.Failed == out.failure })
	if failedAt >= 0 && out.failure.Phase == plan.InStep {
		out.end = failedAt + 1
	}
	out.passed = out.passedSteps()
	out.causes = traceCauses(out)
	return out
}

func (out *outcome) passedSteps() stepSet {
	passed := stepSet{}
	foreseen := out.eventsByStep(out.forecast)
	for id, events := range out.eventsByStep(out.history) {
		failed := slices.ContainsFunc(events, func(e *effects.Event) bool { return e.Failed != nil })
		if !failed && len(events) >= len(foreseen[id]) {
			passed[id] = true
		}
	}
	return passed
}

// failedWith reports whether the run failed with a code.
func (out *outcome) failedWith(code ops.Code) bool {
	return out.failure != nil && out.failure.Code == code
}

// slot is a value that a step took.
type slot struct {
	yamleval.Slot
	of *plan.Instance
}

// firstInstances gives one instance of each step: the first that ran, or else the check's.
func (out *outcome) firstInstances() []*plan.Instance {
	ran := map[stepID]*plan.Instance{}
	for step := range out.plan.All() {
		if len(step.Instances) > 0 {
			ran[out.id(step)] = step.Instances[0]
		}
	}
	var instances []*plan.Instance
	for step := range out.checked.All() {
		if in := ran[out.id(step)]; in != nil {
			instances = append(instances, in)
		} else if len(step.Instances) > 0 && !out.causes.skipped[out.id(step)] {
			instances = append(instances, step.Instances[0])
		}
	}
	return instances
}

// slots lists the values that the steps take.
func (out *outcome) slots() []slot {
	var slots []slot
	for _, in := range out.firstInstances() {
		for _, taken := range in.Reader.Slots {
			slots = append(slots, slot{taken, in})
		}
	}
	return slots
}
