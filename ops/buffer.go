package ops

import (
	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

// Buffer is a run of bytes in any memory, seen as a tensor. It does not change
// once it is held, though its bytes do.
type Buffer struct {
	Span  device.Span
	DType DType
	// Shape's product is the number of elements in Span.
	Shape []int64
	// Backing, if set, is told of each handler that takes the buffer or a view of it.
	Backing Backing
	// Guards, if set, watches the guards around the allocation that the buffer lies in.
	Guards Watcher
	// OnRelease, if set, gives back what the buffer holds. A view has none.
	OnRelease func() error
	// Standalone says that the buffer is part of nothing else, so mem.free may end it.
	Standalone bool
	// BitFields says that int32 elements are sets of bits, so a fill may also spell them unsigned.
	BitFields bool
}

// Backing is the storage behind a [Buffer] whose bytes mirror others, such as
// an emulated mapping. Its methods are as in [Bracketed]. A handler that takes
// two views of one buffer enters twice, then leaves twice.
type Backing interface {
	Enter() error
	Leave() error
}

// Kind implements [Resource].
func (*Buffer) Kind() Kind { return BufferKind }

// Release implements [Resource].
func (b *Buffer) Release() error {
	if b.OnRelease == nil {
		return nil
	}
	return b.OnRelease()
}

// Enter implements [Bracketed].
func (b *Buffer) Enter() error {
	if b.Backing == nil {
		return nil
	}
	return b.Backing.Enter()
}

// Leave implements [Bracketed].
func (b *Buffer) Leave() error {
	if b.Backing == nil {
		return nil
	}
	return b.Backing.Leave()
}

// Count is the number of elements.
func (b *Buffer) Count() int64 { return b.Span.Size / b.DType.Size() }

// View gives a buffer over size bytes from offset, to be held within b. A view
// of the whole keeps the shape, a view of whole elements keeps the dtype, and
// any other is of bytes.
func (b *Buffer) View(offset, size int64) (*Buffer, error) {
	if offset < 0 || size < 0 || offset > b.Span.Size || size > b.Span.Size-offset {
		return nil, Errorf(Invalid, "%d bytes at offset %d do not fit in a buffer of %d", size, offset, b.Span.Size)
	}
	view := &Buffer{
		Span:      b.Span.Slice(offset, size),
		DType:     b.DType,
		Shape:     b.Shape,
		Backing:   b.Backing,
		Guards:    b.Guards,
		BitFields: b.BitFields,
	}
	if size != b.Span.Size {
		if offset%b.DType.Size() != 0 || size%b.DType.Size() != 0 {
			view.DType = Uint8
		}
		view.Shape = []int64{view.Count()}
	}
	return view, nil
}

// Read fills data with the buffer's bytes from offset on, whatever its memory.
func (b *Buffer) Read(c Call, offset int64, data []byte) error {
	return b.stage(c, offset, data, func(d device.Device, part, staging device.Span, data []byte) error {
		if d != nil {
			if err := d.Copy(staging, part); err != nil {
				return err
			}
		}
		copy(data, host.Bytes(staging))
		return nil
	})
}

// Write stores data in the buffer from offset on, whatever its memory.
func (b *Buffer) Write(c Call, offset int64, data []byte) error {
	return b.stage(c, offset, data, func(d device.Device, part, staging device.Span, data []byte) error {
		copy(host.Bytes(staging), data)
		if d == nil {
			return nil
		}
		return d.Copy(part, staging)
	})
}

// stagingSize bounds the host memory that Read and Write borrow.
const stagingSize = 4 << 20

// stagedMove moves data to or from a part of a buffer, by way of staging, which is host memory of the same size.
// A buffer in host memory is its own staging, and d is then nil.
type stagedMove func(d device.Device, part, staging device.Span, data []byte) error

// stage calls move for each piece of data in turn. A device needs the staging, since it takes nothing from Go's heap.
func (b *Buffer) stage(c Call, offset int64, data []byte, move stagedMove) error {
	view, err := b.View(offset, int64(len(data)))
	if err != nil {
		return err
	}
	whole := view.Span
	if whole.Memory == device.Host {
		return move(nil, whole, whole, data)
	}
	d, err := c.Device()
	if err != nil {
		return err
	}
	staging, err := host.Alloc(min(whole.Size, stagingSize))
	if err != nil {
		return err
	}
	defer host.Free(staging)
	for at := int64(0); at < whole.Size; at += stagingSize {
		size := min(whole.Size-at, stagingSize)
		if err := move(d, whole.Slice(at, size), staging.Slice(0, size), data[at:at+size]); err != nil {
			return err
		}
	}
	return nil
}

// BufferResult is a buffer as a result, or as a field of one.
type BufferResult struct {
	Self    Ref[*Buffer]  `result:"self" help:"The buffer."`
	Size    int64         `result:"size" help:"Its length in bytes."`
	Count   int64         `result:"count" help:"The number of its elements."`
	DType   DType         `result:"dtype" help:"The type of its elements: uint8 for plain bytes."`
	Shape   []int64       `result:"shape" help:"Its dimensions, outermost first."`
	Address int64         `result:"address" help:"The address of its first byte, in its own process."`
	Memory  device.Memory `result:"memory" help:"Its kind of memory."`
}

// SharedKind implements [Shared].
func (BufferResult) SharedKind() SharedKind {
	return SharedKind{
		Name: "buffer",
		Help: "A buffer is a range of host or GPU memory. Pass it to an op by its name, " +
			"and read its fields in an expression, as in `$(data.size)`.",
	}
}

// HoldBuffer is [Hold] for a buffer, and describes it.
func HoldBuffer(c Call, b *Buffer, l Lifetime) BufferResult {
	return BufferResult{
		Self:    Hold(c, b, l),
		Size:    b.Span.Size,
		Count:   b.Count(),
		DType:   b.DType,
		Shape:   b.Shape,
		Address: int64(b.Span.Address),
		Memory:  b.Span.Memory,
	}
}
