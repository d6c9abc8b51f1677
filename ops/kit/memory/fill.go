package memory

import (
	"bytes"
	"fmt"
	"io"

	"scenariorunner/native/device"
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

// CopyTo fills a buffer with Data from offset on. Numbers are made where the buffer lies, and all else comes a piece at a time.
func (s Source) CopyTo(c ops.Call, b *ops.Buffer, offset int64) error {
	if numbers, ok := s.Data.(generated); ok {
		if done, err := numbers.fill(c, b.Span, offset); done {
			return err
		}
		s.Data = numbers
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
// not suit them are a mistake in the named argument. Both random and none give
// the zero Source, as they stand for no bytes in particular.
func Resolve(argument string, f ops.Fill, dtype ops.DType, size int64) (Source, error) {
	var data io.ReaderAt
	err := CheckFill(argument, f)
	switch r := f.Recipe.Value; {
	case err != nil:
		return Source{}, err
	case r.Generated():
		numbers := generated{unseeded: r.Unseeded()}
		numbers.Numbers, err = numbersOf(r, dtype, size/dtype.Size())
		data = numbers
	case f.Word.Value == ops.FillZero:
		return patterned(device.Constant, 0), nil
	case r.Seed.Set:
		return patterned(device.Seeded, uint64(r.Seed.Value)), nil
	case r.Byte.Set:
		return patterned(device.Constant, uint64(r.Byte.Value)), nil
	case r.Ramp.Set:
		return patterned(device.Ramp, uint64(r.Ramp.Value%256)), nil
	case r.Values.Set:
		data, err = encodeValues(r.Values.Value, dtype, size)
	case r.File.Set:
		data, err = fileData(r.File.Value, dtype, size)
	}
	if err != nil {
		return Source{}, ops.Mistakef(argument, "%v", err)
	}
	return Source{Data: data, argument: argument, file: f.Recipe.Value.File.Value.Name}, nil
}

func patterned(kind device.PatternKind, value uint64) Source {
	return Source{Pattern: ops.Some(device.Pattern{Kind: kind, Value: value})}
}

// Fill applies an argument named fill to a buffer.
func Fill(c ops.Call, b *ops.Buffer, f ops.Fill) error {
	source, err := Resolve("fill", Signed(f, b), b.DType, b.Span.Size)
	if err != nil {
		return err
	}
	if !f.Recipe.Set && f.Word.Or(ops.FillRandom) == ops.FillRandom {
		source = patterned(device.Seeded, c.Seed())
	}
	if source.Data != nil {
		return source.CopyTo(c, b, 0)
	} else if !source.Pattern.Set {
		return nil
	}
	store, err := StoreOf(c, b.Span.Memory)
	if err != nil {
		return err
	}
	return store.Fill(b.Span, source.Pattern.Value)
}

func encodeValues(values []ops.Number, dtype ops.DType, size int64) (io.ReaderAt, error) {
	if count := size / dtype.Size(); int64(len(values)) != count {
		return nil, fmt.Errorf("the list has %d values, and the buffer has %d elements of %s", len(values), count, dtype)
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

// PredictFill gives the mistake that [Resolve] will find, unless it is in a file, which only a run reads.
func PredictFill(argument string, f ops.Fill, dtype ops.DType, size int64) error {
	if f.Recipe.Value.File.Set {
		return nil
	}
	_, err := Resolve(argument, f, dtype, size)
	return err
}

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
