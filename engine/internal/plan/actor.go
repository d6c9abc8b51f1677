package plan

import (
	"time"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
)

// Actor is the purpose of a walk: the check, the run or the export. Only a run gives failures.
type Actor interface {
	// Begin comes before each step.
	Begin(s *scenario.Step) *Failure
	// Decided gives the value of the step's `if`. It is not called for a step without an `if`.
	Decided(s *scenario.Step, f *Frame, truth yamleval.Truth)
	// Do carries out a step that has a handler or a coordinator.
	Do(in *Instance) Outcome
	// Conclude applies `error` and `expect` to any step's outcome, and gives the values of the names in its `as`.
	Conclude(in *Instance, out Outcome) ([]any, *Failure)
	// Round calls body for one round of a repeat, then releases the round's handles, unless keep.
	// changed reports that the next round would start with other handles than this round did.
	Round(keep bool, body func(Actor) *Failure) (changed bool, failed *Failure)
	// Items calls item for each index below count, until a call fails. No two calls are in the walker at once.
	Items(count int, how Together, item func(i int, a Actor) *Failure) *Failure
	// Warn reports a step that probably checks less than its author thinks.
	Warn(at source.Place, message string)
}

// Unroller is an [Actor] that, before a run, wants the rounds of a counted repeat with their numbers.
type Unroller interface {
	// Unroll calls round for as many of the repeat's rounds as it needs. Each call reports as [Actor.Round] does.
	Unroll(in *Instance, times int, round func(number int) (changed bool))
}

// Together says how the items of an `each` run.
type Together struct {
	Parallel bool
	// Caught says that the case may go on after an item fails.
	Caught bool
}

// Outcome is how a step ended, before `error` and `expect` are applied.
// Before a run, it has no result if that cannot be known.
type Outcome struct {
	Results []*exprvalue.Object
	Elapsed time.Duration
	Failed  *Failure
	// Started and Lasted place the step on the runner's own clock. Elapsed may instead be a worker's measurement.
	Started time.Time
	Lasted  time.Duration
	// Called names the processes that the op's coordinator has called.
	Called []string
	// Suspended says that the run stood still during the step, while the clock of the step's process went on.
	Suspended bool
}
