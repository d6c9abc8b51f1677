// Package lifetime holds the rule for when a handle ends. A worker applies the rule to
// the resources that it holds; check and export apply it to the steps as they are written.
//
// Lives form trees: a view lies within its buffer, and a buffer within its process.
// A life ends once, and takes all that lies within it, for the same cause:
//
//	cause          its handles   copies of them in any process
//	Released       stale         stale
//	RoundEnded     stale         stale
//	Forced         stale         still usable
//	ProcessEnded   stale         still usable
package lifetime

import (
	"iter"
	"slices"

	"scenariorunner/engine/internal/lang/source"
)

// Cause is why a life has ended.
type Cause uint8

// The causes.
const (
	// NotEnded is the cause of a life that goes on.
	NotEnded Cause = iota
	// Released is an ordinary release, by a step or at the end of the case.
	Released
	// Forced is a release by force, as a buggy program would do it.
	Forced
	// RoundEnded is the end of the round of a repeat that made the handle.
	RoundEnded
	// ProcessEnded is the death of the handle's process.
	ProcessEnded
)

// Abrupt reports whether the end comes without notice to other processes.
// Their transfers are then not drained first, and their copies stay usable.
func (c Cause) Abrupt() bool {
	return c == Forced || c == ProcessEnded
}

// Life is the span of one handle, or of one process. The zero value is a life that lies within nothing.
// A nil *Life is a life of which nothing is known: it never ends.
type Life struct {
	// Holder is the caller's own record of the handle.
	Holder any
	// OutlastsRound says that the end of the round that made the life does not end it, as when it has an owner.
	OutlastsRound bool

	parent *Life
	// parts holds the lives that lie directly within this one, oldest first. Some may have ended.
	parts []*Life

	// cause and endedAt say why, and at which step, the life has ended for certain.
	cause   Cause
	endedAt *source.Place
	// mayEndAbruptly and mayEndOrderly say that an earlier step may have ended the life, with or without
	// an abrupt [Cause], and that only a run can tell.
	mayEndAbruptly bool
	mayEndOrderly  bool
}

// New gives a life that lies within a parent, which may be nil.
func New(parent *Life) *Life {
	life := &Life{}
	life.PlaceWithin(parent)
	return life
}

// PlaceWithin makes a new life a part of a parent, which may be nil.
// The part starts with whatever has already happened to the parent.
func (l *Life) PlaceWithin(parent *Life) {
	if parent == nil {
		return
	}
	l.parent = parent
	l.cause = parent.cause
	l.endedAt = parent.endedAt
	l.mayEndAbruptly = parent.mayEndAbruptly
	l.mayEndOrderly = parent.mayEndOrderly
	parent.parts = Append(parent.parts, l)
}

// Within reports whether the life is outer, or lies within outer at any depth.
func (l *Life) Within(outer *Life) bool {
	for ; l != nil; l = l.parent {
		if l == outer {
			return true
		}
	}
	return false
}

// Outer gives the lives that this life lies within, innermost first.
func (l *Life) Outer() []*Life {
	var outer []*Life
	for life := l.parent; life != nil; life = life.parent {
		outer = append(outer, life)
	}
	return outer
}

// All gives the lives that an end of this life would take, in the order in which
// they end: the parts first, newest first, and the life itself last.
func (l *Life) All() iter.Seq[*Life] {
	return func(yield func(*Life) bool) { l.visit(yield) }
}

func (l *Life) visit(yield func(*Life) bool) bool {
	if l == nil || l.Ended() {
		return true
	}
	for _, part := range slices.Backward(l.parts) {
		if !part.visit(yield) {
			return false
		}
	}
	return yield(l)
}

// End ends the life and all that lies within it. A life that has ended keeps its first cause.
// at is the step that ends the life, or nil.
func (l *Life) End(cause Cause, at *source.Place) {
	for life := range l.All() {
		life.cause = cause
		life.endedAt = at
		life.parts = nil
	}
}

// MayEnd is End for a step of which only a run can tell whether it runs and succeeds.
func (l *Life) MayEnd(cause Cause) {
	for life := range l.All() {
		if cause.Abrupt() {
			life.mayEndAbruptly = true
		} else {
			life.mayEndOrderly = true
		}
	}
}

// Cause says why the life has ended for certain, or is [NotEnded].
func (l *Life) Cause() Cause {
	if l == nil {
		return NotEnded
	}
	return l.cause
}

// Ended reports whether the life has ended for certain.
func (l *Life) Ended() bool {
	return l.Cause() != NotEnded
}

// EndedAt gives the step that ended the life, or nil.
func (l *Life) EndedAt() *source.Place {
	return l.endedAt
}

// EndsWithRound reports whether the end of the round that made the life should end it.
func (l *Life) EndsWithRound() bool {
	return !l.Ended() && !l.OutlastsRound
}

// Standing says whether a step can take a handle.
type Standing uint8

// The standings.
const (
	Usable Standing = iota
	Stale
	// Undecided means that only a run can tell.
	Undecided
)

// Standing says whether a step can take the handle itself.
func (l *Life) Standing() Standing {
	switch {
	case l == nil:
		return Undecided
	case l.Ended():
		return Stale
	case l.mayEndAbruptly || l.mayEndOrderly:
		return Undecided
	default:
		return Usable
	}
}

// CopyStanding says whether a step can take a copy of the handle. That depends on the first end alone:
// an orderly end makes copies stale, and an abrupt end leaves them usable.
func (l *Life) CopyStanding() Standing {
	endedOrderly := l.Ended() && !l.Cause().Abrupt()
	switch {
	case l == nil:
		return Undecided
	case endedOrderly && !l.mayEndAbruptly:
		return Stale
	case endedOrderly || l.mayEndOrderly:
		return Undecided
	default:
		return Usable
	}
}

// Append adds an item to a list that is in the order of creation. Before the list grows, it sheds
// the items that have ended, so a repeat of a million rounds takes constant memory and linear time.
func Append[T interface{ Ended() bool }](list []T, item T) []T {
	if len(list) == cap(list) {
		list = slices.DeleteFunc(list, T.Ended)
		list = slices.Grow(list, len(list))
	}
	return append(list, item)
}
