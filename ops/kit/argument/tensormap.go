package argument

import (
	"cmp"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// TensorMap holds the keys of a TMA descriptor. They are named after the parameters of cuTensorMapEncodeTiled.
type TensorMap struct {
	Buffer         ops.Opt[ops.Ref[*ops.Buffer]] `arg:"buffer" either:"buffer" is:"written" help:"The tensor, if the kernel both reads and writes it."`
	In             ops.Opt[ops.Ref[*ops.Buffer]] `arg:"in" either:"in" is:"read" help:"The tensor, if it must come back unchanged."`
	Out            ops.Opt[ops.Ref[*ops.Buffer]] `arg:"out" either:"out" is:"overwritten" help:"The tensor, if the kernel writes it and does not read it. The whole buffer first gets random bytes."`
	BoxDim         []int64                       `arg:"box_dim" min:"1" max:"256" help:"The elements of one tile in each dimension, innermost first."`
	GlobalDim      ops.Opt[[]int64]              `arg:"global_dim" min:"1" max:"4294967296" help:"The elements of the tensor in each dimension, innermost first. Left out, it is the buffer's shape, reversed."`
	GlobalStrides  ops.Opt[[]int64]              `arg:"global_strides" max:"1099511627775" help:"The bytes between neighbours in each dimension but the innermost. Left out, the tensor has no gaps."`
	ElementStrides ops.Opt[[]int64]              `arg:"element_strides" min:"1" max:"8" help:"The step within a tile in each dimension, in elements. Left out, each is 1."`
	DType          ops.Opt[tensorType]           `arg:"dtype" help:"The type of an element. Left out, it is the buffer's."`
	Swizzle        ops.Size                      `arg:"swizzle" default:"0" help:"The span within which a tile's 16-byte chunks are permuted in shared memory: 32B, 64B, 128B, or 0 for none."`
	L2Promotion    ops.Size                      `arg:"l2_promotion" default:"0" help:"The size in which L2 fetches from memory: 64B, 128B, 256B, or 0 for no promotion."`
	OOBFill        oobFill                       `arg:"oob_fill" default:"zero" help:"What a load gives for elements outside the tensor."`
}

// Each of these lists, and the words of each enum below, are in the order of the driver's values.
var (
	swizzles     = []ops.Size{0, 32, 64, 128}
	l2Promotions = []ops.Size{0, 64, 128, 256}
)

type (
	tensorType string
	oobFill    string
)

// Words implements [ops.Enum].
func (tensorType) Words() ([]string, map[string]string) {
	return []string{
		"uint8", "uint16", "uint32", "int32", "uint64", "int64",
		"fp16", "fp32", "fp64", "bf16", "fp32_ftz", "tf32", "tf32_ftz",
	}, nil
}

// Words implements [ops.Enum].
func (oobFill) Words() ([]string, map[string]string) { return []string{"zero", "nan"}, nil }

// driverValue gives the driver's value for a word, or -1 if it has none.
func driverValue[E interface {
	~string
	ops.Enum
}](word E) int {
	words, _ := word.Words()
	return slices.Index(words, string(word))
}

// tensorTypeOf gives the type in which TMA moves a dtype. One that TMA does not know moves as unsigned integers.
func tensorTypeOf(dtype ops.DType) tensorType {
	if driverValue(tensorType(dtype)) >= 0 {
		return tensorType(dtype)
	}
	return map[int64]tensorType{1: "uint8", 2: "uint16", 4: "uint32", 8: "uint64"}[dtype.Size()]
}

func (t tensorType) size() int64 {
	if t == "fp32_ftz" || t == "tf32" || t == "tf32_ftz" {
		return ops.FP32.Size()
	}
	return ops.DType(t).Size()
}

// isFloat relies on the driver's order, in which all floating-point types follow the integers.
func (t tensorType) isFloat() bool { return driverValue(t) >= driverValue(tensorType("fp16")) }

// tensorMapAlign is the alignment of a CUtensorMap in CUDA 12's header. CUDA 13's has 128.
const tensorMapAlign = 64

// value lays the map out as CUDA declares it: a struct of 16 words, which are zero until [Scratch.Place] sets them.
func (t TensorMap) value(at place) Value {
	use := Use{Buffer: t.Buffer.Value.Get(), Access: InOut, at: at}
	if t.In.Set {
		use.Buffer, use.Access = t.In.Value.Get(), In
	}
	if t.Out.Set {
		use.Buffer, use.Access = t.Out.Value.Get(), Out
	}

	word := zero(ops.Uint64)
	word.at = at
	whole := joinMembers(slices.Repeat([]Value{word}, device.TensorMapBytes/len(word.Bytes)))
	whole.Align = tensorMapAlign
	whole.MemberAlign = tensorMapAlign
	whole.Uses = []Use{use}
	whole.tensor = &tensor{TensorMap: t, buffer: use.Buffer, name: at.String() + ".tensor_map"}
	whole.Members[0].tensor = whole.tensor
	return whole
}

// tensor is a [TensorMap] at its place in a step.
type tensor struct {
	TensorMap
	// buffer is nil if `runner check` knows nothing of the buffer.
	buffer *ops.Buffer
	name   string
}

// withDefaults fills in the keys that are left out, as far as the buffer is known.
func (t tensor) withDefaults() tensor {
	if t.buffer != nil {
		t.DType = ops.Some(cmp.Or(t.DType.Value, tensorTypeOf(t.buffer.DType)))
	}
	if t.buffer != nil && !t.GlobalDim.Set {
		t.GlobalDim = ops.Some(slices.Clone(t.buffer.Shape))
		slices.Reverse(t.GlobalDim.Value)
	}
	if !t.ElementStrides.Set {
		t.ElementStrides = ops.Some(slices.Repeat([]int64{1}, len(t.BoxDim)))
	}
	if !t.GlobalStrides.Set && t.DType.Set && len(t.GlobalDim.Value) > 0 {
		t.GlobalStrides = ops.Some(denseStrides(t.GlobalDim.Value, t.DType.Value.size()))
	}
	return t
}

// denseStrides gives the strides of a tensor without gaps.
func denseStrides(dimensions []int64, elementSize int64) []int64 {
	strides := []int64{}
	stride := elementSize
	for _, dimension := range dimensions[:len(dimensions)-1] {
		stride = cappedProduct(stride, dimension)
		strides = append(strides, stride)
	}
	return strides
}

// encode gives the bytes of the CUtensorMap.
func (t tensor) encode(c ops.Call) ([]byte, error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	opened, err := c.Device()
	if err != nil {
		return nil, err
	}
	gpu, ok := opened.(device.Loader)
	if !ok {
		return nil, ops.Lackingf("a tensor map needs a real GPU")
	}
	t = t.withDefaults()
	encoded, err := gpu.EncodeTensorMap(device.TensorMap{
		Address:        t.buffer.Span.Address,
		DataType:       driverValue(t.DType.Value),
		Swizzle:        slices.Index(swizzles, t.Swizzle),
		L2Promotion:    slices.Index(l2Promotions, t.L2Promotion),
		OOBFill:        driverValue(t.OOBFill),
		GlobalDim:      t.GlobalDim.Value,
		BoxDim:         t.BoxDim,
		ElementStrides: t.ElementStrides.Value,
		GlobalStrides:  t.GlobalStrides.Value,
	})
	if err != nil {
		failed := ops.Classify(err)
		failed.Argument = t.name
		return nil, failed
	}
	return encoded, nil
}
