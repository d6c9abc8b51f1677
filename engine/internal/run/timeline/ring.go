package timeline

import (
	"slices"

	"scenariorunner/engine/internal/results"
)

// ring keeps the last [results.MostSteps] items of a series.
type ring[T any] struct {
	items []T
	// added counts all items of the series.
	added int
}

func (r *ring[T]) add(item T) {
	if len(r.items) < results.MostSteps {
		r.items = append(r.items, item)
	} else {
		r.items[r.added%results.MostSteps] = item
	}
	r.added++
}

// inOrder gives a copy of the items, oldest first.
func (r *ring[T]) inOrder() []T {
	oldest := r.added % results.MostSteps
	return slices.Concat(r.items[oldest:], r.items[:oldest])
}
