package ops

// Note is a fact that a handler leaves with its case, for the coordinators of later steps.
// It outlives its process, and the resources that it speaks of.
type Note struct {
	// Topic says who is to read the note, and how.
	Topic string
	Text  string
}
