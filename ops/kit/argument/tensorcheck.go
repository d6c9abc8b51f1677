package argument

import "slices"

// This file holds the rules of a tensor map. The driver has most of them too, but says only "invalid argument".

const (
	mostTensorDimensions = 5
	// tensorAlign must divide a tensor's address, its strides, and the bytes of a row of its box.
	tensorAlign = 16
	// mostBoxBytes is the most shared memory that a thread block can have.
	mostBoxBytes = 227 << 10
	// hugeSize is more bytes than any buffer has. Sizes are capped there, so that they cannot overflow.
	hugeSize = 1 << 56
)

// CheckTensorMaps refuses a tensor map among the values that the driver would refuse, or that reaches
// past its buffer. Outside a worker, it checks as much as is known of each buffer.
func CheckTensorMaps(values []Value) error {
	for _, value := range values {
		for _, scalar := range value.Scalars() {
			var err error
			if scalar.tensor != nil {
				err = scalar.tensor.check()
			} else if scalar.Target != nil {
				err = CheckTensorMaps([]Value{*scalar.Target})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (t tensor) check() error {
	// The buffer's shape counts elements of the buffer's own dtype.
	if t.buffer != nil && t.DType.Set && !t.GlobalDim.Set && t.DType.Value.size() != t.buffer.DType.Size() {
		return t.invalid("dtype", "dtype %s differs in size from the buffer's %s, so global_dim is needed",
			t.DType.Value, t.buffer.DType)
	}
	t = t.withDefaults()
	for _, check := range []func() error{t.checkDimensions, t.checkModes, t.checkBox, t.checkStrides, t.checkBuffer} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// invalid gives a failure at one of the map's keys. For a key that is left out, it is placed at the map.
func (t tensor) invalid(key, format string, args ...any) error {
	return Invalid(t.name+"."+key, "%s: "+format, append([]any{t.name}, args...)...)
}

func (t tensor) checkDimensions() error {
	rank := len(t.BoxDim)
	switch {
	case rank < 1 || rank > mostTensorDimensions:
		return t.invalid("box_dim", "a tensor has 1 to %d dimensions, and box_dim has %d", mostTensorDimensions, rank)
	case t.GlobalDim.Set && len(t.GlobalDim.Value) != rank:
		return t.invalid("box_dim",
			"box_dim has %d dimensions, and the tensor has %d (global_dim is %v; left out, it is the shape, reversed)",
			rank, len(t.GlobalDim.Value), t.GlobalDim.Value)
	case slices.Contains(t.GlobalDim.Value, 0):
		return t.invalid("global_dim", "the tensor is empty")
	case len(t.ElementStrides.Value) != rank:
		return t.invalid("element_strides", "element_strides needs %d items, one for each dimension", rank)
	case t.GlobalStrides.Set && len(t.GlobalStrides.Value) != rank-1:
		return t.invalid("global_strides",
			"global_strides has %d items and needs %d, one for each dimension but the innermost",
			len(t.GlobalStrides.Value), rank-1)
	}
	return nil
}

func (t tensor) checkModes() error {
	switch {
	case !slices.Contains(swizzles, t.Swizzle):
		return t.invalid("swizzle", "swizzle must be 32B, 64B, 128B or 0, not %d", t.Swizzle)
	case !slices.Contains(l2Promotions, t.L2Promotion):
		return t.invalid("l2_promotion", "l2_promotion must be 64B, 128B, 256B or 0, not %d", t.L2Promotion)
	case t.OOBFill == "nan" && t.DType.Set && !t.DType.Value.isFloat():
		return t.invalid("oob_fill", "oob_fill: nan needs a floating-point dtype, and TMA sees %s", t.DType.Value)
	}
	return nil
}

func (t tensor) checkBox() error {
	if !t.DType.Set {
		return nil
	}
	rowBytes := t.BoxDim[0] * t.DType.Value.size()
	if rowBytes%tensorAlign != 0 {
		return t.invalid("box_dim",
			"box_dim[0], the innermost dimension, is %d bytes, and must be a multiple of %d", rowBytes, tensorAlign)
	}
	if t.Swizzle != 0 && rowBytes > int64(t.Swizzle) {
		return t.invalid("box_dim",
			"box_dim[0], the innermost dimension, is %d bytes, more than the swizzle's %d", rowBytes, t.Swizzle)
	}
	boxBytes := rowBytes
	for i := 1; i < len(t.BoxDim); i++ {
		step := t.ElementStrides.Value[i]
		boxBytes *= (t.BoxDim[i] + step - 1) / step
	}
	if boxBytes > mostBoxBytes {
		return t.invalid("box_dim", "the box is %d bytes, and a thread block's shared memory holds at most %d",
			boxBytes, mostBoxBytes)
	}
	return nil
}

func (t tensor) checkStrides() error {
	for i, stride := range t.GlobalStrides.Value {
		if stride%tensorAlign != 0 {
			return t.invalid("global_strides",
				"the stride of dimension %d is %d bytes, and must be a multiple of %d (global_strides can pad it)",
				i+1, stride, tensorAlign)
		}
	}
	return nil
}

func (t tensor) checkBuffer() error {
	if t.buffer == nil {
		return nil
	}
	span := t.buffer.Span
	if skew := span.Address % tensorAlign; skew != 0 {
		return Invalid(t.name, "%s: the buffer must start on a multiple of %d bytes, and starts %d past one",
			t.name, tensorAlign, skew)
	}

	// reach is the offset just past the tensor's last element.
	reach := t.GlobalDim.Value[0] * t.DType.Value.size()
	for i, stride := range t.GlobalStrides.Value {
		reach += cappedProduct(t.GlobalDim.Value[i+1]-1, stride)
	}
	if reach > span.Size {
		return t.invalid("global_dim",
			"the tensor reaches past its buffer of %d bytes: global_dim %v with global_strides %v spans %d",
			span.Size, t.GlobalDim.Value, t.GlobalStrides.Value, reach)
	}
	return nil
}

func cappedProduct(a, b int64) int64 {
	if b != 0 && a > hugeSize/b {
		return hugeSize
	}
	return a * b
}
