package devicetest

import (
	"slices"
	"testing"
	"time"

	"scenariorunner/native/device"
)

// Times are the medians of a shape's timed runs, each from a cold start.
type Times struct {
	// Bytes is the size of the kept rows, and Copy the time of a plain copy of that size.
	Bytes                  int64
	Parallel, Serial, Copy time.Duration
	// Pipelined is 0 where that kernel cannot run, or has no defined result.
	Pipelined time.Duration
}

// Large checks the kernels on a shape of any size, against a reference that
// MoveRows makes on the device, then times each over that many runs.
func Large(t *testing.T, d device.Device, name string, s Shape, runs int) Times {
	var times Times
	run(t, d, name, func(r *rig) {
		cache := newLargeCache(r, s, runs)
		times = Times{
			Bytes:    cache.compaction.Bytes(),
			Parallel: cache.checkAndTime(device.Parallel, d.Compact),
			Serial:   cache.checkAndTime(device.Serial, d.Compact),
		}
		if s.increasing() && r.hasPipelinedKernel() {
			times.Pipelined = cache.checkAndTime(device.Serial, d.CompactPipelined)
		}

		to := r.allocLarge(times.Bytes)
		from := r.allocLarge(times.Bytes)
		r.must(d.Fill(from, seeded(s.Seed)))
		times.Copy = r.median(runs, func() (time.Duration, error) { return d.TimeCopy(to, from, device.Cold) })
	})
	return times
}

// largeCache is a cache on the device, beside the pools that its compaction must give.
type largeCache struct {
	*rig
	shape       Shape
	runs        int
	compaction  device.Compaction
	pools, want [2]device.Span
}

func newLargeCache(r *rig, s Shape, runs int) *largeCache {
	l := s.layOut()
	whole, pools := r.allocPools(l)
	_, want := r.allocPools(l)
	c := &largeCache{rig: r, shape: s, runs: runs, compaction: r.uploadCompaction(l, whole), pools: pools, want: want}
	c.fill(pools)
	c.fill(want)
	r.must(r.device.MoveRows(l.moves(want, pools), s.oneRow()))
	return c
}

// fill gives a pair of pools the cache's first contents.
func (c *largeCache) fill(pools [2]device.Span) {
	c.must(c.device.Fill(pools[0], seeded(c.shape.Seed)))
	c.must(c.device.Fill(pools[1], seeded(c.shape.Seed+1)))
}

// compactMethod is Compact or CompactPipelined of a device.
type compactMethod func(device.Compaction, device.Start) (time.Duration, error)

// checkAndTime checks a kernel's result, where that must be right, and gives the kernel's median time.
func (c *largeCache) checkAndTime(kind device.KernelKind, method compactMethod) time.Duration {
	c.compaction.Kernel.Kind = kind
	compact := func() (time.Duration, error) { return method(c.compaction, device.Cold) }
	c.fill(c.pools)
	_, err := compact()
	c.must(err)

	mustBeRight := kind == device.Parallel || c.shape.increasing()
	for i, pool := range c.pools {
		diff, err := c.device.Diff(pool, c.want[i], 1)
		c.must(err)
		if diff.Count > 0 && mustBeRight {
			c.Fatalf("kernel %d on %v: pool %d differs: %+v", kind, c.shape, i, diff)
		}
	}
	return c.median(c.runs, compact)
}

func (r *rig) median(runs int, timed func() (time.Duration, error)) time.Duration {
	times := make([]time.Duration, runs)
	for i := range times {
		var err error
		times[i], err = timed()
		r.must(err)
	}
	slices.Sort(times)
	return times[runs/2]
}
