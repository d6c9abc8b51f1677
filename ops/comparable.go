package ops

import (
	"fmt"
	"strconv"
	"strings"

	"scenariorunner/native/device"
)

// The built-in kinds that implement [Comparable].
const (
	BufferKind    Kind = "buffer"
	CacheKind     Kind = "cache"
	ReferenceKind Kind = "reference"
	// ObjectKind is that of a Python object. One that is an array is compared as a buffer is.
	ObjectKind Kind = "object"
)

// Comparable is a resource, of any kind, that compare takes. The [Contents] of both sides
// must agree in Layout, which for a buffer is "", and in DType and Shape. A cache is
// compared with a reference, pool by pool, or with another cache, token by token.
type Comparable interface {
	Resource
	// Contents lays the resource out for comparison with one of the other kind,
	// which may live in another process. It may be called many times in a step,
	// so it should be cheap, and leave the work to Window.
	Contents(c Call, other Kind) (Contents, error)
}

// Contents is a [Comparable] as one run of elements, which need not lie
// together in memory. It lasts until the handler returns.
type Contents struct {
	DType DType
	// Shape is a tensor's. Two sides with several dimensions each must have the same.
	Shape []int64
	// Size is in bytes.
	Size int64
	// Layout says, for people, all that gives the elements their order. Two
	// sides whose layouts differ are a mismatch.
	Layout string
	// Untyped says that DType is uint8 only because padding lies among the elements. A tolerance is then refused.
	Untyped bool
	// Window gives the bytes from offset on: at least one element, and at most
	// limit bytes. Both are multiples of the element size, and their sum is at
	// most Size. The span may be scratch memory, valid until the next call.
	Window func(offset, limit int64) (device.Span, error)
	// Place names the element at offset, such as "sequence 0, plane k, head 1, token 2, dim 3".
	Place func(offset int64) string
	// Close, if set, gives back the scratch memory.
	Close func() error
}

// read fills data with the bytes from offset on.
func (contents Contents) read(c Call, offset int64, data []byte) error {
	for len(data) > 0 {
		span, err := contents.Window(offset, int64(len(data)))
		if err != nil {
			return err
		}
		window := &Buffer{Span: span, DType: Uint8}
		if err := window.Read(c, 0, data[:span.Size]); err != nil {
			return err
		}
		offset += span.Size
		data = data[span.Size:]
	}
	return nil
}

// Contents implements [Comparable].
func (b *Buffer) Contents(Call, Kind) (Contents, error) {
	return Contents{
		DType:  b.DType,
		Shape:  b.Shape,
		Size:   b.Span.Size,
		Place:  b.place,
		Window: func(offset, limit int64) (device.Span, error) { return b.Span.Slice(offset, limit), nil },
	}, nil
}

func (b *Buffer) place(offset int64) string {
	if b.DType == Uint8 && len(b.Shape) <= 1 {
		return fmt.Sprintf("offset %d", offset)
	}
	index := make([]string, len(b.Shape))
	rest := offset / b.DType.Size()
	for axis := len(b.Shape) - 1; axis >= 0; axis-- {
		index[axis] = strconv.FormatInt(rest%b.Shape[axis], 10)
		rest /= b.Shape[axis]
	}
	return fmt.Sprintf("index [%s] (offset %d)", strings.Join(index, ", "), offset)
}
