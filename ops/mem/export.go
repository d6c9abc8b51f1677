package mem

import (
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

func init() {
	allocOp.Export = exportAlloc
	viewOp.Export = exportView
	freeOp.Export = exportFree
	infoOp.Export = exportInfo
	fillOp.Export = exportFill
	copyOp.Export = exportCopy
	readOp.Export = exportRead
	compareOp.Export = exportCompare
}

// declareBuffer declares a C variable for a buffer, and gives the step's results that are known before the run.
// For a view, on is the buffer that it looks into.
func declareBuffer(c ops.CWriter, b *ops.Buffer, on ops.Handle) ops.Handle {
	c.Use(memory.CBuffers)
	shape := make([]any, len(b.Shape))
	for i, dimension := range b.Shape {
		shape[i] = int(dimension)
	}
	c.Gives("size", int(b.Span.Size))
	c.Gives("count", int(b.Count()))
	c.Gives("dtype", string(b.DType))
	c.Gives("shape", shape)
	c.Gives("memory", string(device.Host))
	return c.Declare(ops.CHandle{Type: "buffer", On: on, StandIn: b})
}

func exportAlloc(c ops.CWriter, a allocArgs) error {
	if a.Memory != device.Host {
		return ops.Mistakef("memory", "%s memory", a.Memory)
	}
	r := a.request()
	size, err := memory.TensorSize(r.DType, r.Shape)
	if err != nil {
		return err
	}
	if _, err := memory.Add(size, r.Guard, r.Guard, r.Align, r.Align); err != nil {
		return ops.Errorf(ops.NoMemory, "%d bytes with their guards and alignment are too many", size)
	}

	// Only the low bits of the address are known: the buffer follows the front guard.
	align := max(r.Align, 1)
	address := uint64(r.Guard + memory.Padding(uint64(r.Guard), align))
	standIn := &ops.Buffer{
		Span:       device.Span{Address: address, Size: size, Memory: device.Host},
		DType:      r.DType,
		Shape:      r.Shape,
		Standalone: true,
	}
	made := declareBuffer(c, standIn, ops.Handle{})
	c.Do(made, "%v = allocate(%v, %v, %v);", made, size, align, r.Guard)
	c.AtEnd(made, ops.CFree, made, "release_buffer(%v);", made)
	c.AtEnd(made, ops.CSweep, made, "sweep_buffers();")
	return writeFill(c, made, standIn, a.Fill)
}

// An exported mem.read takes only these dtypes.
var (
	signedIntegers   = []ops.DType{ops.Int8, ops.Int16, ops.Int32, ops.Int64}
	unsignedIntegers = []ops.DType{ops.Uint8, ops.Uint16, ops.Uint32, ops.Uint64, ops.Pointer}
)

func writeFill(c ops.CWriter, h ops.Handle, b *ops.Buffer, f ops.Fill) error {
	fill, err := memory.CFill(c, "fill", f, b)
	if fill != "" {
		c.Do(h, "write_fill(%v, %v);", h, fill)
	}
	return err
}

func exportFill(c ops.CWriter, a fillArgs) error {
	return writeFill(c, a.Buffer.Handle, a.Buffer.Get(), a.Fill)
}

func exportView(c ops.CWriter, a viewArgs) error {
	if a.Align > host.Alignment {
		return ops.Mistakef("align", "an align above %d, which depends on the address", host.Alignment)
	}
	view, err := a.viewOf(a.Buffer.Get())
	if err != nil {
		return err
	}
	offset := int64(view.Span.Address - a.Buffer.Get().Span.Address)
	made := declareBuffer(c, view, a.Buffer.Handle)
	c.Do(made, "%v = view_of(%v, %v, %v);", made, a.Buffer.Handle, offset, view.Span.Size)
	return nil
}

func exportFree(c ops.CWriter, a freeArgs) error {
	b := a.Buffer.Handle
	switch {
	case !a.Buffer.Get().Standalone:
		return ops.Errorf(ops.Invalid, "the buffer is a view")
	case a.Force:
		c.Do(b, "free_by_force(%v);", b)
	default:
		c.Do(b, "free_buffer(%v);", b)
	}
	return nil
}

func exportInfo(c ops.CWriter, _ infoArgs) error {
	c.Gives("memory", string(device.Host))
	return nil
}

func exportCopy(c ops.CWriter, a copyArgs) error {
	if err := a.predict(); err != nil {
		return err
	}
	c.Do(a.To.Handle, "copy_buffer(%v, %v);", a.To.Handle, a.From.Handle)
	return nil
}

func exportRead(c ops.CWriter, a readArgs) error {
	dtype, count, err := a.elements(a.Buffer.Get())
	if err != nil {
		return err
	}
	signed := slices.Contains(signedIntegers, dtype)
	if !signed && !slices.Contains(unsignedIntegers, dtype) {
		return ops.Mistakef("", "elements of %s", dtype)
	}
	// Each element becomes a C expression of its own.
	const maxElements = 4096
	if count > maxElements {
		return ops.Mistakef("", "more than %d elements", maxElements)
	}
	values := make([]ops.CExpr, count)
	for i := range values {
		values[i] = c.Expr("element(%v, %v, %v, %v)", a.Buffer.Handle, i, dtype.Size(), signed)
	}
	c.Gives("values", values)
	c.Gives("dtype", string(dtype))
	return nil
}

func exportCompare(c ops.CWriter, a compareArgs) error {
	actualBuffer, isBuffer := a.Actual.Get().(*ops.Buffer)
	if !isBuffer || a.tolerance().Set {
		return ops.Mistakef("", "anything but the exact bytes of buffers")
	}
	actual := a.Actual.Handle
	expectedBuffer, _ := a.Expected.Handle.Value.Get().(*ops.Buffer)
	if expectedBuffer == nil {
		fill, err := memory.CFill(c, "expected", a.Expected.fill(), actualBuffer)
		c.Do(actual, "compare_with_fill(%v, %v);", actual, fill)
		return err
	}

	if _, err := agree(describeBuffer(actualBuffer), describeBuffer(expectedBuffer), a.tolerance()); err != nil {
		return err
	}
	expected := a.Expected.Handle.Value.Handle
	if expected.Proc == actual.Proc {
		c.Do(actual, "compare_buffers(%v, %v);", actual, expected)
		return nil
	}
	// Between two processes, the expected bytes go through a file.
	c.Do(expected, "show_buffer(%v);", expected)
	c.Do(actual, "compare_with_shown(%v);", actual)
	return nil
}
