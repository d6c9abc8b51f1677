package gdr

import (
	"cmp"

	"scenariorunner/native/device"
	"scenariorunner/native/gdr"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// block is device memory together with its pin. The buffers that gdr.alloc gives live within it.
type block struct{ pin *pin }

func (*block) Kind() ops.Kind { return "block" }

// Release unpins the memory, and frees it even if that fails.
func (b *block) Release() error {
	unpinErr := b.pin.Release()
	freeErr := b.pin.buffer.Release()
	return cmp.Or(unpinErr, freeErr)
}

// newBlock allocates device memory, fills it with random bytes and pins it.
func newBlock(c ops.Call, library *conn, size int64) (*block, error) {
	buffer, err := memory.Alloc(c, memory.Request{
		Name:   "block",
		Memory: device.Global,
		Shape:  []int64{size},
		Align:  gdr.PageSize,
		// A guard of a whole page keeps the last pinned page inside the allocation.
		Guard: gdr.PageSize,
	})
	if err != nil {
		return nil, err
	}
	if err := memory.Fill(c, buffer, ops.Fill{}); err != nil {
		_ = buffer.Release() // The first failure is the cause.
		return nil, err
	}
	pinned, err := library.pin(buffer)
	if err != nil {
		_ = buffer.Release() // The first failure is the cause.
		return nil, err
	}
	return &block{pin: pinned}, nil
}

type allocArgs struct {
	GDR  ops.Ref[*conn] `arg:"gdr" is:"parent,read" help:"The library, from gdr.open."`
	Size ops.Size       `arg:"size" is:"shrinkable" help:"The bytes to allocate; 0 is invalid."`
}

type allocResult struct {
	Self    ops.Ref[*block]  `result:"self" help:"The block."`
	Mapping mappingResult    `result:"mapping" help:"Its bytes as the CPU reaches them."`
	Device  ops.BufferResult `result:"device" help:"Its bytes as the GPU reaches them."`
}

var allocOp = &ops.Spec[allocArgs, allocResult]{
	Name:  "gdr.alloc",
	Help:  "Allocates device memory that starts on a page, pins it and maps it.",
	Notes: "The block starts with random bytes, and has guards that are checked when it is freed.",
	Uses:  usesGDR,
	Run: func(c ops.Call, args allocArgs) (allocResult, error) {
		b, err := newBlock(c, args.GDR.Get(), int64(args.Size))
		if err != nil {
			return allocResult{}, err
		}
		mapped, err := b.pin.mmap()
		if err != nil {
			_ = b.Release() // The first failure is the cause.
			return allocResult{}, err
		}
		// The scenario's buffer must not free the memory: the block does, after it has unpinned it.
		onDevice := *b.pin.buffer
		onDevice.OnRelease = nil
		return allocResult{
			Self:    ops.Hold(c, b, ops.Lifetime{Within: b.pin.conn}),
			Device:  ops.HoldBuffer(c, &onDevice, ops.Lifetime{Within: b}),
			Mapping: mappingResult(ops.HoldBuffer(c, mapped, ops.Lifetime{Within: b})),
		}, nil
	},
}

type freeArgs struct {
	Block ops.Ref[*block] `arg:"block" is:"released" help:"The block, from gdr.alloc."`
}

var freeOp = &ops.Spec[freeArgs, ops.None]{
	Name:  "gdr.free",
	Help:  "Unmaps, unpins and frees a block.",
	Notes: "It is `busy` while a request or another pin uses the block.",
	Uses:  usesGDR,
	Run: func(c ops.Call, args freeArgs) (ops.None, error) {
		return ops.None{}, c.Release(args.Block.Get())
	},
}
