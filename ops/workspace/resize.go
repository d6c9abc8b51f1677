package workspace

import (
	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

type resizeArgs struct {
	Workspace ops.Ref[*workspace] `arg:"workspace" is:"parent,written" help:"The workspace, from workspace.create."`
	Size      ops.Size            `arg:"size" is:"shrinkable" help:"The bytes of scratch that are needed."`
}

type resizeResult struct {
	Size    int64            `result:"size" help:"The bytes of scratch now."`
	Grew    bool             `result:"grew" help:"Whether the scratch was replaced."`
	Scratch ops.BufferResult `result:"scratch" help:"The scratch now."`
}

var resizeOp = &ops.Spec[resizeArgs, resizeResult]{
	Name: "workspace.resize",
	Help: "Replaces the scratch with one of exactly this size, unless it is large enough already.",
	Notes: "Growth loses the contents, and makes the old scratch, its views and its mirrors `stale`. The step fails " +
		"with `busy` while a request or a pin uses any of them. The old scratch is freed first, so after " +
		"`no_memory` the workspace has a size of 0.",
	Needs: ops.NeedDevice,
	Run: func(c ops.Call, args resizeArgs) (resizeResult, error) {
		w := args.Workspace.Get()
		grow := int64(args.Size) > w.scratch.Span.Size
		if grow {
			if err := w.grow(c, args.Size); err != nil {
				return resizeResult{}, err
			}
		}
		return resizeResult{Size: w.scratch.Span.Size, Grew: grow, Scratch: w.hold(c, w.scratch)}, nil
	},
}

// grow replaces the scratch. If the new scratch cannot be allocated, an empty one takes its place.
func (w *workspace) grow(c ops.Call, size ops.Size) error {
	if err := c.Release(w.scratch); err != nil {
		return err
	}
	scratch, err := memory.Alloc(c, w.scratchRequest(size))
	if err != nil {
		scratch = &ops.Buffer{Span: device.Span{Memory: device.Global}, DType: ops.Uint8, Shape: []int64{0}}
	}
	w.scratch = scratch
	w.hold(c, scratch)
	return err
}
