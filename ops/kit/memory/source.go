package memory

import (
	"bytes"
	"fmt"
	"io"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/npy"
)

// Source is the bytes that a fill stands for: a pattern if that is set, else Data.
type Source struct {
	Pattern ops.Opt[device.Pattern]
	Data    io.ReaderAt
	// argument and file name Data in messages.
	argument, file string
}

// Read fills piece with Data from offset on.
func (s Source) Read(piece []byte, offset int64) error {
	if n, err := s.Data.ReadAt(piece, offset); n < len(piece) {
		return ops.Mistakef(s.argument, "%q: %v", s.file, err)
	}
	return nil
}

// CopyTo fills a buffer with Data from offset on. Generated numbers are computed in the
// buffer's own memory. All other data is copied through the host, a piece at a time.
func (s Source) CopyTo(c ops.Call, b *ops.Buffer, offset int64) error {
	if numbers, ok := s.Data.(generated); ok {
		if numbers.unseeded {
			numbers.Seed = c.Seed()
		}
		if numbers.areWhole(offset, b.Span.Size) {
			return numbers.fill(c, b.Span, offset)
		}
		s.Data = numbers // The pieces must follow the new seed.
	}

	const pieceSize = 4 << 20
	piece := make([]byte, min(b.Span.Size, pieceSize))
	for at := int64(0); at < b.Span.Size; at += pieceSize {
		piece = piece[:min(b.Span.Size-at, pieceSize)]
		if err := s.Read(piece, offset+at); err != nil {
			return err
		}
		if err := b.Write(c, at, piece); err != nil {
			return err
		}
	}
	return nil
}

// Resolve works out a fill for size bytes of dtype. Values or a file that do
// not suit those bytes are a mistake in the named argument. Both random and none
// give a Source with no pattern and no data, as they stand for no bytes in particular.
func Resolve(argument string, f ops.Fill, dtype ops.DType, size int64) (Source, error) {
	if err := CheckFill(argument, f); err != nil {
		return Source{}, err
	}
	recipe := f.Recipe.Value
	var data io.ReaderAt
	var err error
	switch {
	case recipe.Generated(): // This case comes first, since uniform and normal may have a seed too.
		numbers := generated{unseeded: recipe.Unseeded()}
		numbers.Numbers, err = numbersOf(recipe, dtype, size/dtype.Size())
		data = numbers
	case f.Word.Value == ops.FillZero:
		return patterned(device.Constant, 0), nil
	case recipe.Seed.Set:
		return patterned(device.Seeded, uint64(recipe.Seed.Value)), nil
	case recipe.Byte.Set:
		return patterned(device.Constant, uint64(recipe.Byte.Value)), nil
	case recipe.Ramp.Set:
		return patterned(device.Ramp, uint64(recipe.Ramp.Value%256)), nil
	case recipe.Values.Set:
		data, err = encodeValues(recipe.Values.Value, dtype, size)
	case recipe.File.Set:
		data, err = fileData(recipe.File.Value, dtype, size)
	}
	if err != nil {
		return Source{}, ops.Mistakef(argument, "%v", err)
	}
	return Source{Data: data, argument: argument, file: recipe.File.Value.Name}, nil
}

func patterned(kind device.PatternKind, value uint64) Source {
	return Source{Pattern: ops.Some(device.Pattern{Kind: kind, Value: value})}
}

func encodeValues(values []ops.Number, dtype ops.DType, size int64) (io.ReaderAt, error) {
	if count := size / dtype.Size(); int64(len(values)) != count {
		return nil, fmt.Errorf("the list has %d values, and the buffer has %d elements of %s",
			len(values), count, dtype)
	}
	data := make([]byte, size)
	for i, value := range values {
		if err := dtype.Encode(data[int64(i)*dtype.Size():], value); err != nil {
			return nil, fmt.Errorf("values[%d]: %w", i, err)
		}
	}
	return bytes.NewReader(data), nil
}

// OpenArray gives the elements of an .npy file, whatever their type and shape.
// A file that is no array is a mistake in the named argument.
func OpenArray(argument string, file ops.InputFile) (Source, npy.Array, error) {
	array, err := npy.Parse(file.Open())
	if err != nil {
		return Source{}, array, ops.Mistakef(argument, "%q: %v", file.Name, err)
	}
	return Source{Data: array.Data, argument: argument, file: file.Name}, array, nil
}

// fileData gives the bytes of a file, or the elements of an .npy file. Plain bytes take elements of any type.
func fileData(file ops.InputFile, dtype ops.DType, size int64) (io.ReaderAt, error) {
	data := file.Open()
	if npy.Named(file.Name) {
		array, err := npy.Parse(data)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", file.Name, err)
		}
		if dtype != ops.Uint8 && !array.Holds(dtype) {
			return nil, fmt.Errorf("%q holds elements of type %q, which are not %s", file.Name, array.Descr, dtype)
		}
		data = array.Data
	}
	if data.Size() != size {
		return nil, fmt.Errorf("%q holds %d bytes of data, and the buffer has %d", file.Name, data.Size(), size)
	}
	return data, nil
}

// generated is the Data of a fill by value. Its bytes never end.
type generated struct {
	device.Numbers
	// unseeded says that each buffer draws a seed of its own.
	unseeded bool
}

// areWhole reports whether size bytes from offset on start and end between two elements.
func (g generated) areWhole(offset, size int64) bool {
	return offset%g.Size == 0 && size%g.Size == 0
}

// ReadAt implements [io.ReaderAt].
func (g generated) ReadAt(to []byte, offset int64) (int, error) {
	firstElement := offset / g.Size
	if g.areWhole(offset, int64(len(to))) {
		host.GenerateNumbers(to, g.Numbers, firstElement)
		return len(to), nil
	}
	// The read may cut an element at either end.
	count := int64(len(to))/g.Size + 2
	elements := make([]byte, count*g.Size)
	host.GenerateNumbers(elements, g.Numbers, firstElement)
	return copy(to, elements[offset%g.Size:]), nil
}

// fill computes whole elements in the span's own memory, from the byte at offset on.
func (g generated) fill(c ops.Call, to device.Span, offset int64) error {
	firstElement := offset / g.Size
	if to.Memory == device.Host {
		return host.FillNumbers(to, g.Numbers, firstElement)
	}
	d, err := c.Device()
	if err != nil {
		return err
	}
	return d.FillNumbers(to, g.Numbers, firstElement)
}
