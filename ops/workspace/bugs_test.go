package workspace

import (
	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// plantedBugs gives each bug, a scenario that must catch it, and a part of the line at which the scenario fails.
var plantedBugs = map[string]struct {
	scenario, at string
	plant        func()
}{
	"mirrors overlap": {
		scenario: "workspace/layout",
		at:       "device_c.address == ws.scratch.address + 3 * align",
		plant:    func() { mirrorAt(overlappingOffset) },
	},
	"mirrors are unaligned": {
		scenario: "workspace/layout",
		at:       "device_b.address == ws.scratch.address + align",
		plant:    func() { mirrorAt(unalignedOffset) },
	},
	"mirrors lie outside the scratch": {
		scenario: "workspace/layout",
		at:       "device_a.address == ws.scratch.address",
		plant:    mirrorElsewhere,
	},
	"the last tensor's padding need not fit": {
		scenario: "field/workspace-one-byte-short",
		at:       "workspace.mirror",
		plant:    func() { mirrorAt(rightOffset) },
	},
	"a resize only records the size": {
		scenario: "workspace/resize",
		at:       "mem.read: {buffer: ws.scratch, count: 1}",
		plant:    func() { resizeOp.Run = recordSizeOnly },
	},
	"a resize shrinks": {
		scenario: "workspace/basic",
		at:       "expect: {size: $(size), grew: false}",
		plant:    func() { resizeOp.Run = alwaysReplaceScratch },
	},
	"the slots are managed memory": {
		scenario: "workspace/basic",
		at:       "expect: {memory: device}",
		plant:    createManagedSlots,
	},
	"sizes wrap at 32 bits": {
		scenario: "workspace/overflow",
		at:       "expect: {bytes: $(16 * GiB + 256)}",
		plant:    func() { sumWith(func(n int64) int64 { return int64(uint32(n)) }) },
	},
	"sizes wrap at 64 bits": {
		scenario: "workspace/overflow",
		at:       "workspace.size:",
		plant:    func() { sumWith(func(n int64) int64 { return n }) },
	},
	"an empty tensor takes room": {
		scenario: "workspace/empty",
		at:       "expect: {bytes: 256}",
		plant:    func() { sumWith(func(n int64) int64 { return max(n, 1) }) },
	},
}

func rightOffset(w *workspace, i int, sizes []int64) int64 {
	offsets, _, _ := layOut(sizes, w.align)
	return offsets[i]
}

func unalignedOffset(_ *workspace, i int, sizes []int64) int64 {
	offsets, _, _ := layOut(sizes, 1)
	return offsets[i]
}

func overlappingOffset(w *workspace, i int, _ []int64) int64 { return int64(i) * w.align }

func mirrorElsewhere() {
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
}

func recordSizeOnly(c ops.Call, args resizeArgs) (resizeResult, error) {
	w := args.Workspace.Get()
	grew := int64(args.Size) > w.scratch.Span.Size
	scratch := w.hold(c, w.scratch)
	scratch.Size = max(scratch.Size, int64(args.Size))
	return resizeResult{Size: scratch.Size, Grew: grew, Scratch: scratch}, nil
}

func alwaysReplaceScratch(c ops.Call, args resizeArgs) (resizeResult, error) {
	w := args.Workspace.Get()
	grew := int64(args.Size) > w.scratch.Span.Size
	err := w.grow(c, args.Size)
	return resizeResult{Size: w.scratch.Span.Size, Grew: grew, Scratch: w.hold(c, w.scratch)}, err
}

func createManagedSlots() {
	run := createOp.Run
	createOp.Run = func(c ops.Call, args createArgs) (createResult, error) {
		result, _ := run(c, args)
		request := memory.Request{Memory: device.Managed, DType: ops.Int32, Shape: []int64{args.Batch}}
		slots, err := memory.Alloc(c, request)
		result.Slots = result.Self.Get().hold(c, slots)
		return result, err
	}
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
	sizeOp.Run = func(_ ops.Call, args sizeArgs) (sizeResult, error) {
		var total int64
		mask := int64(args.Align) - 1
		for _, t := range args.Tensors {
			bytes := t.Described.Value.DType.Size()
			if t.Buffer.Set {
				bytes = t.Buffer.Value.Get().Span.Size
			}
			for _, dimension := range t.Described.Value.Shape {
				bytes *= dimension
			}
			total += (corrupt(bytes) + mask) &^ mask
		}
		return sizeResult{Bytes: total}, nil
	}
}
