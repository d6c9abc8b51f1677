package stack

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"time"
)

// Marker starts a line of standard error that holds a [Trace] as JSON. That
// stream passes any launcher, and is read even while no step is running.
const Marker = "\x1erunner-stack "

// longestTrace bounds the output that a [Sieve] holds back while it waits for the end of a line.
const longestTrace = 1 << 20

// Print sends the trace. A process may be cut short, so it sends several traces, each better than the last.
func (t Trace) Print() {
	text, _ := json.Marshal(t) // It holds only text and numbers.
	fmt.Fprintf(os.Stderr, "%s%s\n", Marker, text)
}

// Sieve takes the traces out of a process's output.
type Sieve struct {
	// Trace is the latest trace, or nil. It is never changed in place.
	Trace *Trace
	// held is output that may be the start of a trace.
	held []byte
}

// Sift gives the next piece of output without its traces. It holds back output that may be the start of a trace.
func (s *Sieve) Sift(piece []byte) []byte {
	if s.held == nil && bytes.IndexByte(piece, Marker[0]) < 0 {
		return piece
	}
	var plain []byte
	rest := append(s.Flush(), piece...)
	for {
		// Pass on the output up to the next possible marker.
		start := bytes.IndexByte(rest, Marker[0])
		if start < 0 {
			return append(plain, rest...)
		}
		plain = append(plain, rest[:start]...)
		rest = rest[start:]

		// The piece may end within the marker, or within the trace's line.
		markerLength := min(len(rest), len(Marker))
		if string(rest[:markerLength]) == Marker[:markerLength] {
			line, after, complete := bytes.Cut(rest[markerLength:], []byte("\n"))
			if !complete && len(rest) < longestTrace {
				s.held = bytes.Clone(rest)
				return plain
			}
			if s.takeTrace(line) {
				rest = after
				continue
			}
		}

		// The byte only looked like the start of a trace.
		plain = append(plain, rest[0])
		rest = rest[1:]
	}
}

// takeTrace makes a line of JSON the latest trace. It reports false if the line holds no trace.
func (s *Sieve) takeTrace(line []byte) bool {
	trace := &Trace{Began: time.Now()}
	if err := json.Unmarshal(line, trace); err != nil {
		return false
	}
	if s.Trace != nil {
		trace.Began = s.Trace.Began
	}
	s.Trace = trace
	return true
}

// Flush gives the output that was held back, and forgets it. Call it once the output has ended.
func (s *Sieve) Flush() []byte {
	held := s.held
	s.held = nil
	return held
}
