package exprvalue

import "scenariorunner/engine/internal/lang/source"

// Life records, while a file is checked, whether a handle has been released for
// certain. Nothing is known of a nil one.
type Life struct {
	children []*Life
	endedAt  *source.Place
}

// NewLife gives a life that ends with any of its parents: other handles, and its process.
func NewLife(parents ...*Life) *Life {
	l := &Life{}
	for _, parent := range parents {
		if parent.Ended() != nil {
			l.End(parent.endedAt)
		} else if parent != nil {
			parent.children = append(parent.children, l)
		}
	}
	return l
}

// End ends the life, unless it has ended, and all that end with it.
func (l *Life) End(at *source.Place) {
	if l.endedAt == nil {
		l.endedAt = at
		for _, child := range l.children {
			child.End(at)
		}
	}
}

// Ended gives the step that ended the handle, or nil.
func (l *Life) Ended() *source.Place {
	if l == nil {
		return nil
	}
	return l.endedAt
}
