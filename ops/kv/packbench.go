package kv

import (
	"time"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/kernel"
)

type packBenchArgs struct {
	Route      ops.Ref[*route]               `arg:"route" is:"written,followed" help:"The rows to move."`
	Buffer     ops.Opt[ops.Ref[*ops.Buffer]] `arg:"buffer" is:"written" help:"The buffer that kv.pack or kv.unpack would take. Leave it out with test: copy."`
	Test       direction                     `arg:"test" enum:"pack,unpack,copy" help:"The op whose kernel to time."`
	Iterations int64                         `arg:"iterations" default:"21" min:"1" max:"1000000" is:"shrinkable" help:"The number of timed runs, after 3 warm-up runs."`
}

var packBenchOp = &ops.Spec[packBenchArgs, benchResult]{
	Name: "kv.bench_pack",
	Help: "Times kv.pack, kv.unpack or kv.copy by device events, from a cold L2 cache.",
	Notes: "Every run must move all the rows, so a single wrong run fails with `mismatch`. The memory ends up as " +
		"after that op, so a later `compare` can check the rest of the target. The plain copy goes between the " +
		"same kinds of memory. For each cache that the op touches, the step borrows as much memory as the rows " +
		"take.",
	Bench: true,
	Traits: func(a packBenchArgs) ops.Traits {
		if a.Test == direct {
			return ops.Traits{Needs: ops.NeedSharing}
		}
		return ops.Traits{}
	},
	Check: func(a packBenchArgs) error {
		switch {
		case a.Test == direct && a.Buffer.Set:
			return ops.Mistakef("buffer", "the test copy goes from pool to pool, and takes no buffer")
		case a.Test != direct && !a.Buffer.Set:
			return ops.Mistakef("test", "the test %s needs a buffer", a.Test)
		}
		return nil
	},
	Parts: []ops.Handler{packBenchPart},
	Coordinate: func(co ops.Coordinator, a packBenchArgs) (benchResult, error) {
		if a.Buffer.Set {
			return packBenchPart.Call(co, a.Buffer.Value.Proc, a)
		}
		return packBenchPart.Call(co, targetProcess(co, a.Route), a)
	},
}

var packBenchPart = &ops.Part[packBenchArgs, benchResult]{
	Name: "kv.bench_pack/run",
	Run: func(c ops.Call, a packBenchArgs) (_ benchResult, err error) {
		var scratch arena
		defer scratch.releaseInto(&err)
		b, err := newPackBench(c, a, &scratch)
		if err != nil {
			return benchResult{}, err
		}
		medians, err := kernel.TakeTurns(a.Iterations, b.timeCopy, b.timeKernel)
		return newBenchResult(medians, b.Bytes()), err
	},
}

// packBench is a movement that can be run and checked many times.
type packBench struct {
	*movement
	way direction
	// sent and arrived are the rows of the source and of the destination, packed.
	// For a side that is a cache, they are scratch memory. The plain copy goes from the first to the second.
	sent, arrived device.Span
	// noise overwrites the kernel's destination before each run.
	noise device.Pattern
}

func newPackBench(c ops.Call, a packBenchArgs, scratch *arena) (*packBench, error) {
	m, err := a.Route.Get().movement(c, a.Test, a.Buffer.Value)
	if err != nil {
		return nil, err
	}
	if m.Bytes() == 0 {
		return nil, ops.Errorf(ops.Invalid, "the route has no rows, so there is nothing to time")
	}
	if m.inPlace {
		return nil, ops.Errorf(ops.Invalid, "the route copies rows onto themselves, so no run could be checked")
	}
	packedForm := func(side *device.Side) (device.Span, error) {
		if side.IsPacked() {
			return side.Packed, nil
		}
		b, err := scratch.allocIn(c, side.Pools[0].Memory, "packed rows", ops.Uint8, m.Bytes())
		if err != nil {
			return device.Span{}, err
		}
		return b.Span, nil
	}

	b := &packBench{movement: m, way: a.Test, noise: device.Pattern{Kind: device.Seeded, Value: c.Seed()}}
	if b.sent, err = packedForm(&m.From); err != nil {
		return nil, err
	}
	if b.arrived, err = packedForm(&m.To); err != nil {
		return nil, err
	}
	return b, b.copyRows(&m.From, b.sent, pack)
}

func (b *packBench) timeCopy() (time.Duration, error) {
	return b.device.TimeCopy(b.arrived, b.sent, device.Cold)
}

// timeKernel runs the kernel once and checks it.
func (b *packBench) timeKernel(round int64) (time.Duration, error) {
	// Overwrite the bytes that the kernel is to write, so that no run can pass on an earlier run's work.
	if err := b.device.Fill(b.arrived, b.noise); err != nil {
		return 0, err
	}
	if err := b.copyRows(&b.To, b.arrived, unpack); err != nil {
		return 0, err
	}
	took, err := b.device.Transfer(b.Transfer, device.Cold)
	if err != nil {
		return 0, err
	}
	return took, b.check(round)
}

// check compares the destination's rows with the source's.
func (b *packBench) check(round int64) error {
	if err := b.copyRows(&b.To, b.arrived, pack); err != nil {
		return err
	}
	elementSize := b.layout.dtype.Size()
	diff, err := b.device.Diff(b.arrived, b.sent, elementSize)
	if err != nil {
		return err
	}
	if diff.Count > 0 {
		return ops.Errorf(ops.Mismatch, "run %d of kv.%s left %d wrong elements, among them the buffer's offset %d",
			round+1, b.way, diff.Count, diff.First[0]*elementSize)
	}
	return nil
}

// copyRows packs or unpacks a side by [copyPacked]. A side that is packed already needs no copy.
func (b *packBench) copyRows(side *device.Side, packed device.Span, way direction) error {
	if side.IsPacked() {
		return nil
	}
	return copyPacked(b.device, b.RowSet, side, packed, way)
}
