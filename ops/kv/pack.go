package kv

import (
	"time"

	"scenariorunner/native/device"
	"scenariorunner/ops"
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
	Run:   func(c ops.Call, a packArgs) (packResult, error) { return moveOnce(c, a.Route.Get(), a.To, pack) },
}

var unpackOp = &ops.Spec[unpackArgs, packResult]{
	Name: "kv.unpack",
	Help: "Scatters what kv.pack gathered into a route's target, in one launch, and changes nothing else.",
	Run:  func(c ops.Call, a unpackArgs) (packResult, error) { return moveOnce(c, a.Route.Get(), a.From, unpack) },
}

// direction is which way a packing's rows move.
type direction string

const (
	pack   direction = "pack"
	unpack direction = "unpack"
)

func moveOnce(c ops.Call, r *route, buffer ops.Ref[*ops.Buffer], way direction) (packResult, error) {
	kernel, err := r.kernel(c, buffer, way)
	if err != nil {
		return packResult{}, err
	}
	took, err := kernel(device.Warm)
	return packResult{timing.Microseconds(took)}, err
}

// kernel gives what moves the rows between the buffer and one end of the route, once it is known to be safe.
func (r *route) kernel(c ops.Call, buffer ops.Ref[*ops.Buffer], way direction) (func(device.Start) (time.Duration, error), error) {
	end, role, move := r.ends.From, "source", device.Device.Pack
	if way == unpack {
		end, role, move = r.ends.To, "target", device.Device.Unpack
	}
	k, rows := heldCaches[end.Cache], end.Rows
	rows.Packed = buffer.Get().Span
	switch {
	case buffer.Proc != end.Cache.Proc:
		return nil, ops.Errorf(ops.Invalid, "the route's %s is in the process %s, and the buffer in %s", role, end.Cache.Proc, buffer.Proc)
	case k == nil:
		return nil, ops.Errorf(ops.Stale, "the route's %s is stale: that cache has ended", role)
	case rows.Packed.Memory == device.Host:
		return nil, ops.Errorf(ops.Invalid, "a kernel cannot reach host memory (allocate the buffer with memory: device or pinned)")
	case rows.Packed.Size != rows.Bytes():
		return nil, ops.Errorf(ops.Invalid, "the route has %d bytes, and the buffer %d (mem.view gives part of a buffer)", rows.Bytes(), rows.Packed.Size)
	}
	rows.Primary, rows.Secondary = k.pools[0].Span, k.pools[1].Span
	if err := k.checkApart(rows); err != nil {
		return nil, err
	}
	d, err := c.Device()
	if err != nil {
		return nil, err
	}
	return func(start device.Start) (time.Duration, error) { return move(d, rows, start) }, nil
}

// checkApart refuses a buffer that is a view of the very blocks which are packed.
func (k *cache) checkApart(rows device.Packing) error {
	overlaps := func(s device.Span) bool {
		return max(s.Address, rows.Packed.Address) < min(s.Address+uint64(s.Size), rows.Packed.Address+uint64(rows.Packed.Size))
	}
	if !overlaps(rows.Primary) && !overlaps(rows.Secondary) {
		return nil
	}
	size := k.layout.blockBytes()
	for _, block := range rows.Blocks {
		if e := entry(block); overlaps(k.pools[e.pool()].Span.Slice(e.block()*size, size)) {
			return ops.Errorf(ops.Invalid, "the buffer overlaps block %d of the %s, which has rows of the route", e.block(), poolNames[e.pool()])
		}
	}
	return nil
}
