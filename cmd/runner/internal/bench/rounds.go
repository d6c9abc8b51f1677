package main

import (
	"fmt"
	"slices"
	"time"
)

const mostRounds = 41

// trial takes one figure.
type trial func() (float64, error)

// interleave lets the trials take turns, so that a change in the machine's load
// touches all alike, and gives the median of each. After the first round it
// starts only those that should end within the budget.
func (b *bench) interleave(budget time.Duration, trials ...trial) (medians []float64, rounds string, err error) {
	figures := make([][]float64, len(trials))
	start, done := time.Now(), 0
	for done == 0 || done < mostRounds && time.Since(start).Seconds()*float64(done+1) < budget.Seconds()*b.patience*float64(done) {
		for i, take := range trials {
			figure, err := take()
			if err != nil {
				return nil, "", err
			}
			figures[i] = append(figures[i], figure)
		}
		done++
	}
	for _, taken := range figures {
		medians = append(medians, median(taken))
	}
	return medians, fmt.Sprintf("n = %d", done), nil
}

// ratio interleaves two trials, and gives the first one's figure as a multiple of the second's.
func (b *bench) ratio(budget time.Duration, suffix string, first, second trial) (reading, error) {
	medians, rounds, err := b.interleave(budget, first, second)
	if err != nil {
		return reading{}, err
	}
	return reading{
		figures: []float64{medians[0] / medians[1]},
		detail:  fmt.Sprintf("%s against %s %s; %s", rounded(medians[0]), rounded(medians[1]), suffix, rounds),
	}, nil
}

func median(figures []float64) float64 {
	sorted := slices.Sorted(slices.Values(figures))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
