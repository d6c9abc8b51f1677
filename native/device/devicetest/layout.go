package devicetest

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"

	"scenariorunner/native/device"
)

// layout is a shape with its block table and its lists drawn. The arrays are those of [device.Compaction].
type layout struct {
	Shape
	maxBlocks int64
	// poolBlocks counts each pool's blocks, SkippedBlocks aside.
	poolBlocks              [2]int64
	table, indices, offsets []int32
}

func (s Shape) layOut() *layout {
	random := rand.New(rand.NewPCG(s.Seed, 1))
	l := &layout{Shape: s, maxBlocks: s.blocks(slices.Max(s.Lengths)) + 1, offsets: []int32{0}}
	l.drawTable(random)
	for seq, kept := range s.Kept {
		l.offsets = append(l.offsets, l.offsets[seq]+kept)
	}
	for range s.Heads {
		for seq, length := range s.Lengths {
			l.indices = append(l.indices, s.Order.list(random, length, s.Kept[seq])...)
		}
	}
	return l
}

// drawTable deals the pools' blocks to the sequences, in a random order.
func (l *layout) drawTable(random *rand.Rand) {
	// A kernel that follows an entry past a sequence's end faults.
	l.table = slices.Repeat([]int32{math.MaxInt32}, len(l.Lengths)*int(l.Planes*l.maxBlocks))
	var usedEntries []int64
	for seq, length := range l.Lengths {
		for plane := range l.Planes {
			for block := range l.blocks(length) {
				usedEntries = append(usedEntries, l.tableIndex(seq, plane)+block)
			}
		}
	}
	for _, i := range random.Perm(len(usedEntries)) {
		if random.Float64() < l.Secondary {
			l.table[usedEntries[i]] = int32(l.poolBlocks[1] - device.SecondaryBit) // It is the sign bit.
			l.poolBlocks[1]++
		} else {
			l.table[usedEntries[i]] = int32(l.SkippedBlocks + l.poolBlocks[0])
			l.poolBlocks[0]++
		}
	}
}

// tableIndex gives the index in the table of the first block of a sequence's plane.
func (l *layout) tableIndex(seq int, plane int64) int64 {
	return (int64(seq)*l.Planes + plane) * l.maxBlocks
}

// place is a row's pool, and its offset there from the end of the skipped blocks.
type place struct{ pool, offset int64 }

func (l *layout) place(seq int, plane, head, token int64) place {
	entry := int64(l.table[l.tableIndex(seq, plane)+token/l.TokensPerBlock])
	inBlock := (head*l.TokensPerBlock + token%l.TokensPerBlock) * l.RowBytes
	if entry < 0 {
		return place{pool: 1, offset: (entry+device.SecondaryBit)*l.blockBytes() + inBlock}
	}
	return place{pool: 0, offset: (entry-l.SkippedBlocks)*l.blockBytes() + inBlock}
}

// row gives a row's bytes in the host's model of the pools.
func (l *layout) row(pools [2][]byte, p place) []byte { return pools[p.pool][p.offset:][:l.RowBytes] }

// eachMove visits the slots of each list in order.
func (l *layout) eachMove(visit func(slot int64, to, from place)) {
	total := int64(l.offsets[len(l.Kept)])
	for seq, kept := range l.Kept {
		for head := range l.Heads {
			list := l.indices[head*total+int64(l.offsets[seq]):][:kept]
			for plane := range l.Planes {
				for slot, token := range list {
					to := l.place(seq, plane, head, int64(slot))
					from := l.place(seq, plane, head, int64(token))
					visit(int64(slot), to, from)
				}
			}
		}
	}
}

// allocPools allocates a layout's pools, and gives them whole and without the skipped blocks.
func (r *rig) allocPools(l *layout) (whole, used [2]device.Span) {
	for i, skipped := range []int64{l.SkippedBlocks * l.blockBytes(), 0} {
		// A spare block at the end shows a write past the last block.
		size := (l.poolBlocks[i] + 1) * l.blockBytes()
		whole[i] = r.allocLarge(l.Skew+skipped+size).Slice(l.Skew, skipped+size)
		used[i] = whole[i].Slice(skipped, size)
	}
	return whole, used
}

// uploadCompaction puts a layout's table and lists on the device, and describes their compaction.
func (r *rig) uploadCompaction(l *layout, pools [2]device.Span) device.Compaction {
	room := r.alloc(device.Global, 4*int64(len(l.table)+len(l.indices)+len(l.offsets)))
	upload := func(values []int32) device.Span {
		data, err := binary.Append(nil, binary.LittleEndian, values)
		r.must(err)
		written := r.write(room, data)
		room = room.Slice(written.Size, room.Size-written.Size)
		return written
	}
	return device.Compaction{
		Addressing: l.addressing(pools),
		Layers:     1,
		Table:      upload(l.table),
		Indices:    upload(l.indices),
		Offsets:    upload(l.offsets),
		Batch:      int64(len(l.Kept)),
		Heads:      l.Heads,
		Planes:     l.Planes,
		RowBytes:   l.RowBytes,
		MaxBlocks:  l.maxBlocks,
		Kept:       l.Kept,
		Increasing: l.increasing(),
	}
}
