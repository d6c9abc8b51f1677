package gdr

import (
	"scenariorunner/native/device"
	"scenariorunner/native/gdr"
	"scenariorunner/ops"
)

// mapping is the [ops.Backing] of a mapped buffer, and so of its views.
type mapping struct {
	native *gdr.Mapping
	// whole is the buffer that stands for the mapping.
	whole *ops.Buffer
	// target is the device memory behind the mapping.
	target device.Span
}

// Enter and Leave keep an emulated mapping of a GPU's memory in step with the GPU, around each step that takes it.
func (m *mapping) Enter() error { return m.native.Sync() }

func (m *mapping) Leave() error { return m.native.Sync() }

// behind gives the device memory behind a part of the mapping.
func (m *mapping) behind(window device.Span) device.Span {
	return m.target.Slice(int64(window.Address-m.whole.Span.Address), window.Size)
}

// mappingOf gives the mapping that an argument named mapping is, or is a view of.
func mappingOf(b *ops.Buffer) (*mapping, error) {
	m, ok := b.Backing.(*mapping)
	if !ok {
		return nil, ops.Mistakef("mapping", "this buffer is not a mapping (gdr.map and gdr.alloc give one)")
	}
	return m, nil
}

// mmap maps the pin, as a buffer with the pinned buffer's type and shape. Releasing that buffer unmaps the pin.
func (p *pin) mmap() (*ops.Buffer, error) {
	native, err := p.native.Map()
	if err != nil {
		return nil, withCode(err)
	}
	m := &mapping{native: native, target: p.buffer.Span}
	m.whole = &ops.Buffer{
		Span:      native.Span(),
		DType:     p.buffer.DType,
		Shape:     p.buffer.Shape,
		Guards:    p.buffer.Guards,
		Backing:   m,
		OnRelease: func() error { return withCode(native.Unmap()) },
	}
	return m.whole, nil
}

// mappingResult is [ops.BufferResult] with a second kind.
type mappingResult struct {
	Self    ops.Ref[*ops.Buffer] `result:"self" kind:"mapping" help:"The mapping, which is also a buffer."`
	Size    int64                `result:"size" help:"Its length in bytes, which is the pinned buffer's."`
	Count   int64                `result:"count" help:"The number of its elements."`
	DType   ops.DType            `result:"dtype" help:"The type of the pinned buffer's elements."`
	Shape   []int64              `result:"shape" help:"The pinned buffer's dimensions."`
	Address int64                `result:"address" help:"The address at which the CPU reaches it."`
	Memory  device.Memory        `result:"memory" help:"Always host, since the CPU accesses it."`
}

type mapArgs struct {
	Pin ops.Ref[*pin] `arg:"pin" is:"parent,read" help:"The pin to map."`
}

var mapOp = &ops.Spec[mapArgs, mappingResult]{
	Name: "gdr.map",
	Help: "Maps a pin, as a buffer that the CPU reaches with plain loads and stores.",
	Notes: "A pin that does not start on a page is `invalid`, and one that is mapped already is `busy`. After plain " +
		"stores, use `gdr.fence` before you read the bytes on the device.",
	Uses: usesGDR,
	Run: func(c ops.Call, args mapArgs) (mappingResult, error) {
		p := args.Pin.Get()
		b, err := p.mmap()
		if err != nil {
			return mappingResult{}, err
		}
		lifetime := ops.Lifetime{Within: p.conn, Uses: []ops.Resource{p}}
		return mappingResult(ops.HoldBuffer(c, b, lifetime)), nil
	},
}

type unmapArgs struct {
	Mapping ops.Ref[*ops.Buffer] `arg:"mapping" kind:"mapping" is:"released" help:"The mapping itself, and not a view of it."`
}

var unmapOp = &ops.Spec[unmapArgs, ops.None]{
	Name: "gdr.unmap",
	Help: "Unmaps a mapping. Its views become stale. The pin can be mapped again.",
	Uses: usesGDR,
	Run: func(c ops.Call, args unmapArgs) (ops.None, error) {
		b := args.Mapping.Get()
		m, err := mappingOf(b)
		if err != nil {
			return ops.None{}, err
		}
		if b != m.whole {
			return ops.None{}, ops.Mistakef("mapping", "this is a view: unmap the mapping that it is a view of")
		}
		return ops.None{}, c.Release(b)
	},
}
