package memory

import (
	"fmt"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/internal/npy"
)

// Source is the bytes that a fill stands for: a pattern if that is set, else Data.
type Source struct {
	Pattern ops.Opt[device.Pattern]
	Data    []byte
}

// Resolve works out a fill for size bytes of dtype. Values or a file that do
// not suit them are a mistake in the named argument. Both random and none give
// the zero Source, as they stand for no bytes in particular.
func Resolve(argument string, f ops.Fill, dtype ops.DType, size int64) (Source, error) {
	var data []byte
	var err error
	switch r := f.Recipe.Value; {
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
	return Source{Data: data}, nil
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
	if !source.Pattern.Set {
		return b.Write(c, 0, source.Data)
	}
	store, err := StoreOf(c, b.Span.Memory)
	if err != nil {
		return err
	}
	return store.Fill(b.Span, source.Pattern.Value)
}

func encodeValues(values []ops.Number, dtype ops.DType, size int64) ([]byte, error) {
	if count := size / dtype.Size(); int64(len(values)) != count {
		return nil, fmt.Errorf("the list has %d values, and the buffer has %d elements of %s", len(values), count, dtype)
	}
	data := make([]byte, size)
	for i, value := range values {
		if err := dtype.Encode(data[int64(i)*dtype.Size():], value); err != nil {
			return nil, fmt.Errorf("values[%d]: %w", i, err)
		}
	}
	return data, nil
}

func fileData(file ops.InputFile, dtype ops.DType, size int64) ([]byte, error) {
	data := file.Data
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
	if int64(len(data)) != size {
		return nil, fmt.Errorf("%q holds %d bytes of data, and the buffer has %d", file.Name, len(data), size)
	}
	return data, nil
}
