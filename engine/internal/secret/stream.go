package secret

import (
	"strings"
)

// Stream masks text that comes in pieces, any of which may end within a credential.
// The zero value is ready.
type Stream struct {
	// held is the end of the text so far, if that end may be the start of a credential or of its label.
	held string
}

// Next takes a piece, and gives all the text that is now safe to pass on.
func (s *Stream) Next(piece []byte) []byte {
	t := known.Load()
	if t == nil {
		return piece
	}
	text := Hide(s.held + string(piece))

	// Hold back the longest end of the text with which any credential starts.
	safe := len(text)
	for _, spelling := range t.spellings {
		for start := max(len(text)-len(spelling)+1, 0); start < safe; start++ {
			if strings.HasPrefix(spelling, text[start:]) {
				safe = start
			}
		}
	}

	// A short or plain credential is masked only after its label, and the two may come in different pieces.
	// So hold back enough text for both. Whole lines need not wait, unless the last of them ends with a label.
	lineStart := strings.LastIndexByte(text, '\n') + 1
	for _, c := range t.labelled {
		start := max(len(text)-len(c.value)-longestLabel, 0)
		if !c.isLabelledBy(text[:lineStart]) {
			start = max(start, lineStart)
		}
		safe = min(safe, start)
	}
	s.held = text[safe:]
	return []byte(text[:safe])
}

// End gives the text that is still held back.
func (s *Stream) End() []byte {
	rest := s.held
	s.held = ""
	return []byte(rest)
}
