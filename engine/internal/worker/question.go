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

// question is what a worker asks of its parent in the middle of a call:
// Size bytes from Offset of a streamed file or, if File is 0, only the time.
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

// ask puts a question to the parent, and reads its bytes into data. Any goroutine of a handler may call it.
func (s *server) ask(q question, data []byte) (r response, err error) {
	if err = errors.Join(s.encoder.Encode(&Reply{Question: &q}), s.writer.Flush()); err == nil {
		err = s.decoder.Decode(&r)
	}
	if err == nil && r.Error != "" {
		err = errors.New(r.Error)
	} else if err == nil {
		_, err = io.ReadFull(s.reader, data)
	}
	return r, err
}

// Deadline implements [ops.Call]. Only the parent knows how long the run has been suspended, so it has the last word.
func (c *call) Deadline() time.Time {
	c.asking.Lock()
	defer c.asking.Unlock()
	if !c.overdue && !time.Now().Before(c.deadline) {
		r, _ := c.ask(question{}, nil) // If the parent is gone, no time is left.
		if c.overdue = r.Left <= 0; !c.overdue {
			c.deadline = time.Now().Add(r.Left)
		}
	}
	return c.deadline
}

// remoteFile is a file that the parent has open.
type remoteFile struct {
	call *call
	id   int
}

func (f remoteFile) ReadAt(data []byte, offset int64) (n int, err error) {
	f.call.asking.Lock()
	defer f.call.asking.Unlock()
	for piece := range slices.Chunk(data, pieceSize) {
		if _, err := f.call.ask(question{f.id, offset + int64(n), int64(len(piece))}, piece); err != nil {
			return n, err
		}
		n += len(piece)
	}
	return n, nil
}

// respond answers a question of a call that has these arguments, and must end by the deadline.
func (p *Process) respond(q question, args any, deadline time.Time) error {
	var r response
	var data []byte
	if q.File != 0 {
		stream := findStream(reflect.ValueOf(args), q.File)
		if stream == nil || q.Size < 0 || q.Size > pieceSize {
			return fmt.Errorf("it asked for %+v", q)
		}
		p.piece = slices.Grow(p.piece[:0], int(q.Size))
		data = p.piece[:q.Size]
		if n, err := stream.Reader().ReadAt(data, q.Offset); n < len(data) {
			data, r.Error = nil, fmt.Sprintf("it could not be read past byte %d of %d: %v", q.Offset+int64(n), stream.Size, err)
		}
	}
	r.Left = clock.Until(deadline)
	if err := p.encoder.Encode(&r); err != nil {
		return err
	}
	_, _ = p.writer.Write(data) // Flush repeats its error.
	return p.writer.Flush()
}

// findStream looks among a call's arguments, which hold all that its worker may read.
func findStream(v reflect.Value, id int) (found *ops.Stream) {
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.Struct:
		if stream, ok := v.Addr().Interface().(*ops.Stream); ok && stream.ID == id {
			return stream
		}
		for i := 0; i < v.NumField() && found == nil; i++ {
			if v.Field(i).CanSet() {
				found = findStream(v.Field(i), id)
			}
		}
	case reflect.Slice, reflect.Array:
		for i := 0; i < v.Len() && found == nil; i++ {
			found = findStream(v.Index(i), id)
		}
	}
	return found
}
