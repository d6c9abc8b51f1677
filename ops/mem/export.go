package mem

import (
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

func init() {
	allocOp.Export, viewOp.Export, freeOp.Export, infoOp.Export = exportAlloc, exportView, exportFree, exportInfo
	fillOp.Export, copyOp.Export, readOp.Export, compareOp.Export = exportFill, exportCopy, exportRead, exportCompare
}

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
	} else if _, err := memory.Add(size, r.Guard, r.Guard, r.Align, r.Align); err != nil {
		return ops.Errorf(ops.NoMemory, "%d bytes with their guards and alignment are too many", size)
	}
	// Only the low bits of the address are known: it follows the front guard.
	address := uint64(r.Guard + memory.Padding(uint64(r.Guard), max(r.Align, 1)))
	b := &ops.Buffer{Span: device.Span{Address: address, Size: size, Memory: device.Host}, DType: r.DType, Shape: r.Shape, Standalone: true}
	made := declareBuffer(c, b, ops.Handle{})
	c.Do(made, "%v = allocate(%v, %v, %v);", made, size, max(r.Align, 1), r.Guard)
	c.AtEnd(made, ops.CFree, made, "release_buffer(%v);", made)
	c.AtEnd(made, ops.CSweep, made, "sweep_buffers();")
	return writeFill(c, made, b, a.Fill)
}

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
	view, err := a.of(a.Buffer.Get())
	if err != nil {
		return err
	}
	made := declareBuffer(c, view, a.Buffer.Handle)
	c.Do(made, "%v = view_of(%v, %v, %v);", made, a.Buffer.Handle, int64(view.Span.Address-a.Buffer.Get().Span.Address), view.Span.Size)
	return nil
}

func exportFree(c ops.CWriter, a freeArgs) error {
	switch b := a.Buffer.Handle; {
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
	const most = 4096
	dtype, count, err := a.elements(a.Buffer.Get())
	signed := slices.Contains([]ops.DType{ops.Int8, ops.Int16, ops.Int32, ops.Int64}, dtype)
	switch {
	case err != nil:
		return err
	case !signed && !slices.Contains([]ops.DType{ops.Uint8, ops.Uint16, ops.Uint32, ops.Uint64, ops.Pointer}, dtype):
		return ops.Mistakef("", "elements of %s", dtype)
	case count > most:
		return ops.Mistakef("", "more than %d elements", most)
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
	actual, isBuffer := a.Actual.Get().(*ops.Buffer)
	if !isBuffer || a.tolerance().Set {
		return ops.Mistakef("", "anything but the exact bytes of buffers")
	}
	h, other := a.Actual.Handle, a.Expected.Handle.Value
	expected, _ := other.Get().(*ops.Buffer)
	if expected == nil {
		fill, err := memory.CFill(c, "expected", a.Expected.fill(), actual)
		c.Do(h, "compare_with_fill(%v, %v);", h, fill)
		return err
	}
	if _, err := agree(describeBuffer(actual), describeBuffer(expected), a.tolerance()); err != nil {
		return err
	}
	if other.Proc == h.Proc {
		c.Do(h, "compare_buffers(%v, %v);", h, other.Handle)
	} else {
		c.Do(other.Handle, "show_buffer(%v);", other.Handle)
		c.Do(h, "compare_with_shown(%v);", h)
	}
	return nil
}
