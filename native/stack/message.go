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

// Print sends the trace. A process sends several, each better than the last, in case it is cut short.
func (t Trace) Print() {
	text, _ := json.Marshal(t) // It holds only text and numbers.
	fmt.Fprintf(os.Stderr, "%s%s\n", Marker, text)
}

// Sieve takes the traces out of a process's output.
type Sieve struct {
	// Trace is the latest, or nil. It is never changed in place.
	Trace *Trace
	held  []byte
}

// Sift gives the next piece of output without its traces. What may be the start of one is held back.
func (s *Sieve) Sift(piece []byte) (plain []byte) {
	const longest = 1 << 20
	if s.held == nil && bytes.IndexByte(piece, Marker[0]) < 0 {
		return piece
	}
	rest := append(s.held, piece...)
	for s.held = nil; ; {
		start := bytes.IndexByte(rest, Marker[0])
		if start < 0 {
			return append(plain, rest...)
		}
		plain, rest = append(plain, rest[:start]...), rest[start:]
		if n := min(len(rest), len(Marker)); string(rest[:n]) == Marker[:n] {
			line, after, whole := bytes.Cut(rest[n:], []byte("\n"))
			if !whole && len(rest) < longest {
				s.held = bytes.Clone(rest)
				return plain
			}
			if trace := new(Trace); json.Unmarshal(line, trace) == nil {
				if trace.Began = time.Now(); s.Trace != nil {
					trace.Began = s.Trace.Began
				}
				s.Trace, rest = trace, after
				continue
			}
		}
		plain, rest = append(plain, rest[0]), rest[1:]
	}
}

// Flush gives what was held back, once the output has ended.
func (s *Sieve) Flush() (held []byte) {
	held, s.held = s.held, nil
	return held
}
