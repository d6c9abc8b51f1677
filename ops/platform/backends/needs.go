package backends

import (
	"slices"
	"strings"
	"unique"

	"scenariorunner/ops"
)

// Needs is a set of things required of the machine. Equal sets are ==, and the zero value is empty.
type Needs struct {
	platform ops.Need
	// words holds words of `requires`, sorted and joined by spaces. A handle keeps a million cases small.
	words unique.Handle[string]
}

// everyWord stands for the back ends that have probes, whichever they are.
const everyWord = "*"

// unprobed starts the word for a back end that has no probe, and so is never lacking.
const unprobed = "+"

// Sets that the engine asks for by name.
var (
	// Device is what a step may need when nothing is known of its arguments.
	Device = Needs{platform: ops.NeedDevice}
	// HostFields is all that `host` tells of.
	HostFields = Needs{platform: ops.NeedUCX | ops.NeedDevice | ops.NeedGDR}.With(Required(everyWord))
	// Everything asks for a machine's whole record.
	Everything = HostFields.With(Needs{platform: ops.NeedUCXCUDA})
)

// TouchesGDR reports whether a step with these needs goes through GDRCopy.
func (n Needs) TouchesGDR() bool { return n.platform&ops.NeedGDR != 0 }

// Required gives what words of `requires` ask for.
func Required(words ...string) Needs {
	if len(words) == 0 {
		return Needs{}
	}
	return Needs{words: unique.Make(strings.Join(slices.Compact(slices.Sorted(slices.Values(words))), " "))}
}

// Declared gives what an op's declaration, or its traits, ask for.
func Declared(needs ops.Need, uses []*ops.Backend) Needs {
	n := Needs{platform: needs}
	for _, b := range uses {
		word := b.Name
		if b.Probe == nil {
			word = unprobed + b.Name
		}
		n = n.With(Needs{words: unique.Make(word)})
	}
	return n
}

func (n Needs) wordList() []string {
	if n.words == (unique.Handle[string]{}) {
		return nil
	}
	return strings.Fields(n.words.Value())
}

// With gives the union of two sets.
func (n Needs) With(other Needs) Needs {
	switch none := (unique.Handle[string]{}); {
	case n.words == none:
		n.words = other.words
	case other.words != none && other.words != n.words:
		n.words = Required(append(n.wordList(), other.wordList()...)...).words
	}
	n.platform |= other.platform
	return n
}

// Common gives what both sets hold.
func (n Needs) Common(other Needs) Needs {
	others := other.wordList()
	common := Required(slices.DeleteFunc(n.wordList(), func(word string) bool { return !slices.Contains(others, word) })...)
	common.platform = n.platform & other.platform
	return common
}

// Has reports whether the set holds all of another.
func (n Needs) Has(other Needs) bool { return n.With(other) == n }
