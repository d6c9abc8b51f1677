package shrink

import (
	"context"
	"math/bits"
	"sort"
)

// minimiser looks for a smaller value of which a predicate still holds. It
// knows nothing of the values: the caller says what a smaller one is.
type minimiser[T any] struct {
	// budget ends the search. The best value so far stays good.
	budget context.Context
	holds  func(T) bool
	best   T
	// gains counts the values that have been taken.
	gains int
}

// try takes the candidate as the best if the predicate holds of it.
func (m *minimiser[T]) try(candidate T) bool {
	if m.budget.Err() != nil || !m.holds(candidate) {
		return false
	}
	m.best = candidate
	m.gains++
	return true
}

// settle runs the passes again and again, until none of them gains anything.
func (m *minimiser[T]) settle(passes ...func()) {
	for i, idle := 0, 0; idle < len(passes) && m.budget.Err() == nil; i++ {
		before := m.gains
		if passes[i%len(passes)](); m.gains > before {
			idle = 0
		} else {
			idle++
		}
	}
}

// thin drops parts of the best value, in runs that halve in length. It works
// from the end, since later parts tend to need earlier ones. without must drop
// the parts from one index up to another, and may drop more.
func (m *minimiser[T]) thin(count func(T) int, without func(v T, from, to int) T) {
	// Parts that can only go together may start anywhere, so short runs are tried at every place.
	const short = 3
	for length := count(m.best); length > 0; length = min(max(length/2, short), length-1, count(m.best)) {
		stride := length
		if length <= short {
			stride = 1
		}
		for to := count(m.best); to >= length && m.budget.Err() == nil; {
			from := to - length
			if m.try(without(m.best, from, to)) {
				to = min(from, count(m.best))
			} else {
				to -= stride
			}
		}
	}
}

// lower brings a number down towards a floor of at least 1. It tries powers of
// two first, which suit alignments, and then looks for the exact threshold.
func (m *minimiser[T]) lower(number, floor int64, with func(v T, number int64) T) {
	start := m.best
	take := func(n int64) bool {
		if n < floor || n >= number || !m.try(with(start, n)) {
			return false
		}
		number = n
		return true
	}
	if take(floor) || number <= floor {
		return
	}
	sort.Search(bits.Len64(uint64(number-1)), func(power int) bool { return take(1 << power) })
	if !take(number - 1) {
		return
	}
	refused := max(floor, 1<<(bits.Len64(uint64(number-1))-1))
	for take(refused + 1); refused+1 < number; {
		if middle := refused + (number-refused)/2; !take(middle) {
			refused = middle
		}
	}
}
