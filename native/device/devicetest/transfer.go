package devicetest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"scenariorunner/native/device"
)

// Transfer tests transfers to and from packed buffers, on that many seeded random shapes, against rows that
// the host moves one by one. The tests of package kv cover caches of other layouts, on either device.
func Transfer(t *testing.T, d device.Device, shapes int) {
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
	for what, change := range map[string]func(*device.Transfer){
		"host memory":     func(t *device.Transfer) { t.To.Packed = r.alloc(device.Host, 8) },
		"a short buffer":  func(t *device.Transfer) { t.To.Packed.Size-- },
		"a missing block": func(t *device.Transfer) { t.From.Entries = nil },
		"a missing layer": func(t *device.Transfer) { t.From.Layers = nil },
	} {
		t := device.Transfer{
			RowSet: device.RowSet{Layers: 1, Planes: 1, Heads: 1, RowBytes: 8, Tokens: []device.TokenRange{{End: 1}}},
			From: device.Side{
				Addressing: device.Addressing{Pools: []device.Span{r.alloc(device.Global, 8)}, TokensPerBlock: 1},
				Layers:     []device.Place{0},
				Entries:    device.Entries{0},
			},
			To: device.Side{Packed: r.alloc(device.Global, 8)},
		}
		change(&t)
		_, err := r.device.Transfer(t, device.Warm)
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
	t := device.Transfer{
		RowSet: p.RowSet,
		From:   l.side(p, whole),
		To:     device.Side{Packed: around.Slice(start, p.Bytes())},
	}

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

		if unpack {
			t.From, t.To = t.To, t.From
		}
		_, err := r.device.Transfer(t, s.start())
		r.must(err)
		what := fmt.Sprintf("unpack %v, %d heads from %d of %v", unpack, p.Heads, p.firstHead, l.Shape)
		r.holds(what+", the buffer", around, packed)
		r.holds(what+", pool 0", used[0], pools[0])
		r.holds(what+", pool 1", used[1], pools[1])
	}
}

// packing is some heads of a cache's layers, and some tokens of its sequences.
type packing struct {
	device.RowSet
	firstHead int64
	// seqs has the sequence of each of Tokens.
	seqs []int
}

// randomPacking draws layers, heads and tokens for a shape, and lays out their cache.
func randomPacking(random *rand.Rand, s Shape) (packing, *layout) {
	p := packing{firstHead: random.Int64N(s.Heads)}
	p.RowSet = device.RowSet{Layers: 1 + random.Int64N(3), Planes: s.Planes, RowBytes: s.RowBytes}
	p.Heads = 1 + random.Int64N(s.Heads-p.firstHead)
	for seq, length := range s.Lengths {
		if length > 0 {
			first := pick(random, 0, 0, random.Int64N(int64(length)))
			p.Tokens = append(p.Tokens, device.TokenRange{First: first, End: int64(length)})
			p.seqs = append(p.seqs, seq)
		}
	}

	// A layout has no layers, so each layer's sequences count as further sequences.
	s.Lengths = slices.Repeat(s.Lengths, int(p.Layers))
	s.Kept = make([]int32, len(s.Lengths))
	return p, s.layOut()
}

// sequenceOf gives the layout's sequence for the packing's sequence at an index, in a layer.
func (l *layout) sequenceOf(p packing, layer int64, index int) int {
	return int(layer)*len(l.Lengths)/int(p.Layers) + p.seqs[index]
}

// side says where the pools have the rows of a packing.
func (l *layout) side(p packing, pools [2]device.Span) device.Side {
	side := device.Side{Addressing: l.addressing(pools)}
	for layer := range p.Layers {
		side.Layers = append(side.Layers, device.Place(p.firstHead)*side.Strides.Head)
		for plane := range p.Planes {
			for i, tokens := range p.Tokens {
				entries := l.table[l.tableIndex(l.sequenceOf(p, layer, i), plane):]
				for _, entry := range entries[tokens.First/l.TokensPerBlock : l.blocks(int32(tokens.End))] {
					side.Entries = append(side.Entries, uint32(entry))
				}
			}
		}
	}
	return side
}

// packedRows gives the place in the pools of each row of a packing, in the packed order.
func (l *layout) packedRows(p packing) []place {
	var rows []place
	for layer := range p.Layers {
		for i, tokens := range p.Tokens {
			for plane := range l.Planes {
				for head := p.firstHead; head < p.firstHead+p.Heads; head++ {
					for token := tokens.First; token < tokens.End; token++ {
						rows = append(rows, l.place(l.sequenceOf(p, layer, i), plane, head, token))
					}
				}
			}
		}
	}
	return rows
}
