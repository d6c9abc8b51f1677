package workspace

import (
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

type mirrorArgs struct {
	Workspace ops.Ref[*workspace]    `arg:"workspace" is:"parent,written" help:"The workspace, from workspace.create."`
	Tensors   []ops.Ref[*ops.Buffer] `arg:"tensors" is:"read" help:"The buffers to copy, in any memory."`
}

type mirrorResult struct {
	Mirrors []ops.BufferResult `result:"each:tensors" help:"The copy of each tensor, with its shape and dtype."`
}

var mirrorOp = &ops.Spec[mirrorArgs, mirrorResult]{
	Name: "workspace.mirror",
	Help: "Copies tensors into the scratch, side by side from its start, each at the workspace's alignment.",
	Notes: "If the scratch is smaller than `workspace.size` says, the step fails with `no_memory` and nothing is " +
		"copied. A later call writes over the mirrors of an earlier one.",
	Needs: ops.NeedDevice,
	Run: func(c ops.Call, args mirrorArgs) (mirrorResult, error) {
		w := args.Workspace.Get()
		offsets, err := w.place(args.Tensors)
		if err != nil {
			return mirrorResult{}, err
		}
		return w.mirror(c, args.Tensors, offsets)
	},
}

// place gives each tensor's offset in the scratch.
func (w *workspace) place(tensors []ops.Ref[*ops.Buffer]) ([]int64, error) {
	sizes := make([]int64, len(tensors))
	for i, t := range tensors {
		sizes[i] = t.Get().Span.Size
	}
	offsets, total, err := layOut(sizes, w.align)
	if err != nil {
		return nil, err
	}
	if have := w.scratch.Span.Size; total > have {
		return nil, ops.Errorf(ops.NoMemory,
			"the tensors need %d bytes, each rounded up to %d, and the scratch has %d "+
				"(see workspace.size and workspace.resize)",
			total, w.align, have)
	}
	// A tensor may be an earlier mirror. The copies before its own must not overwrite it.
	for i, t := range tensors {
		if memory.Overlap(t.Get().Span, w.scratch.Span.Slice(0, offsets[i])) {
			return nil, ops.Errorf(ops.Invalid,
				"tensors[%d] lies in the part of the scratch that the tensors before it take", i)
		}
	}
	return offsets, nil
}

// mirror copies each tensor to its offset in the scratch, and holds the copy for as long as that scratch lasts.
func (w *workspace) mirror(c ops.Call, tensors []ops.Ref[*ops.Buffer], offsets []int64) (mirrorResult, error) {
	var result mirrorResult
	for i, ref := range tensors {
		t := ref.Get()
		mirror := &ops.Buffer{Span: w.scratch.Span.Slice(offsets[i], t.Span.Size), DType: t.DType, Shape: t.Shape}
		if err := memory.Copy(c, mirror.Span, t.Span); err != nil {
			return mirrorResult{}, err
		}
		result.Mirrors = append(result.Mirrors, ops.HoldBuffer(c, mirror, ops.Lifetime{Within: w.scratch}))
	}
	return result, nil
}
