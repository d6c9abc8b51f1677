package devicetest

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"scenariorunner/native/device"
)

// Compaction tests the methods of [device.Compactor] and [device.Pipeliner], on that many
// seeded random shapes, against a reference worked out on the host.
func Compaction(t *testing.T, d device.Device, shapes int) {
	run(t, d, "random shapes", func(r *rig) {
		for seed := range uint64(shapes) {
			bytes := int64(128 << 10)
			if seed%8 == 0 {
				bytes = 4 << 20
			}
			r.checkKernels(randomShape(seed, bytes))
		}
	})
	run(t, d, "blocks past 4 GiB", func(r *rig) {
		s := Shape{Lengths: []int32{700, 300}, Kept: []int32{200, 299}, Heads: 2, Planes: 2, RowBytes: 256, TokensPerBlock: 64, Secondary: 0.2}
		s.SkippedBlocks = 1<<32/s.blockBytes() - 3
		for _, s.Order = range []Order{Scatter, Unsorted} {
			r.checkKernels(s)
		}
	})
	run(t, d, "timed copy", func(r *rig) {
		const size = 1<<20 + 3
		for seed, start := range []device.Start{device.Warm, device.Cold} {
			data := generate(seeded(uint64(seed)), size)
			to := r.alloc(device.Global, size)
			elapsed, err := r.device.TimeCopy(to, r.write(r.alloc(device.Global, size), data), start)
			r.must(err)
			r.holds("the copy", to, data)
			if elapsed <= 0 {
				r.Errorf("the copy took %v", elapsed)
			}
		}
	})
}

// pools allocates a layout's pools, and gives them whole and without the skipped blocks.
func (r *rig) pools(l *layout) (whole, used [2]device.Span) {
	for i, skipped := range []int64{l.SkippedBlocks * l.blockBytes(), 0} {
		// A spare block at the end shows a write past the last.
		size := (l.poolBlocks[i] + 1) * l.blockBytes()
		whole[i] = r.allocLarge(l.Skew+skipped+size).Slice(l.Skew, skipped+size)
		used[i] = whole[i].Slice(skipped, size)
	}
	return whole, used
}

// checkKernels runs the kernels and MoveRows on the shape, and checks every byte of the pools.
func (r *rig) checkKernels(s Shape) {
	defer r.freeAll()
	l := s.layOut()
	whole, used := r.pools(&l)
	c := r.describe(&l, whole, r.alloc(device.Global, l.listBytes()))
	before := [2][]byte{generate(seeded(2*s.Seed), used[0].Size), generate(seeded(2*s.Seed+1), used[1].Size)}
	gathered := l.reference(before, 0)
	check := func(what string, pools [2]device.Span, want [2][]byte, change func() error) {
		r.write(used[0], before[0])
		r.write(used[1], before[1])
		if err := change(); err != nil {
			r.Fatalf("%s on %v: %v", what, s, err)
		}
		for i, pool := range pools {
			r.holds(fmt.Sprintf("%s on %v, pool %d", what, s, i), pool, want[i])
		}
	}
	compact := func() error {
		_, err := r.device.Compact(c, s.Seed%16 == 1)
		return err
	}

	check("parallel", used, gathered, compact)
	c.Kernel.Kind = device.Serial
	if s.increasing() {
		check("serial", used, gathered, compact)
		if r.pipelines() {
			check("pipelined", used, gathered, func() error {
				_, err := r.device.(device.Pipeliner).CompactPipelined(c, device.Warm)
				return err
			})
		}
	} else {
		check("serial", used, l.reference(before, device.SerialRows), compact)
	}
	copies := [2]device.Span{
		r.write(r.alloc(device.Global, used[0].Size), before[0]),
		r.write(r.alloc(device.Global, used[1].Size), before[1]),
	}
	check("MoveRows", copies, gathered, func() error { return r.device.MoveRows(l.moves(copies, used), s.RowBytes) })
}

// pipelines reports whether the GPU is new enough for that kernel.
func (r *rig) pipelines() bool {
	_, err := r.device.(device.Pipeliner).CompactPipelined(device.Compaction{Planes: 1, TokensPerBlock: 1}, device.Warm)
	return !is(err, device.Unsupported)
}

// reference gives the pools after a compaction that reads that many entries of
// a list before it writes them; 0 stands for all.
func (l *layout) reference(before [2][]byte, entries int64) [2][]byte {
	after := [2][]byte{slices.Clone(before[0]), slices.Clone(before[1])}
	var places []place
	var rows []byte
	flush := func() {
		for i, to := range places {
			copy(after[to.pool][to.offset:][:l.RowBytes], rows[int64(i)*l.RowBytes:])
		}
		places, rows = places[:0], rows[:0]
	}
	l.eachMove(func(slot int64, to, from place) {
		if slot == 0 || entries > 0 && slot%entries == 0 {
			flush()
		}
		places, rows = append(places, to), append(rows, after[from.pool][from.offset:][:l.RowBytes]...)
	})
	flush()
	return after
}

func (l *layout) moves(toPools, fromPools [2]device.Span) (moves []device.RowMove) {
	l.eachMove(func(_ int64, to, from place) {
		moves = append(moves, device.RowMove{
			To:   toPools[to.pool].Address + uint64(to.offset),
			From: fromPools[from.pool].Address + uint64(from.offset),
		})
	})
	return moves
}

// Times are the medians of a shape's timed runs, each from a cold start.
type Times struct {
	// Bytes is the size of the kept rows, which Copy is the time to copy.
	Bytes                  int64
	Parallel, Serial, Copy time.Duration
	// Pipelined is 0 where that kernel cannot run, or has no defined result.
	Pipelined time.Duration
}

// Large checks the kernels on a shape of any size, against a reference that
// MoveRows makes on the device, then times each over that many runs.
func Large(t *testing.T, d device.Device, name string, s Shape, runs int) (times Times) {
	run(t, d, name, func(r *rig) {
		l := s.layOut()
		whole, pools := r.pools(&l)
		_, want := r.pools(&l)
		c := r.describe(&l, whole, r.alloc(device.Global, l.listBytes()))
		fill := func(pools [2]device.Span) {
			r.must(d.Fill(pools[0], seeded(s.Seed)))
			r.must(d.Fill(pools[1], seeded(s.Seed+1)))
		}
		fill(pools)
		fill(want)
		r.must(r.device.MoveRows(l.moves(want, pools), s.RowBytes))

		measure := func(kind device.KernelKind, kernel func(device.Compaction, device.Start) (time.Duration, error)) time.Duration {
			c.Kernel.Kind = kind
			compact := func() (time.Duration, error) { return kernel(c, device.Cold) }
			fill(pools)
			_, err := compact()
			r.must(err)
			for i, pool := range pools {
				diff, err := d.Diff(pool, want[i], 1)
				r.must(err)
				if diff.Count > 0 && (kind == device.Parallel || s.increasing()) {
					r.Fatalf("kernel %d on %v: pool %d differs: %+v", kind, s, i, diff)
				}
			}
			return r.median(runs, compact)
		}
		times = Times{Bytes: c.Bytes(), Parallel: measure(device.Parallel, d.Compact), Serial: measure(device.Serial, d.Compact)}
		if s.increasing() && r.pipelines() {
			times.Pipelined = measure(device.Serial, d.(device.Pipeliner).CompactPipelined)
		}
		to, from := r.allocLarge(times.Bytes), r.allocLarge(times.Bytes)
		r.must(d.Fill(from, seeded(s.Seed)))
		times.Copy = r.median(runs, func() (time.Duration, error) { return r.device.TimeCopy(to, from, device.Cold) })
	})
	return times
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
