package devicetest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"scenariorunner/native/device"
)

// Packing tests a [device.Packer], on that many seeded random shapes, against rows that the host moves one by one.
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
	run(t, d, "blocks past 4 GiB", func(r *rig) {
		s := Shape{Lengths: []int32{700, 300}, Heads: 2, Planes: 2, RowBytes: 256, TokensPerBlock: 64, Secondary: 0.2}
		s.SkippedBlocks = 1<<32/s.blockBytes() - 3
		r.checkPacking(s)
	})
	run(t, d, "refusals", func(r *rig) {
		for what, change := range map[string]func(*device.Packing){
			"host memory":     func(p *device.Packing) { p.Packed = r.alloc(device.Host, 8) },
			"a short buffer":  func(p *device.Packing) { p.Packed.Size-- },
			"a missing block": func(p *device.Packing) { p.Blocks = nil },
			"a missing head":  func(p *device.Packing) { p.FirstHead = 1 },
		} {
			p := device.Packing{
				Primary: r.alloc(device.Global, 8), Packed: r.alloc(device.Global, 8), Lengths: []int64{1}, Blocks: []uint32{0},
				Layers: 1, Planes: 1, RowBytes: 8, TokensPerBlock: 1, BlockHeads: 1, Heads: 1,
			}
			change(&p)
			_, err := d.(device.Packer).Pack(p, device.Warm)
			r.refused(what, device.Invalid, err)
		}
	})
}

// checkPacking packs and unpacks some heads of a few layers of the shape, and checks every byte on both sides.
func (r *rig) checkPacking(s Shape) {
	defer r.freeAll()
	random := rand.New(rand.NewPCG(s.Seed, 2))
	p := device.Packing{Layers: 1 + random.Int64N(3), Planes: s.Planes, RowBytes: s.RowBytes, TokensPerBlock: s.TokensPerBlock, BlockHeads: s.Heads}
	p.FirstHead = random.Int64N(s.Heads)
	p.Heads = 1 + random.Int64N(s.Heads-p.FirstHead)
	for _, length := range s.Lengths {
		p.Lengths = append(p.Lengths, int64(length))
	}
	s.Lengths = slices.Repeat(s.Lengths, int(p.Layers))
	s.Kept = make([]int32, len(s.Lengths))
	l := s.layOut()
	var rows []place
	for b, length := range l.Lengths {
		for plane := range l.Planes {
			for _, entry := range l.table[(int64(b)*l.Planes+plane)*l.maxBlocks:][:l.blocks(length)] {
				p.Blocks = append(p.Blocks, uint32(entry))
			}
			for row := range p.Heads * int64(length) {
				rows = append(rows, l.place(b, plane, p.FirstHead+row/int64(length), row%int64(length)))
			}
		}
	}

	const margin = 64
	whole, used := r.pools(&l)
	around := r.alloc(pick(random, device.Global, device.Global, device.Pinned), p.Bytes()+2*margin)
	start := margin - pick[int64](random, 0, 0, 0, 0, 4, 1)
	p.Primary, p.Secondary, p.Packed = whole[0], whole[1], around.Slice(start, p.Bytes())
	pools := [2][]byte{generate(seeded(1), used[0].Size), generate(seeded(2), used[1].Size)}
	r.write(used[0], pools[0])
	r.write(used[1], pools[1])

	packer := r.device.(device.Packer)
	for seed, unpack := range []bool{false, true} {
		packed, move := generate(seeded(uint64(3+seed)), around.Size), packer.Pack
		r.write(around, packed)
		for i, at := range rows {
			from, to := pools[at.pool][at.offset:][:l.RowBytes], packed[start+int64(i)*l.RowBytes:][:l.RowBytes]
			if unpack {
				from, to, move = to, from, packer.Unpack
			}
			copy(to, from)
		}
		_, err := move(p, s.Seed%16 == 1)
		r.must(err)
		what := fmt.Sprintf("unpack %v, %d heads from %d of %v", unpack, p.Heads, p.FirstHead, s)
		r.holds(what+", the buffer", around, packed)
		r.holds(what+", pool 0", used[0], pools[0])
		r.holds(what+", pool 1", used[1], pools[1])
	}
}
