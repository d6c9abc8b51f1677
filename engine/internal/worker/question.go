package worker

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"time"

	"scenariorunner/engine/internal/clock"
	"scenariorunner/ops"
)

// question is a worker's request to its parent in the middle of a call.
// It asks for Size bytes from Offset of a streamed file or, if File is 0, only for the time left.
type question struct {
	File         int
	Offset, Size int64
}

// response answers a question. Unless it has an Error, the bytes follow it raw.
type response struct {
	// Left is the time that the call still has.
	Left  time.Duration
	Error string
}

// pieceSize is the most bytes that one question asks for.
const pieceSize = 1 << 20

// ask puts a question to the parent, and reads the bytes of the response into data. The caller holds [call.asking].
func (s *server) ask(q question, data []byte) (response, error) {
	var r response
	if err := s.encoder.Encode(&Reply{Question: &q}); err != nil {
		return r, err
	}
	if err := s.writer.Flush(); err != nil {
		return r, err
	}
	if err := s.decoder.Decode(&r); err != nil {
		return r, err
	}
	if r.Error != "" {
		return r, errors.New(r.Error)
	}
	_, err := io.ReadFull(s.reader, data)
	return r, err
}

// Deadline implements [ops.Call]. Only the parent knows how long the run has been suspended,
// so a deadline that has passed stands only once the parent has confirmed it.
func (c *call) Deadline() time.Time {
	c.asking.Lock()
	defer c.asking.Unlock()
	if c.overdue || time.Now().Before(c.deadline) {
		return c.deadline
	}
	r, _ := c.ask(question{}, nil) // If the parent is gone, no time is left.
	if r.Left > 0 {
		c.deadline = time.Now().Add(r.Left)
	} else {
		c.overdue = true
	}
	return c.deadline
}

// remoteFile is a file that the parent has open.
type remoteFile struct {
	call *call
	id   int
}

// ReadAt implements [io.ReaderAt].
func (f remoteFile) ReadAt(data []byte, offset int64) (int, error) {
	f.call.asking.Lock()
	defer f.call.asking.Unlock()
	read := 0
	for piece := range slices.Chunk(data, pieceSize) {
		q := question{File: f.id, Offset: offset + int64(read), Size: int64(len(piece))}
		if _, err := f.call.ask(q, piece); err != nil {
			return read, err
		}
		read += len(piece)
	}
	return read, nil
}

// respond answers a question, on the parent's side. args and deadline are those of the call under way.
func (p *Process) respond(q question, args any, deadline time.Time) error {
	var r response
	var data []byte
	if q.File != 0 {
		// The worker may read only the files among the call's arguments.
		stream := findStream(reflect.ValueOf(args), q.File)
		if stream == nil || q.Size < 0 || q.Size > pieceSize {
			return fmt.Errorf("it asked for %+v", q)
		}
		var err error
		if data, err = p.readPiece(stream, q); err != nil {
			r.Error = err.Error()
		}
	}
	r.Left = clock.Until(deadline)
	if err := p.encoder.Encode(&r); err != nil {
		return err
	}
	_, _ = p.writer.Write(data) // Flush repeats this error.
	return p.writer.Flush()
}

// readPiece gives the bytes that a question asks for. They are valid until the next question.
func (p *Process) readPiece(stream *ops.Stream, q question) ([]byte, error) {
	p.piece = slices.Grow(p.piece[:0], int(q.Size))
	data := p.piece[:q.Size]
	n, err := stream.Reader().ReadAt(data, q.Offset)
	if n < len(data) {
		return nil, fmt.Errorf("it could not be read past byte %d of %d: %w", q.Offset+int64(n), stream.Size, err)
	}
	return data, nil
}

// findStream looks for the stream with an id in a value, at any depth. It gives nil if there is none.
func findStream(v reflect.Value, id int) *ops.Stream {
	v = reflect.Indirect(v)
	switch v.Kind() {
	case reflect.Struct:
		stream, isStream := v.Addr().Interface().(*ops.Stream)
		if isStream && stream.ID == id {
			return stream
		}
		for i := range v.NumField() {
			if !v.Field(i).CanSet() {
				continue // The field is not exported.
			}
			if found := findStream(v.Field(i), id); found != nil {
				return found
			}
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			if found := findStream(v.Index(i), id); found != nil {
				return found
			}
		}
	}
	return nil
}
