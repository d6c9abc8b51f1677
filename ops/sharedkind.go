package ops

import "reflect"

// SharedKind names a kind of argument or result that several ops have, such as a fill.
// The reference describes the kind once, and each op refers to it by name.
type SharedKind struct {
	// Name is the word that `runner ops NAME` takes. It must differ from that of every other kind.
	Name string
	// Help says in a few sentences what a value of the kind is.
	Help string
	// Whole is the type that the reference describes. Set it only if several types declare
	// this kind, as the alternatives of a union may. The default is the type that declares the kind.
	Whole reflect.Type
}

// Shared is a type of argument or result that declares a [SharedKind].
// A struct that embeds such a type is not of that kind: it only has the kind's keys among its own.
type Shared interface {
	SharedKind() SharedKind
}
