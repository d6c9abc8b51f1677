package main

import (
	"fmt"
	"slices"
	"time"
)

const mostRounds = 41

// trial takes one figure.
type trial func() (float64, error)

// interleave lets the trials take turns, so that a change in the machine's load touches all alike.
// It gives each trial's median, and the number of rounds as the table shows it.
func (b *bench) interleave(budget time.Duration, trials ...trial) (medians []float64, rounds string, err error) {
	figures := make([][]float64, len(trials))
	start := time.Now()
	done := 0
	for {
		for i, take := range trials {
			figure, err := take()
			if err != nil {
				return nil, "", err
			}
			figures[i] = append(figures[i], figure)
		}
		done++

		// A further round starts only if it should end within the budget.
		secondsPerRound := time.Since(start).Seconds() / float64(done)
		nextEndsAt := secondsPerRound * float64(done+1)
		if done == mostRounds || nextEndsAt >= budget.Seconds()*b.patience {
			break
		}
	}
	for _, taken := range figures {
		medians = append(medians, median(taken))
	}
	return medians, fmt.Sprintf("n = %d", done), nil
}

// ratio interleaves two trials, and gives the subject's figure as a multiple of the reference's.
func (b *bench) ratio(budget time.Duration, unitName string, subject, reference trial) (reading, error) {
	medians, rounds, err := b.interleave(budget, subject, reference)
	if err != nil {
		return reading{}, err
	}
	return reading{
		figures: []float64{medians[0] / medians[1]},
		detail:  against(medians[0], medians[1], unitName) + "; " + rounds,
	}, nil
}

func median(figures []float64) float64 {
	sorted := slices.Sorted(slices.Values(figures))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
