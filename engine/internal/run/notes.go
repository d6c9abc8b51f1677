package run

import (
	"slices"

	"scenariorunner/ops"
)

// keepNotes takes in the notes of a reply. The caller holds [runningCase.mu].
func (c *runningCase) keepNotes(notes []ops.Note) {
	for _, note := range notes {
		if c.keepAsEvidence(note) || c.keepAsTransport(note) {
			continue
		}
		if c.notes == nil {
			c.notes = ops.Notes{}
		}
		c.notes.Add(note)
	}
}

// Notes implements [ops.Coordinator].
func (c *runningCase) Notes(topic string) []ops.Note {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.notes[topic])
}
