package devicetest

import (
	"fmt"
	"slices"
	"testing"

	"scenariorunner/native/device"
)

// Compaction tests the methods of [device.Compactor], on that many seeded
// random shapes, against a reference worked out on the host.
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
		for _, order := range []Order{Scatter, Unsorted} {
			s := shapePast4GiB()
			s.Order = order
			r.checkKernels(s)
		}
	})
	run(t, d, "timed copy", testTimedCopy)
	run(t, d, "runs of rows", testRowRuns)
}

func testRowRuns(r *rig) {
	const size = 4096
	for _, run := range []device.RowRun{
		{RowBytes: 32, Rows: 5, ToStride: 48, FromStride: 160},
		{RowBytes: 3, Rows: 9, ToStride: 7, FromStride: 3},
	} {
		source, want := generate(seeded(1), size), generate(seeded(2), size)
		from := r.write(r.alloc(device.Global, size), source)
		to := r.write(r.alloc(device.Global, size), want)
		var moves []device.RowMove
		for _, start := range []int64{0, 1024, 2049} {
			moves = append(moves, device.RowMove{To: to.Address + uint64(start), From: from.Address + uint64(start)})
			for row := range run.Rows {
				copy(want[start+row*run.ToStride:][:run.RowBytes], source[start+row*run.FromStride:])
			}
		}
		r.must(r.device.MoveRows(moves, run))
		r.holds(fmt.Sprintf("%+v", run), to, want)
	}
}

func testTimedCopy(r *rig) {
	const size = 1<<20 + 3
	for seed, start := range []device.Start{device.Warm, device.Cold} {
		data := generate(seeded(uint64(seed)), size)
		to := r.alloc(device.Global, size)
		from := r.write(r.alloc(device.Global, size), data)
		elapsed, err := r.device.TimeCopy(to, from, start)
		r.must(err)
		r.holds("the copy", to, data)
		if elapsed <= 0 {
			r.Errorf("the copy took %v", elapsed)
		}
	}
}

// checkKernels runs the kernels, MoveRows and GatherRows on the shape, and checks every byte of the pools.
func (r *rig) checkKernels(s Shape) {
	defer r.freeAll()
	l := s.layOut()
	whole, used := r.allocPools(l)
	c := r.uploadCompaction(l, whole)
	before := [2][]byte{generate(seeded(2*s.Seed), used[0].Size), generate(seeded(2*s.Seed+1), used[1].Size)}
	gathered := l.reference(before, wholeList)

	// check resets the cache, runs change, and compares some pools with their wanted bytes.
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
		_, err := r.device.Compact(c, s.start())
		return err
	}

	check("parallel", used, gathered, compact)

	// The serial kernel is right only for increasing lists, but its result is defined for all.
	c.Kernel.Kind = device.Serial
	if s.increasing() {
		check("serial", used, gathered, compact)
	} else {
		check("serial", used, l.reference(before, device.SerialRows), compact)
	}

	if s.increasing() && r.hasPipelinedKernel() {
		check("pipelined", used, gathered, func() error {
			_, err := r.device.CompactPipelined(c, device.Warm)
			return err
		})
	}

	// MoveRows and GatherRows cannot work in place, so they write to copies of the pools.
	copyPools := func() [2]device.Span {
		return [2]device.Span{
			r.write(r.alloc(device.Global, used[0].Size), before[0]),
			r.write(r.alloc(device.Global, used[1].Size), before[1]),
		}
	}
	copies := copyPools()
	check("MoveRows", copies, gathered, func() error { return r.device.MoveRows(l.moves(copies, used), s.oneRow()) })
	copies = copyPools()
	gather := l.gather(copies, used, c.Indices)
	check("GatherRows", copies, gathered, func() error { return r.device.GatherRows(gather) })
}

// hasPipelinedKernel reports whether the GPU is new enough for the pipelined kernel.
func (r *rig) hasPipelinedKernel() bool {
	empty := device.Compaction{Addressing: device.Addressing{TokensPerBlock: 1}, Layers: 1, Planes: 1}
	_, err := r.device.CompactPipelined(empty, device.Warm)
	return !hasClass(err, device.Unsupported)
}

// wholeList makes [layout.reference] read all rows of a list before it writes any.
const wholeList = 0

// reference gives the pools after a compaction that reads stagedRows rows of a list before it writes them.
func (l *layout) reference(before [2][]byte, stagedRows int64) [2][]byte {
	after := [2][]byte{slices.Clone(before[0]), slices.Clone(before[1])}
	var targets []place
	var staged []byte
	writeStaged := func() {
		for i, to := range targets {
			copy(l.row(after, to), staged[int64(i)*l.RowBytes:])
		}
		targets = targets[:0]
		staged = staged[:0]
	}
	l.eachMove(func(slot int64, to, from place) {
		stagingFull := stagedRows != wholeList && slot%stagedRows == 0
		if slot == 0 || stagingFull {
			writeStaged()
		}
		targets = append(targets, to)
		staged = append(staged, l.row(after, from)...)
	})
	writeStaged()
	return after
}

// gather gives the compaction as a gather from one pair of pools to another.
func (l *layout) gather(toPools, fromPools [2]device.Span, indices device.Span) device.RowGather {
	g := device.RowGather{
		To:             toPools[:],
		From:           fromPools[:],
		Indices:        indices,
		RowBytes:       l.RowBytes,
		TokensPerBlock: l.TokensPerBlock,
		TokenStride:    device.Place(l.RowBytes),
	}
	total := int64(l.offsets[len(l.Kept)])
	var rows int64
	for seq, kept := range l.Kept {
		for plane := range l.Planes {
			for head := range l.Heads {
				rows += int64(kept)
				g.Lists = append(g.Lists, device.GatherList{
					Offset:     device.Place(head * l.TokensPerBlock * l.RowBytes),
					FirstBlock: int64(len(g.Blocks)),
					FirstIndex: head*total + int64(l.offsets[seq]),
					End:        rows,
				})
			}
			for block := range l.blocks(l.Lengths[seq]) {
				first := l.place(seq, plane, 0, block*l.TokensPerBlock)
				g.Blocks = append(g.Blocks, device.PoolStart(first.pool)+device.Place(first.offset))
			}
		}
	}
	return g
}

// moves gives the compaction as moves from one pair of pools to another.
func (l *layout) moves(toPools, fromPools [2]device.Span) []device.RowMove {
	var moves []device.RowMove
	l.eachMove(func(_ int64, to, from place) {
		moves = append(moves, device.RowMove{
			To:   toPools[to.pool].Address + uint64(to.offset),
			From: fromPools[from.pool].Address + uint64(from.offset),
		})
	})
	return moves
}
