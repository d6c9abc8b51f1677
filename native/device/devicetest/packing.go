package devicetest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"scenariorunner/native/device"
)

// Packing tests Pack and Unpack, on that many seeded random shapes, against rows that the host moves one by one.
func Packing(t *testing.T, d device.Device, shapes int) {
	run(t, d, "random shapes", func(r *rig) {
		for seed := range uint64(shapes) {
			bytes := int64(128 << 10)
			if seed%8 == 0 {
				bytes = 2 << 20
			}
			r.checkPacking(randomShape(seed, bytes))
		}
	})
	run(t, d, "blocks past 4 GiB", func(r *rig) { r.checkPacking(shapePast4GiB()) })
	run(t, d, "refusals", testPackingRefusals)
}

func testPackingRefusals(r *rig) {
	for what, change := range map[string]func(*device.Packing){
		"host memory":     func(p *device.Packing) { p.Packed = r.alloc(device.Host, 8) },
		"a short buffer":  func(p *device.Packing) { p.Packed.Size-- },
		"a missing block": func(p *device.Packing) { p.Blocks = nil },
		"a missing head":  func(p *device.Packing) { p.FirstHead = 1 },
	} {
		p := device.Packing{
			Primary:        r.alloc(device.Global, 8),
			Packed:         r.alloc(device.Global, 8),
			Lengths:        []int64{1},
			Blocks:         []uint32{0},
			Layers:         1,
			Planes:         1,
			RowBytes:       8,
			TokensPerBlock: 1,
			BlockHeads:     1,
			Heads:          1,
		}
		change(&p)
		_, err := r.device.Pack(p, device.Warm)
		r.refused(what, device.Invalid, err)
	}
}

// checkPacking packs and unpacks some heads of a few layers of the shape, and checks every byte on both sides.
func (r *rig) checkPacking(s Shape) {
	defer r.freeAll()
	random := rand.New(rand.NewPCG(s.Seed, 2))
	p, l := randomPacking(random, s)
	rows := l.packedRows(p)

	// The packed buffer has a margin on both sides, and is sometimes unaligned.
	const margin = 64
	whole, used := r.allocPools(l)
	around := r.alloc(pick(random, device.Global, device.Global, device.Pinned), p.Bytes()+2*margin)
	start := margin - pick[int64](random, 0, 0, 0, 0, 4, 1)
	p.Primary, p.Secondary = whole[0], whole[1]
	p.Packed = around.Slice(start, p.Bytes())

	// pools and packed are the host's model of the two sides.
	pools := [2][]byte{generate(seeded(1), used[0].Size), generate(seeded(2), used[1].Size)}
	r.write(used[0], pools[0])
	r.write(used[1], pools[1])
	for seed, unpack := range []bool{false, true} {
		packed := generate(seeded(uint64(3+seed)), around.Size)
		r.write(around, packed)
		for i, row := range rows {
			inPool := l.row(pools, row)
			inBuffer := packed[start+int64(i)*l.RowBytes:][:l.RowBytes]
			if unpack {
				copy(inPool, inBuffer)
			} else {
				copy(inBuffer, inPool)
			}
		}

		move := r.device.Pack
		if unpack {
			move = r.device.Unpack
		}
		_, err := move(p, s.start())
		r.must(err)
		what := fmt.Sprintf("unpack %v, %d heads from %d of %v", unpack, p.Heads, p.FirstHead, l.Shape)
		r.holds(what+", the buffer", around, packed)
		r.holds(what+", pool 0", used[0], pools[0])
		r.holds(what+", pool 1", used[1], pools[1])
	}
}

// randomPacking draws layers and heads for a shape, and lays out their cache. The packing has no spans yet.
func randomPacking(random *rand.Rand, s Shape) (device.Packing, *layout) {
	p := device.Packing{
		Layers:         1 + random.Int64N(3),
		Planes:         s.Planes,
		RowBytes:       s.RowBytes,
		TokensPerBlock: s.TokensPerBlock,
		BlockHeads:     s.Heads,
	}
	p.FirstHead = random.Int64N(s.Heads)
	p.Heads = 1 + random.Int64N(s.Heads-p.FirstHead)
	for _, length := range s.Lengths {
		p.Lengths = append(p.Lengths, int64(length))
	}

	// A layout has no layers, so each layer's sequences count as further sequences.
	s.Lengths = slices.Repeat(s.Lengths, int(p.Layers))
	s.Kept = make([]int32, len(s.Lengths))
	l := s.layOut()
	for seq, length := range l.Lengths {
		for plane := range l.Planes {
			for _, entry := range l.table[l.tableIndex(seq, plane):][:l.blocks(length)] {
				p.Blocks = append(p.Blocks, uint32(entry))
			}
		}
	}
	return p, l
}

// packedRows gives the place in the pools of each row of a packing, in the packed order.
func (l *layout) packedRows(p device.Packing) []place {
	var rows []place
	for seq, length := range l.Lengths {
		for plane := range l.Planes {
			for head := p.FirstHead; head < p.FirstHead+p.Heads; head++ {
				for token := range int64(length) {
					rows = append(rows, l.place(seq, plane, head, token))
				}
			}
		}
	}
	return rows
}
