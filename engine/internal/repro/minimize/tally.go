package minimize

import "context"

// Tally counts the runs of a trial that showed a failure, and the runs that did not.
type Tally struct{ Failures, Passes int }

// Repeat calls fails until either count has reached its limit, or ctx ends.
func Repeat(ctx context.Context, limits Tally, fails func() bool) Tally {
	var tally Tally
	for tally.Failures < limits.Failures && tally.Passes < limits.Passes && ctx.Err() == nil {
		if fails() {
			tally.Failures++
		} else if ctx.Err() == nil {
			tally.Passes++
		}
	}
	return tally
}

// Runs counts all the runs.
func (t Tally) Runs() int { return t.Failures + t.Passes }

// RunsFor gives how many runs it takes, at the tally's rate, to see a number of failures.
// The tally must hold a failure.
func (t Tally) RunsFor(failures int) int {
	return (failures*t.Runs() + t.Failures - 1) / t.Failures
}
