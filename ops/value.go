package ops

import (
	"bytes"
	"io"
)

// Opt is a value that may be left out. Use it in place of a pointer, which
// would lose a zero on its way to the worker.
type Opt[T any] struct {
	Value T
	Set   bool
}

// Some gives an Opt that is set.
func Some[T any](v T) Opt[T] { return Opt[T]{Value: v, Set: true} }

// Or gives the value if it is set, and otherwise fallback.
func (o Opt[T]) Or(fallback T) T {
	if o.Set {
		return o.Value
	}
	return fallback
}

// IsOptional marks every Opt for the engine.
func (Opt[T]) IsOptional() {}

// Size is a count of bytes.
type Size int64

// Enum is a string type with a fixed set of words. Scenarios may write them in any letter case.
type Enum interface {
	// Words lists the values, and maps other accepted spellings to them.
	Words() (words []string, aliases map[string]string)
}

// Address is "host:port". One off loopback needs --trust.
type Address string

// InputFile is a file that a scenario names. The engine reads it, under the
// trust rules, so it reaches a worker on any machine.
type InputFile struct {
	Name string
	// Data is the whole file, unless the op has [Spec.Streams].
	Data []byte
	// Stream stands in for Data if the op has [Spec.Streams].
	Stream Stream
}

// Open gives the file's bytes, whether or not the op streams. They can be read until the handler returns.
func (f InputFile) Open() *io.SectionReader {
	if f.Stream.ID != 0 {
		return f.Stream.Reader()
	}
	return io.NewSectionReader(bytes.NewReader(f.Data), 0, int64(len(f.Data)))
}

// Stream is the engine's name for a file that stays in the runner's own process. Ops use [InputFile.Open].
type Stream struct {
	ID      int
	Size    int64
	content io.ReaderAt
}

// Bind says how this process reaches the file.
func (s *Stream) Bind(content io.ReaderAt) { s.content = content }

// Reader reads a Stream that is bound.
func (s *Stream) Reader() *io.SectionReader { return io.NewSectionReader(s.content, 0, s.Size) }

// OutputFile is a path under --out, for [Coordinator.Create].
type OutputFile string
