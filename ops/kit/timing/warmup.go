package timing

import "time"

const (
	// batchGrowth is how many times larger each batch of a warm-up is than the batch before.
	batchGrowth = 4
	// A warm-up ends with the first batch that takes 1/warmUpShare of the target's duration.
	warmUpShare = 10
)

// Target says how long a timed run should be. Rounds differ in speed
// a millionfold, so a bench aims at a duration and not at a count.
type Target struct {
	Duration time.Duration
	// FewestRounds and MostRounds bound the count that follows from Duration.
	FewestRounds, MostRounds int64
}

// Batch runs a number of rounds of a bench, and gives the time that they took together.
type Batch func(rounds int64) (time.Duration, error)

// WarmUp runs ever larger batches, until a batch takes a tenth of the target's duration.
// It gives the number of rounds that fill the whole duration at that batch's pace.
//
// It reads no clock, so two processes whose batches report the same times stay in step.
func (t Target) WarmUp(run Batch) (int64, error) {
	// The first round sets up connections and caches, so its time says nothing about the others.
	if _, err := run(1); err != nil {
		return 0, err
	}
	for rounds := int64(1); ; rounds *= batchGrowth {
		elapsed, err := run(rounds)
		if err != nil {
			return 0, err
		}
		if elapsed >= t.Duration/warmUpShare || rounds >= t.MostRounds {
			fitting := rounds * int64(t.Duration) / int64(max(elapsed, time.Nanosecond))
			return min(max(fitting, t.FewestRounds), t.MostRounds), nil
		}
	}
}
