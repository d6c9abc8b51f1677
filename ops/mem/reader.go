package mem

import (
	"fmt"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// stagingSize bounds the host memory that a reader borrows.
const stagingSize = 4 << 20

// side is one half of a comparison.
type side struct {
	Handle ops.Ref[ops.Comparable]
	// Other is the kind of the other half.
	Other ops.Kind
}

// sides gives the two sides of a step that compares two handles.
func (a compareArgs) sides() (actual, expected side) {
	expectedHandle := a.Expected.Handle.Value
	actual = side{Handle: a.Actual, Other: expectedHandle.Kind}
	expected = side{Handle: expectedHandle, Other: a.Actual.Kind}
	return actual, expected
}

func (s side) open(c ops.Call) (*reader, error) {
	contents, err := s.Handle.Get().Contents(c, s.Other)
	return &reader{Contents: contents, call: c}, err
}

// reader gives the bytes of one side, in their own memory or on the host.
type reader struct {
	ops.Contents
	call ops.Call
	// last is the latest window, which starts at lastOffset. It is kept, since a window may be costly to make.
	last       device.Span
	lastOffset int64
	// staging is host memory for bytes that the CPU cannot read in place. The first use allocates it.
	staging device.Span
}

// sourceReader reads size bytes of a fill. If the fill has Data, its first byte is the reader's byte at start.
func sourceReader(c ops.Call, source memory.Source, start, size int64) *reader {
	r := &reader{call: c}
	r.Size = size
	r.Window = func(offset, limit int64) (device.Span, error) {
		span, err := r.stage(min(limit, stagingSize))
		if err != nil {
			return span, err
		}
		if source.Pattern.Set {
			host.Generate(host.Bytes(span), source.Pattern.Value, offset)
			return span, nil
		}
		return span, source.Read(host.Bytes(span), offset-start)
	}
	return r
}

// generateOnDevice makes a fill's reader compute its windows on the device.
// If the device has no room for a window, the reader goes on computing them on the host.
func (r *reader) generateOnDevice(source memory.Source) {
	const windowSize = 64 << 20
	d, err := r.call.Device()
	if err != nil {
		return
	}
	room, err := memory.Alloc(r.call, memory.Request{Memory: device.Global, Shape: []int64{min(r.Size, windowSize)}})
	if err != nil {
		return
	}
	r.Close = room.Release
	r.Window = func(offset, limit int64) (device.Span, error) {
		span := room.Span.Slice(0, min(limit, room.Span.Size))
		if pattern := source.Pattern.Value; source.Pattern.Set {
			// A ramp goes on from the window's offset, and a constant does not care.
			if pattern.Kind == device.Ramp {
				pattern.Value += uint64(offset)
			}
			return span, d.Fill(span, pattern)
		}
		return span, source.CopyTo(r.call, &ops.Buffer{Span: span, DType: ops.Uint8}, offset)
	}
}

func (r *reader) description() description {
	return description{DType: r.DType, Shape: r.Shape, Size: r.Size, Layout: r.Layout, Untyped: r.Untyped}
}

// window gives the first of the bytes from offset to end, in their own memory.
func (r *reader) window(offset, end int64) (device.Span, error) {
	inLast := r.lastOffset <= offset && offset < r.lastOffset+r.last.Size
	if !inLast {
		span, err := r.Window(offset, end-offset)
		if err != nil {
			return device.Span{}, err
		}
		if span.Size <= 0 {
			return device.Span{}, fmt.Errorf("the contents end at byte %d of %d", offset, r.Size)
		}
		r.last = span
		r.lastOffset = offset
	}
	skip := offset - r.lastOffset
	return r.last.Slice(skip, min(r.last.Size-skip, end-offset)), nil
}

// onHost gives the bytes of s, which are at most stagingSize, in memory that the CPU can read.
// They are valid until the next call.
func (r *reader) onHost(s device.Span) (device.Span, error) {
	if s.Memory.OnHost() {
		return s, nil
	}
	staging, err := r.stage(s.Size)
	if err != nil {
		return staging, err
	}
	return staging, memory.Copy(r.call, staging, s)
}

// stage gives size bytes of the staging memory.
func (r *reader) stage(size int64) (device.Span, error) {
	if r.staging.Size == 0 {
		staging, err := host.Alloc(min(r.Size, stagingSize))
		if err != nil {
			return device.Span{}, err
		}
		r.staging = staging
	}
	return r.staging.Slice(0, size), nil
}

// each calls use with the bytes from offset to end, a piece at a time.
func (r *reader) each(offset, end int64, use func(piece []byte)) error {
	for offset < end {
		span, err := r.window(offset, end)
		if err != nil {
			return err
		}
		if span, err = r.onHost(span.Slice(0, min(span.Size, stagingSize))); err != nil {
			return err
		}
		use(host.Bytes(span))
		offset += span.Size
	}
	return nil
}

// bytes gives a copy of the bytes from offset to end.
func (r *reader) bytes(offset, end int64) ([]byte, error) {
	data := make([]byte, 0, end-offset)
	err := r.each(offset, end, func(piece []byte) { data = append(data, piece...) })
	return data, err
}

// close gives back the reader's memory. It sets *err if that fails and nothing has failed before.
func (r *reader) close(err *error) {
	host.Free(r.staging)
	if r.Close == nil {
		return
	}
	closeErr := r.Close()
	if *err == nil {
		*err = closeErr
	}
}
