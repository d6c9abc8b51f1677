package npy

import (
	"io"
	"slices"
)

// swapper reads big-endian numbers as little-endian ones.
type swapper struct {
	file *io.SectionReader
	// width is the size of a number in bytes.
	width int64
}

// ReadAt implements [io.ReaderAt], for bytes that lie within the file.
func (s swapper) ReadAt(data []byte, offset int64) (int, error) {
	// A read that starts or ends inside a number needs the whole number.
	skip := offset % s.width
	count := (skip + int64(len(data)) + s.width - 1) / s.width
	numbers := data
	if count*s.width != int64(len(data)) {
		numbers = make([]byte, count*s.width)
	}
	if n, err := s.file.ReadAt(numbers, offset-skip); n < len(numbers) {
		return 0, err
	}
	for number := range slices.Chunk(numbers, int(s.width)) {
		slices.Reverse(number)
	}
	return copy(data, numbers[skip:]), nil
}

// limits bound the memory and the reads of a [transposer], in bytes.
type limits struct {
	// band is the size of the part of the array that is held in C order.
	band int64
	// read is the size of the longest read of the file.
	read int64
	// gap is the longest stretch of unwanted bytes that is read along, because another read would cost more.
	gap int64
}

var defaultLimits = limits{band: 48 << 20, read: 1 << 20, gap: 16 << 10}

// transposer reads an array that is stored in Fortran order as if it were in C order.
//
// Neighbours in C order lie far apart in the file, so it gathers a band of the array at a time, in one
// pass over the file. A band has one index on each outer axis, a range on the band's own axis, and all
// of the inner axes. A slice is the part of a band that has one index on the band's axis.
type transposer struct {
	file   *io.SectionReader
	limits limits
	// width is the size of an element in bytes.
	width int64
	// outer and inner are the dimensions before and after the band's axis.
	outer, inner []int64
	// length is the dimension of the band's axis.
	length int64
	// sliceSize is the size of a slice in bytes.
	sliceSize int64

	// band holds the bytes in C order from bandStart on.
	band      []byte
	bandStart int64
	// chunk holds the file's bytes from chunkStart on.
	chunk      []byte
	chunkStart int64
}

// newTransposer takes an array that is not empty. The band's axis is the outermost whose slices fit in a band.
func newTransposer(file *io.SectionReader, shape []int64, width int64, l limits) *transposer {
	axis := len(shape) - 1
	sliceSize := width
	for axis > 0 && sliceSize*shape[axis] <= l.band {
		sliceSize *= shape[axis]
		axis--
	}
	return &transposer{
		file:      file,
		limits:    l,
		width:     width,
		outer:     shape[:axis],
		length:    shape[axis],
		inner:     shape[axis+1:],
		sliceSize: sliceSize,
	}
}

// ReadAt implements [io.ReaderAt], for bytes that lie within the file. Only one goroutine may call it.
func (t *transposer) ReadAt(data []byte, offset int64) (int, error) {
	n := 0
	for n < len(data) {
		at := offset + int64(n)
		if at < t.bandStart || at >= t.bandStart+int64(len(t.band)) {
			if err := t.gatherBand(at / t.sliceSize); err != nil {
				// Both may be half read, and must not serve a later call.
				t.band, t.chunk = nil, nil
				return n, err
			}
		}
		n += copy(data[n:], t.band[at-t.bandStart:])
	}
	return n, nil
}

// gatherBand makes the band that starts with the given slice of the array.
func (t *transposer) gatherBand(firstSlice int64) error {
	first := firstSlice % t.length
	count := min(t.length-first, max(1, t.limits.band/t.sliceSize))
	t.bandStart = firstSlice * t.sliceSize
	t.band = resized(t.band, count*t.sliceSize)

	// In the file, each place in a slice has one run, with an element for each slice of the band.
	outerOffset, step := t.locate(firstSlice / t.length)
	runStart := outerOffset + first*step
	runSize := (count-1)*step + t.width
	runStep := t.length * step

	index := make([]int64, len(t.inner))
	place := int64(0)
	for ; runStart < t.file.Size(); runStart += runStep {
		// Where the runs lie close together, one read takes several of them.
		readEnd := runStart + runSize
		if runStep-runSize <= t.limits.gap {
			readEnd = t.file.Size()
		}
		for slice := range count {
			element, err := t.element(runStart+slice*step, readEnd)
			if err != nil {
				return err
			}
			copy(t.band[slice*t.sliceSize+place:], element)
		}
		place = t.nextPlace(index, place)
	}
	return nil
}

// locate takes the indices of the outer axes, as one number in C order. It gives the offset in
// the file of their first element, and the bytes from one index of the band's axis to the next.
func (t *transposer) locate(outerIndex int64) (offset, step int64) {
	step = t.width
	for _, dimension := range slices.Backward(t.outer) {
		offset = offset*dimension + outerIndex%dimension*t.width
		outerIndex /= dimension
		step *= dimension
	}
	return offset, step
}

// nextPlace advances the indices of the inner axes in Fortran order, and gives their new offset in a slice.
func (t *transposer) nextPlace(index []int64, place int64) int64 {
	stride := t.sliceSize
	for axis, dimension := range t.inner {
		stride /= dimension
		index[axis]++
		if index[axis] < dimension {
			return place + stride
		}
		index[axis] = 0
		place -= (dimension - 1) * stride
	}
	return place
}

// element gives the element at an offset of the file. If that takes a read, it reads ahead up to readEnd.
func (t *transposer) element(offset, readEnd int64) ([]byte, error) {
	if offset < t.chunkStart || offset+t.width > t.chunkStart+int64(len(t.chunk)) {
		t.chunkStart = offset
		t.chunk = resized(t.chunk, min(readEnd-offset, max(t.limits.read, t.width)))
		if n, err := t.file.ReadAt(t.chunk, offset); n < len(t.chunk) {
			return nil, err
		}
	}
	return t.chunk[offset-t.chunkStart:][:t.width], nil
}

// resized gives size bytes of any value, in the memory of data if that has room.
func resized(data []byte, size int64) []byte {
	if size > int64(cap(data)) {
		return make([]byte, size)
	}
	return data[:size]
}
