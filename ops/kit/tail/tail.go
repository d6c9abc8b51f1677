// Package tail keeps the end of what a process prints, and knows whether that is all of it.
package tail

import "strings"

const (
	// Limit is the most bytes that [Buffer.Text] gives.
	Limit = 1 << 20
	// endSize is the most bytes that [End] gives.
	endSize = 64 << 10
)

// Buffer holds at least the last [Limit] bytes that were added to it. The zero value is empty.
type Buffer struct {
	kept    []byte
	dropped bool
}

// Add appends text. Old bytes are dropped in batches, so that each is moved once at most.
func (b *Buffer) Add(text []byte) {
	if len(b.kept) > 2*Limit {
		b.kept = append(b.kept[:0], b.kept[len(b.kept)-Limit:]...)
		b.dropped = true
	}
	b.kept = append(b.kept, text...)
}

// Bytes gives all that the buffer holds, valid until the next Add, and whether earlier bytes were dropped.
func (b *Buffer) Bytes() (kept []byte, dropped bool) { return b.kept, b.dropped }

// Text gives the last [Limit] bytes as valid UTF-8, and whether there were more.
func (b *Buffer) Text() (text string, cut bool) {
	start := max(len(b.kept)-Limit, 0)
	return strings.ToValidUTF8(string(b.kept[start:]), "\uFFFD"), b.dropped || start > 0
}

// Reset empties the buffer.
func (b *Buffer) Reset() { *b = Buffer{kept: b.kept[:0]} }

// End gives the last 64 KiB of a text, for the `tail` of a result.
func End(text string) string { return strings.ToValidUTF8(text[max(len(text)-endSize, 0):], "") }
