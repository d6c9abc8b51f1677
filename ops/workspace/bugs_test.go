package workspace

import (
	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
	"scenariorunner/ops/optest"
)

// plantedBugs gives each bug, and a scenario that must catch it.
var plantedBugs = map[string]struct {
	scenario string
	want     optest.Want
	plant    func()
}{
	"mirrors overlap": {"workspace/layout", optest.Want{Code: ops.Mismatch, At: "device_c.address == ws.scratch.address + 3 * align"}, func() {
		mirrorAt(func(w *workspace, i int, _ []int64) int64 { return int64(i) * w.align })
	}},
	"mirrors are unaligned": {"workspace/layout", optest.Want{Code: ops.Mismatch, At: "device_b.address == ws.scratch.address + align"}, func() {
		mirrorAt(func(_ *workspace, i int, sizes []int64) int64 {
			offsets, _, _ := layOut(sizes, 1)
			return offsets[i]
		})
	}},
	"mirrors lie outside the scratch": {"workspace/layout", optest.Want{Code: ops.Mismatch, At: "device_a.address == ws.scratch.address"}, func() {
		run := mirrorOp.Run
		mirrorOp.Run = func(c ops.Call, args mirrorArgs) (mirrorResult, error) {
			w := args.Workspace.Get()
			elsewhere, err := memory.Alloc(c, w.scratchRequest(ops.Size(w.scratch.Span.Size)))
			if err != nil {
				return mirrorResult{}, err
			}
			w.hold(c, elsewhere)
			w.scratch = elsewhere
			return run(c, args)
		}
	}},
	"the last tensor's padding need not fit": {"field/workspace-one-byte-short", optest.Want{Code: ops.Mismatch, At: "workspace.mirror"}, func() {
		mirrorAt(func(w *workspace, i int, sizes []int64) int64 {
			offsets, _, _ := layOut(sizes, w.align)
			return offsets[i]
		})
	}},
	"a resize only records the size": {"workspace/resize", optest.Want{Code: ops.Mismatch, At: "mem.read: {buffer: ws.scratch, count: 1}"}, func() {
		resizeOp.Run = func(c ops.Call, args resizeArgs) (resizeResult, error) {
			w := args.Workspace.Get()
			grew := int64(args.Size) > w.scratch.Span.Size
			scratch := w.hold(c, w.scratch)
			scratch.Size = max(scratch.Size, int64(args.Size))
			return resizeResult{Size: scratch.Size, Grew: grew, Scratch: scratch}, nil
		}
	}},
	"a resize shrinks": {"workspace/basic", optest.Want{Code: ops.Mismatch, At: "expect: {size: $(size), grew: false}"}, func() {
		resizeOp.Run = func(c ops.Call, args resizeArgs) (resizeResult, error) {
			w := args.Workspace.Get()
			grew := int64(args.Size) > w.scratch.Span.Size
			err := w.grow(c, args.Size)
			return resizeResult{Size: w.scratch.Span.Size, Grew: grew, Scratch: w.hold(c, w.scratch)}, err
		}
	}},
	"the slots are managed memory": {"workspace/basic", optest.Want{Code: ops.Mismatch, At: "expect: {memory: device}"}, func() {
		run := createOp.Run
		createOp.Run = func(c ops.Call, args createArgs) (createResult, error) {
			result, _ := run(c, args)
			slots, err := memory.Alloc(c, memory.Request{Memory: device.Managed, DType: ops.Int32, Shape: []int64{args.Batch}})
			result.Slots = result.Self.Get().hold(c, slots)
			return result, err
		}
	}},
	"sizes wrap at 32 bits":      {"workspace/overflow", optest.Want{Code: ops.Mismatch, At: "expect: {bytes: $(16 * GiB + 256)}"}, func() { sumWith(func(n int64) int64 { return int64(uint32(n)) }) }},
	"sizes wrap at 64 bits":      {"workspace/overflow", optest.Want{Code: ops.Mismatch, At: "workspace.size:"}, func() { sumWith(func(n int64) int64 { return n }) }},
	"an empty tensor takes room": {"workspace/empty", optest.Want{Code: ops.Mismatch, At: "expect: {bytes: 256}"}, func() { sumWith(func(n int64) int64 { return max(n, 1) }) }},
}

// mirrorAt puts each mirror where offset says, and checks nothing.
func mirrorAt(offset func(w *workspace, i int, sizes []int64) int64) {
	mirrorOp.Run = func(c ops.Call, args mirrorArgs) (mirrorResult, error) {
		w := args.Workspace.Get()
		var sizes, offsets []int64
		for i, t := range args.Tensors {
			sizes = append(sizes, t.Get().Span.Size)
			offsets = append(offsets, offset(w, i, sizes))
		}
		return w.mirror(c, args.Tensors, offsets)
	}
}

// sumWith works out sizes with no check for overflow, and passes each tensor's bytes through corrupt.
func sumWith(corrupt func(bytes int64) int64) {
	sizeOp.Run = func(_ ops.Call, args sizeArgs) (result sizeResult, _ error) {
		for _, t := range args.Tensors {
			shape, bytes := t.Described.Value.Shape, t.Described.Value.DType.Size()
			if t.Buffer.Set {
				bytes = t.Buffer.Value.Get().Span.Size
			}
			for _, n := range shape {
				bytes *= n
			}
			result.Bytes += (corrupt(bytes) + int64(args.Align) - 1) &^ (int64(args.Align) - 1)
		}
		return result, nil
	}
}
