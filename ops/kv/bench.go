package kv

import (
	"cmp"
	"time"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/kernel"
	"scenariorunner/ops/kit/memory"
	"scenariorunner/ops/kit/timing"
)

type benchArgs struct {
	Cache      ops.Ref[*cache]     `arg:"cache" is:"written" help:"The cache, which ends as it began."`
	Selection  ops.Ref[*selection] `arg:"selection" is:"read" help:"The tokens to keep."`
	Kernel     kernelArg           `arg:"kernel" default:"parallel" is:"setup" help:"parallel, pipelined, serial, or a kernel of your own as {file, entry, grid, block, shared}."`
	Iterations int64               `arg:"iterations" default:"21" min:"1" max:"1000000" is:"shrinkable" help:"The timed runs, which follow 3 for warming up."`
}

type benchResult struct {
	Median    float64 `result:"p50_us" help:"The kernel's median time."`
	Rate      float64 `result:"gb_per_s" help:"The size of the rows that it keeps or moves over that time, in 10^9 bytes a second."`
	CopyRatio float64 `result:"copy_ratio" help:"The median time of a plain copy of as many bytes, over the kernel's. 1 is as fast as the copy."`
}

var benchOp = &ops.Spec[benchArgs, benchResult]{
	Name: "kv.bench",
	Help: "Times a compaction by device events, from a cold L2 cache.",
	Notes: "Every run starts from the same bytes and is checked against the reference, so a kernel that is wrong once fails with `mismatch`. " +
		"It borrows device memory for two copies of the cache and two of the kept rows.",
	Bench:  true,
	Traits: func(a benchArgs) ops.Traits { return a.Kernel.traits() },
	Check:  func(a benchArgs) error { return a.Kernel.check() },
	Run: func(c ops.Call, a benchArgs) (benchResult, error) {
		var result benchResult
		err := withCompaction(c, compactArgs{a.Cache, a.Selection, a.Kernel}, func(p *plan, job device.Compaction, scratch *arena) error {
			b, err := newBench(c, p, job, scratch)
			if err == nil {
				result, err = b.measure(a.Kernel, a.Iterations)
			}
			return err
		})
		return result, err
	},
}

// bench is a compaction that can be run, checked and undone.
type bench struct {
	*plan
	job          device.Compaction
	before, want pools
	// from and to are the ends of the plain copy.
	from, to *ops.Buffer
}

func newBench(c ops.Call, p *plan, job device.Compaction, scratch *arena) (b *bench, err error) {
	if job.Bytes() == 0 {
		return nil, ops.Errorf(ops.Invalid, "the selection keeps nothing, so there is nothing to time")
	}
	b = &bench{plan: p, job: job}
	if b.before, err = p.pools.snapshot(c, p.device, scratch, p.table.layout); err != nil {
		return nil, err
	}
	if b.want, err = p.expected(c, scratch); err != nil {
		return nil, err
	}
	if b.from, err = scratch.alloc(c, "copy's source", ops.Uint8, job.Bytes()); err != nil {
		return nil, err
	}
	if b.to, err = scratch.alloc(c, "copy's target", ops.Uint8, job.Bytes()); err != nil {
		return nil, err
	}
	return b, memory.Fill(c, b.from, ops.Fill{})
}

func (b *bench) measure(kernel kernelArg, iterations int64) (benchResult, error) {
	plain := func() (time.Duration, error) { return b.device.TimeCopy(b.to.Span, b.from.Span, device.Cold) }
	return takeTurns(iterations, b.job.Bytes(), plain, func(round int64) (time.Duration, error) {
		took, err := kernel.launch(b.device, b.job, device.Cold)
		if err != nil {
			return 0, err
		}
		return took, cmp.Or(b.check(round), b.pools.copyFrom(b.device, b.before))
	})
}

func takeTurns(iterations, bytes int64, plain func() (time.Duration, error), run func(round int64) (time.Duration, error)) (benchResult, error) {
	times, err := kernel.TakeTurns(iterations, plain, run)
	return benchResult{timing.Microseconds(times.Kernel), timing.Rate(float64(bytes), times.Kernel), times.CopyRatio()}, err
}

func (b *bench) check(round int64) error {
	size := b.table.dtype.Size()
	for i, pool := range b.pools {
		diff, err := b.device.Diff(pool.Span, b.want[i].Span, size)
		if err != nil {
			return err
		}
		if diff.Count > 0 {
			return ops.Errorf(ops.Mismatch, "run %d left %d wrong elements in the %s, among them %s",
				round+1, diff.Count, poolNames[i], b.table.poolPlace(i, diff.First[0]*size))
		}
	}
	return nil
}
