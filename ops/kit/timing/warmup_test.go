package timing

import (
	"errors"
	"slices"
	"testing"
	"time"
)

var testTarget = Target{Duration: 400 * time.Millisecond, FewestRounds: 8, MostRounds: 1000}

func TestWarmUpChoosesTheRoundsFromTheLastBatch(t *testing.T) {
	for name, test := range map[string]struct {
		setUp, round time.Duration
		batches      []int64
		rounds       int64
	}{
		"rounds fill the duration":     {0, time.Millisecond, []int64{1, 1, 4, 16, 64}, 400},
		"a slow set-up does not count": {time.Minute, time.Millisecond, []int64{1, 1, 4, 16, 64}, 400},
		"slow rounds":                  {0, time.Second, []int64{1, 1}, 8},
		"a clock that stands still":    {0, 0, []int64{1, 1, 4, 16, 64, 256, 1024}, 1000},
	} {
		var batches []int64
		rounds, err := testTarget.WarmUp(func(rounds int64) (time.Duration, error) {
			elapsed := time.Duration(rounds) * test.round
			if batches == nil {
				elapsed += test.setUp
			}
			batches = append(batches, rounds)
			return elapsed, nil
		})
		if err != nil || rounds != test.rounds || !slices.Equal(batches, test.batches) {
			t.Errorf("%s: got %d rounds after the batches %v, and %v", name, rounds, batches, err)
		}
	}
}

func TestWarmUpStopsAtTheFirstFailure(t *testing.T) {
	broken := errors.New("broken")
	for _, failing := range []int{1, 3} {
		batches := 0
		_, err := testTarget.WarmUp(func(int64) (time.Duration, error) {
			batches++
			if batches == failing {
				return 0, broken
			}
			return time.Microsecond, nil
		})
		if !errors.Is(err, broken) || batches != failing {
			t.Errorf("batch %d failed: got %v after %d batches", failing, err, batches)
		}
	}
}
