package mem

import (
	"slices"

	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

type fillArgs struct {
	Buffer ops.Ref[*ops.Buffer] `arg:"buffer" is:"overwritten" help:"The buffer to write."`
	Fill   ops.Fill             `arg:"fill" help:"Its new contents. A pattern starts at this buffer's first byte, even in a view."`
}

var fillOp = &ops.Spec[fillArgs, ops.None]{
	Name:    "mem.fill",
	Streams: true,
	Help:    "Writes a fill over the whole of a buffer.",
	Notes: "`random`, `seed`, `byte` and `ramp` write raw bytes and ignore the dtype, so a tensor of floats may hold " +
		"NaN.",
	Check:   func(a fillArgs) error { return memory.CheckFill("fill", a.Fill) },
	Predict: fillArgs.predict,
	Run: func(c ops.Call, a fillArgs) (ops.None, error) {
		return ops.None{}, memory.Fill(c, a.Buffer.Get(), a.Fill)
	},
}

type copyArgs struct {
	From ops.Ref[*ops.Buffer] `arg:"from" is:"read" help:"The buffer to read."`
	To   ops.Ref[*ops.Buffer] `arg:"to" is:"overwritten" help:"The buffer to write, of the same size."`
}

var copyOp = &ops.Spec[copyArgs, ops.None]{
	Name:    "mem.copy",
	Help:    "Copies between two buffers of one process, in any kinds of memory.",
	Notes:   "They may overlap. Unequal sizes are `invalid`.",
	Predict: copyArgs.predict,
	Run: func(c ops.Call, a copyArgs) (ops.None, error) {
		return ops.None{}, memory.Copy(c, a.To.Get().Span, a.From.Get().Span)
	},
}

// maxValues bounds the elements that one mem.read brings into a scenario.
const maxValues = 1 << 20

type readArgs struct {
	Buffer ops.Ref[*ops.Buffer] `arg:"buffer" is:"read" help:"The buffer to read, from its start."`
	DType  ops.Opt[ops.DType]   `arg:"dtype" help:"The type to read its bytes as. Left out, it is the buffer's own."`
	Count  ops.Opt[int64]       `arg:"count" max:"1048576" is:"shrinkable" help:"How many elements to read. Left out, it is all of them."`
}

type readResult struct {
	Values []ops.Number `result:"values" help:"The elements, in one flat list."`
	DType  ops.DType    `result:"dtype" help:"Their type. A fraction in expect is rounded to it, as in a fill."`
}

var readOp = &ops.Spec[readArgs, readResult]{
	Name:    "mem.read",
	Help:    "Reads a buffer's elements, for assert and expect.",
	Predict: readArgs.predict,
	Run: func(c ops.Call, a readArgs) (readResult, error) {
		b := a.Buffer.Get()
		dtype, count, err := a.elements(b)
		if err != nil {
			return readResult{}, err
		}
		data := make([]byte, count*dtype.Size())
		if err := b.Read(c, 0, data); err != nil {
			return readResult{}, err
		}
		values := make([]ops.Number, 0, count)
		for element := range slices.Chunk(data, int(dtype.Size())) {
			values = append(values, dtype.Decode(element))
		}
		return readResult{Values: values, DType: dtype}, nil
	},
}

// elements gives the type and the number of the elements that the step reads.
func (a readArgs) elements(b *ops.Buffer) (ops.DType, int64, error) {
	dtype := a.DType.Or(b.DType)
	held := b.Span.Size / dtype.Size()
	count := a.Count.Or(held)
	switch {
	case count > held:
		return "", 0, ops.Errorf(ops.Invalid, "a buffer of %d bytes holds %d elements of %s, not %d",
			b.Span.Size, held, dtype, count)
	case !a.Count.Set && b.Span.Size%dtype.Size() != 0:
		return "", 0, ops.Errorf(ops.Invalid, "%d bytes are not a whole number of %s (give a count)",
			b.Span.Size, dtype)
	case count > maxValues:
		return "", 0, ops.Mistakef("buffer",
			"the buffer has %d elements, and a step reads at most %d (give a count, or use compare or mem.save)",
			count, maxValues)
	}
	return dtype, count, nil
}
