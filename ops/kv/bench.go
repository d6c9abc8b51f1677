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
	Cache      ops.Ref[*cache]     `arg:"cache" is:"written" help:"The cache. The step leaves it unchanged."`
	Selection  ops.Ref[*selection] `arg:"selection" is:"read" help:"The tokens to keep."`
	Kernel     kernelArg           `arg:"kernel" default:"parallel" is:"setup" help:"The kernel to run."`
	Iterations int64               `arg:"iterations" default:"21" min:"1" max:"1000000" is:"shrinkable" help:"The number of timed runs, after 3 warm-up runs."`
}

type benchResult struct {
	Median    float64 `result:"p50_us" help:"The kernel's median time."`
	Rate      float64 `result:"gb_per_s" help:"The bytes of the kept or moved rows, divided by that time, in 10^9 bytes a second."`
	CopyRatio float64 `result:"copy_ratio" help:"The median time of a plain copy of as many bytes, divided by the kernel's. 1 is as fast as the copy."`
}

// SharedKind implements [ops.Shared].
func (benchResult) SharedKind() ops.SharedKind {
	return ops.SharedKind{
		Name: "kv-figures",
		Help: "A bench of a KV kernel gives these figures.",
	}
}

var benchOp = &ops.Spec[benchArgs, benchResult]{
	Name: "kv.bench",
	Help: "Times a compaction by device events, from a cold L2 cache.",
	Notes: "Every run starts from the same bytes and is checked against the reference, so a single wrong run fails " +
		"with `mismatch`. It borrows device memory for two copies of the cache and two of the kept rows.",
	Bench:  true,
	Traits: func(a benchArgs) ops.Traits { return a.Kernel.traits() },
	Check:  func(a benchArgs) error { return a.Kernel.check() },
	Run: func(c ops.Call, a benchArgs) (_ benchResult, err error) {
		var scratch arena
		defer scratch.releaseInto(&err)
		b, err := newCompactionBench(c, a, &scratch)
		if err != nil {
			return benchResult{}, err
		}
		medians, err := kernel.TakeTurns(a.Iterations, b.timeCopy, b.timeKernel)
		return newBenchResult(medians, b.job.Bytes()), err
	},
}

// newBenchResult gives the figures of a kernel that keeps or moves size bytes.
func newBenchResult(medians kernel.Medians, size int64) benchResult {
	return benchResult{
		Median:    timing.Microseconds(medians.Kernel),
		Rate:      timing.Rate(float64(size), medians.Kernel),
		CopyRatio: medians.CopyRatio(),
	}
}

// compactionBench is a compaction that can be run, checked and undone.
type compactionBench struct {
	*compactionPlan
	kernel kernelArg
	job    device.Compaction
	// before is the pools as every run finds them, and want as every run must leave them.
	before, want pools
	// copyFrom and copyTo are the ends of the plain copy.
	copyFrom, copyTo *ops.Buffer
}

func newCompactionBench(c ops.Call, a benchArgs, scratch *arena) (*compactionBench, error) {
	p, job, err := prepareCompaction(c, compactArgs{Cache: a.Cache, Selection: a.Selection, Kernel: a.Kernel}, scratch)
	if err != nil {
		return nil, err
	}
	if job.Bytes() == 0 {
		return nil, ops.Errorf(ops.Invalid, "the selection keeps nothing, so there is nothing to time")
	}
	b := &compactionBench{compactionPlan: p, kernel: a.Kernel, job: job}
	if b.before, err = p.pools.snapshot(c, p.device, scratch, p.table.layout); err != nil {
		return nil, err
	}
	if b.want, err = p.expected(c, scratch); err != nil {
		return nil, err
	}
	if b.copyFrom, err = scratch.alloc(c, "copy's source", ops.Uint8, job.Bytes()); err != nil {
		return nil, err
	}
	if b.copyTo, err = scratch.alloc(c, "copy's target", ops.Uint8, job.Bytes()); err != nil {
		return nil, err
	}
	return b, memory.Fill(c, b.copyFrom, ops.Fill{})
}

func (b *compactionBench) timeCopy() (time.Duration, error) {
	return b.device.TimeCopy(b.copyTo.Span, b.copyFrom.Span, device.Cold)
}

// timeKernel runs the compaction once and checks it. It restores the pools even after a mismatch.
func (b *compactionBench) timeKernel(round int64) (time.Duration, error) {
	took, err := b.kernel.launch(b.device, b.job, device.Cold)
	if err != nil {
		return 0, err
	}
	checkErr := b.check(round)
	restoreErr := b.pools.copyFrom(b.device, b.before)
	return took, cmp.Or(checkErr, restoreErr)
}

// check compares the pools with the reference.
func (b *compactionBench) check(round int64) error {
	for i, pool := range b.pools {
		size := pool.DType.Size()
		diff, err := b.device.Diff(pool.Span, b.want[i].Span, size)
		if err != nil {
			return err
		}
		if diff.Count > 0 {
			return ops.Errorf(ops.Mismatch, "run %d left %d wrong elements in the %s, among them %s",
				round+1, diff.Count, b.table.poolName(i), b.table.poolPlace(i, diff.First[0]*size))
		}
	}
	return nil
}
