package run

import (
	"cmp"
	"slices"

	"scenariorunner/ops"
)

// noteBook holds the notes of a case, each once. [runningCase.mu] guards it.
type noteBook struct {
	// lastWritten orders the notes, by the value that written had when each was last written.
	lastWritten map[ops.Note]int
	written     int
}

func (b *noteBook) add(notes []ops.Note) {
	for _, note := range notes {
		if b.lastWritten == nil {
			b.lastWritten = map[ops.Note]int{}
		}
		b.written++
		b.lastWritten[note] = b.written
	}
}

// Notes implements [ops.Coordinator].
func (s *runningStep) Notes(topic string) []ops.Note {
	s.mu.Lock()
	defer s.mu.Unlock()
	var notes []ops.Note
	for note := range s.notes.lastWritten {
		if note.Topic == topic {
			notes = append(notes, note)
		}
	}
	slices.SortFunc(notes, func(a, b ops.Note) int { return cmp.Compare(s.notes.lastWritten[b], s.notes.lastWritten[a]) })
	return notes
}
