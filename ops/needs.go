package ops

import (
	"slices"
	"strings"
	"unique"
)

// Needs is a set of things that a step or a case requires of the machine.
// Equal sets are ==, and the zero value is empty.
type Needs struct {
	// joined holds the items, sorted and separated by spaces. It is interned, which keeps a million cases small.
	// An item has one of these spellings:
	//
	//	ucx-cuda   a word of `requires`
	//	ucx:       the use of a back end
	//	ucx:rma    a feature of a back end
	//	+device    the device, or with +gpu a real one
	//	+sharing   buffers that other processes can map
	joined unique.Handle[string]
}

var (
	// NeedDevice asks for the device of [Call.Device]. An emulated one meets it.
	NeedDevice = needsOf("+device")
	// NeedGPU asks for that device too, and skips the case where it is emulated.
	NeedGPU = needsOf("+device", "+gpu")
	// NeedSharing has every process of the case allocate its buffers so that other processes can map them.
	// [Settings.Needs] tells a worker so before its first allocation.
	NeedSharing = needsOf("+sharing")
)

// Using gives the needs of a step that uses these back ends. Emulation meets them.
func Using(backends ...*Backend) Needs {
	items := make([]string, len(backends))
	for i, b := range backends {
		items[i] = useOf(b.Name)
	}
	return needsOf(items...)
}

// Feature gives the needs of a step that uses a back end with one of its [Backend.Features].
func Feature(backend, feature string) Needs {
	return needsOf(useOf(backend), useOf(backend)+feature)
}

// Requiring gives the needs that words of `requires` stand for. Emulation never meets them.
func Requiring(words ...string) Needs { return needsOf(words...) }

// useOf gives the item for the use of a back end. Its colon keeps it apart from the words of `requires`.
func useOf(backend string) string { return backend + ":" }

func needsOf(items ...string) Needs {
	if len(items) == 0 {
		return Needs{}
	}
	sorted := slices.Compact(slices.Sorted(slices.Values(items)))
	return Needs{unique.Make(strings.Join(sorted, " "))}
}

// String lists the items of the set.
func (n Needs) String() string {
	if n == (Needs{}) {
		return ""
	}
	return n.joined.Value()
}

func (n Needs) items() []string { return strings.Fields(n.String()) }

func (n Needs) hasItem(wanted string) bool {
	for item := range strings.SplitSeq(n.String(), " ") {
		if item == wanted {
			return true
		}
	}
	return false
}

// Has reports whether the set holds every item of the other set.
func (n Needs) Has(other Needs) bool {
	if n == other {
		return true
	}
	for item := range strings.FieldsSeq(other.String()) {
		if !n.hasItem(item) {
			return false
		}
	}
	return true
}

// Uses reports whether the set holds the use of the back end with this name.
func (n Needs) Uses(backend string) bool { return n.hasItem(useOf(backend)) }

// With gives the union of two sets.
func (n Needs) With(other Needs) Needs {
	switch {
	case n.Has(other):
		return n
	case other.Has(n):
		return other
	default:
		return needsOf(slices.Concat(n.items(), other.items())...)
	}
}

// Without gives the items of the set that the other set lacks.
func (n Needs) Without(other Needs) Needs {
	return needsOf(slices.DeleteFunc(n.items(), other.hasItem)...)
}

// Common gives the items that both sets hold.
func (n Needs) Common(other Needs) Needs { return n.Without(n.Without(other)) }

// MarshalText lets a set travel to a worker.
func (n Needs) MarshalText() ([]byte, error) { return []byte(n.String()), nil }

// UnmarshalText reads what [Needs.MarshalText] wrote.
func (n *Needs) UnmarshalText(text []byte) error {
	*n = needsOf(strings.Fields(string(text))...)
	return nil
}
