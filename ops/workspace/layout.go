package workspace

import (
	"fmt"

	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// layOut puts tensors of these sizes one after another, and pads every
// tensor, even the last, to a multiple of align.
func layOut(sizes []int64, align int64) (offsets []int64, total int64, err error) {
	offsets = make([]int64, len(sizes))
	for i, size := range sizes {
		offsets[i] = total
		total, err = memory.Add(total, size, memory.Padding(uint64(size), align))
		if err != nil {
			return nil, 0, fmt.Errorf("tensors[%d]: %w", i, err)
		}
	}
	return offsets, total, nil
}

// tensor is a buffer, or the description of a buffer.
type tensor struct {
	Buffer    ops.Opt[ops.Ref[*ops.Buffer]] `or:""`
	Described ops.Opt[tensorDescription]    `or:""`
}

type tensorDescription struct {
	Shape []int64   `arg:"shape" is:"shrinkable" help:"Its dimensions."`
	DType ops.DType `arg:"dtype" help:"The type of its elements."`
}

func (t tensor) size() (int64, error) {
	if t.Buffer.Set {
		return t.Buffer.Value.Get().Span.Size, nil
	}
	return memory.TensorSize(t.Described.Value.DType, t.Described.Value.Shape)
}

type sizeArgs struct {
	Tensors []tensor `arg:"tensors" is:"read" help:"Buffers, or {shape, dtype} for tensors that need not exist."`
	Align   ops.Size `arg:"align" min:"1" default:"256" help:"The power of two that each tensor's bytes are rounded up to."`
}

type sizeResult struct {
	Bytes int64 `result:"bytes" help:"The least scratch that holds the tensors."`
}

var sizeOp = &ops.Spec[sizeArgs, sizeResult]{
	Name:  "workspace.size",
	Help:  "Computes the scratch that tensors need: the sum of their sizes, each rounded up to the alignment.",
	Notes: "A size that overflows 64 bits is `invalid`.",
	Check: func(args sizeArgs) error { return memory.CheckAlign(int64(args.Align)) },
	Run: func(_ ops.Call, args sizeArgs) (sizeResult, error) {
		sizes := make([]int64, len(args.Tensors))
		for i, t := range args.Tensors {
			size, err := t.size()
			if err != nil {
				return sizeResult{}, fmt.Errorf("tensors[%d]: %w", i, err)
			}
			sizes[i] = size
		}
		_, total, err := layOut(sizes, int64(args.Align))
		return sizeResult{Bytes: total}, err
	},
}
