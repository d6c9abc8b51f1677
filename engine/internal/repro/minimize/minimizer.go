// Package minimize holds what `runner shrink` and `runner hunt` share: the search for a smaller
// value that still fails, and the running of each candidate scenario in fresh processes.
package minimize

import (
	"context"
	"math/bits"
	"sort"
)

// Minimizer looks for a smaller value that still fails.
// It knows nothing of the values: the caller says how to make a value smaller.
type Minimizer[T any] struct {
	// Budget ends the search. Best stays valid.
	Budget context.Context
	// Fails reports whether a candidate fails as Best does.
	Fails func(candidate T) bool
	// Best is the smallest value that has failed so far.
	Best T

	// gains counts the candidates that have become Best.
	gains int
}

// Try makes the candidate the best value if it fails, and reports whether it did.
func (m *Minimizer[T]) Try(candidate T) bool {
	if m.Budget.Err() != nil || !m.Fails(candidate) {
		return false
	}
	m.Best = candidate
	m.gains++
	return true
}

// Settle runs the passes in turn, until each of them has run once without a gain.
func (m *Minimizer[T]) Settle(passes ...func()) {
	idlePasses := 0
	for i := 0; idlePasses < len(passes) && m.Budget.Err() == nil; i++ {
		gainsBefore := m.gains
		pass := passes[i%len(passes)]
		pass()
		if m.gains > gainsBefore {
			idlePasses = 0
		} else {
			idlePasses++
		}
	}
}

// Parts describes a value as a sequence of parts that can be dropped.
type Parts[T any] struct {
	Count func(v T) int
	// Without drops the parts from one index up to another. It may drop further parts too.
	Without func(v T, from, to int) T
}

// Thin drops parts of the best value: first all of them, then halves, then quarters, down to single parts.
func (m *Minimizer[T]) Thin(parts Parts[T]) {
	length := parts.Count(m.Best)
	for length > 1 {
		m.dropRanges(parts, length, length)
		length = min((length+1)/2, parts.Count(m.Best))
	}
	m.dropRanges(parts, 1, 1)
}

// ThinNeighbors drops two or three adjacent parts that can only go together. It tries them at every position.
func (m *Minimizer[T]) ThinNeighbors(parts Parts[T]) {
	for _, length := range []int{3, 2} {
		m.dropRanges(parts, length, 1)
	}
}

// dropRanges tries to drop each range of a given length, and moves on by stride after a range that must stay.
// It works from the end, because later parts tend to need earlier parts.
func (m *Minimizer[T]) dropRanges(parts Parts[T], length, stride int) {
	to := parts.Count(m.Best)
	for to > 0 && m.Budget.Err() == nil {
		from := max(to-length, 0)
		if m.Try(parts.Without(m.Best, from, to)) {
			to = min(from, parts.Count(m.Best))
		} else {
			to -= stride
		}
	}
}

// Lower brings a number in the best value down towards a floor, which is at least 1.
// The function with gives a value in which the number is replaced.
func (m *Minimizer[T]) Lower(number, floor int64, with func(v T, number int64) T) {
	start := m.Best
	lowerTo := func(lower int64) bool {
		if lower < floor || lower >= number || !m.Try(with(start, lower)) {
			return false
		}
		number = lower
		return true
	}
	if number <= floor || lowerTo(floor) {
		return
	}

	// Powers of two come first, because they keep a size aligned.
	sort.Search(bitsBelow(number), func(power int) bool { return lowerTo(1 << power) })
	if !lowerTo(number - 1) {
		return
	}

	// The threshold lies above the next lower power of two, and most often just above it.
	passing := max(floor, 1<<(bitsBelow(number)-1))
	lowerTo(passing + 1)
	for passing+1 < number {
		middle := passing + (number-passing)/2
		if !lowerTo(middle) {
			passing = middle
		}
	}
}

// bitsBelow counts the powers of two that are less than a number.
func bitsBelow(number int64) int { return bits.Len64(uint64(number - 1)) }
