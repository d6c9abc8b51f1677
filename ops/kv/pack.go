package kv

import (
	"time"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
	"scenariorunner/ops/kit/timing"
)

type packArgs struct {
	Route ops.Ref[*route]      `arg:"route" is:"read" help:"The rows to gather, from the route's source."`
	To    ops.Ref[*ops.Buffer] `arg:"to" is:"overwritten" help:"A buffer of route.bytes, in device or pinned memory of the source's process."`
}

type unpackArgs struct {
	Route ops.Ref[*route]      `arg:"route" is:"written" help:"The rows to scatter, into the route's target."`
	From  ops.Ref[*ops.Buffer] `arg:"from" is:"read" help:"A buffer of route.bytes, in device or pinned memory of the target's process."`
}

type packResult struct {
	Time float64 `result:"time_us" help:"The kernel's own time, from a single run. kv.bench_pack gives a figure to quote."`
}

var packOp = &ops.Spec[packArgs, packResult]{
	Name:  "kv.pack",
	Help:  "Gathers a route's rows into one buffer, in one launch.",
	Notes: "The order is `[layer][seq][plane][head][token][dim]`.",
	Run: func(c ops.Call, a packArgs) (packResult, error) {
		return moveOnce(c, a.Route.Get(), a.To, pack)
	},
}

var unpackOp = &ops.Spec[unpackArgs, packResult]{
	Name: "kv.unpack",
	Help: "Scatters what kv.pack gathered into a route's target, in one launch, and changes nothing else.",
	Run: func(c ops.Call, a unpackArgs) (packResult, error) {
		return moveOnce(c, a.Route.Get(), a.From, unpack)
	},
}

// direction is which way a packing's rows move.
type direction string

const (
	pack   direction = "pack"
	unpack direction = "unpack"
)

func moveOnce(c ops.Call, r *route, buffer ops.Ref[*ops.Buffer], way direction) (packResult, error) {
	p, err := r.packing(c, buffer, way)
	if err != nil {
		return packResult{}, err
	}
	took, err := p.launch(device.Warm)
	return packResult{Time: timing.Microseconds(took)}, err
}

// packing is a move of rows between a buffer and one end of a route, which is known to be safe.
type packing struct {
	device device.Device
	way    direction
	cache  *cache
	rows   device.Packing
}

// packing checks that the buffer can serve the route's source, or for unpack its target.
func (r *route) packing(c ops.Call, buffer ops.Ref[*ops.Buffer], way direction) (*packing, error) {
	end, role := r.ends.From, "source"
	if way == unpack {
		end, role = r.ends.To, "target"
	}
	if buffer.Proc != end.Cache.Proc {
		return nil, ops.Errorf(ops.Invalid, "the route's %s is in the process %s, and the buffer in %s",
			role, end.Cache.Proc, buffer.Proc)
	}
	k, live := heldCaches[end.Cache]
	if !live {
		return nil, ops.Errorf(ops.Stale, "the route's %s is stale: that cache has ended", role)
	}

	p := &packing{way: way, cache: k, rows: end.Rows}
	p.rows.Primary = k.pools[primary].Span
	p.rows.Secondary = k.pools[secondary].Span
	p.rows.Packed = buffer.Get().Span
	if err := p.checkBuffer(); err != nil {
		return nil, err
	}
	var err error
	p.device, err = c.Device()
	return p, err
}

// checkBuffer refuses a buffer that a kernel cannot reach, that has the wrong size, or that overlaps the rows' blocks.
func (p *packing) checkBuffer() error {
	packed := p.rows.Packed
	if packed.Memory == device.Host {
		return ops.Errorf(ops.Invalid,
			"a kernel cannot reach host memory (allocate the buffer with memory: device or pinned)")
	}
	if packed.Size != p.rows.Bytes() {
		return ops.Errorf(ops.Invalid, "the route has %d bytes, and the buffer %d (mem.view gives part of a buffer)",
			p.rows.Bytes(), packed.Size)
	}

	// The buffer may be a view of a pool, as long as it keeps clear of the route's blocks.
	if !memory.Overlap(packed, p.rows.Primary) && !memory.Overlap(packed, p.rows.Secondary) {
		return nil
	}
	blockBytes := p.cache.layout.blockBytes()
	for _, value := range p.rows.Blocks {
		e := entry(value)
		block := p.cache.pools[e.pool()].Span.Slice(e.block()*blockBytes, blockBytes)
		if memory.Overlap(packed, block) {
			return ops.Errorf(ops.Invalid, "the buffer overlaps block %d of the %s, which has rows of the route",
				e.block(), poolNames[e.pool()])
		}
	}
	return nil
}

func (p *packing) launch(start device.Start) (time.Duration, error) {
	if p.way == unpack {
		return p.device.Unpack(p.rows, start)
	}
	return p.device.Pack(p.rows, start)
}
