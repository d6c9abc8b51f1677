package ops

import "slices"

// Note is a fact that a handler leaves with its case, for the coordinators of later steps.
// It outlives its process, and the resources that it speaks of.
type Note struct {
	// Topic says who is to read the note, and how.
	Topic string
	Text  string
}

// The engine itself reads the notes of these topics, for the case's bundle.
const (
	// UsedFile has the absolute path of a file that the user's code has found by itself. A bundle carries the file.
	UsedFile = "used file"
	// UsedPackage has the name of an installed package, a space and its version. A replay names those that differ.
	UsedPackage = "used package"
)

// MostNotes is how many notes a case keeps on each topic.
const MostNotes = 256

// Notes holds the latest notes on each topic, the latest first.
type Notes map[string][]Note

// Add puts a note first among those of its topic. An equal note, or else the oldest beyond [MostNotes], makes way.
func (all Notes) Add(n Note) {
	earlier := slices.DeleteFunc(all[n.Topic], func(other Note) bool { return other == n })
	all[n.Topic] = slices.Insert(earlier[:min(len(earlier), MostNotes-1)], 0, n)
}
