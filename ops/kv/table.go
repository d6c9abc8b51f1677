package kv

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// maxEntries bounds a table, which every op copies to the host.
const maxEntries = 1 << 24

// blockOrder is how a generated table deals out the blocks of the pools.
type blockOrder string

const shuffled blockOrder = "shuffled"

// blocksArg is the argument that makes a table.
type blocksArg struct {
	Order ops.Opt[blockOrder]      `or:"" enum:"linear,shuffled"`
	Table ops.Opt[[][][]blockItem] `or:""`
}

// table is a block table on the host, [layer][seq][plane][maxBlocks].
type table struct {
	*layout
	all []entry
}

// lane is one plane of one sequence in one layer.
type lane struct{ layer, seq, plane int64 }

// firstEntry gives where the lane's entries start in the table.
func (l *layout) firstEntry(at lane) int64 {
	return ((at.layer*l.batch()+at.seq)*l.planes + at.plane) * l.maxBlocks
}

func (t table) blocks(at lane) []entry { return t.all[t.firstEntry(at):][:t.maxBlocks] }

// live gives each lane with those of its entries that hold tokens.
func (t table) live() iter.Seq2[lane, []entry] {
	return func(yield func(lane, []entry) bool) {
		for layer := range t.layers.Count {
			for seq, length := range t.seqLens {
				for plane := range t.planes {
					if at := (lane{layer, int64(seq), plane}); !yield(at, t.blocks(at)[:t.blocksFor(length)]) {
						return
					}
				}
			}
		}
	}
}

// newTable makes the table of a layout that [newLayout] gave for the same blocks.
func newTable(l *layout, blocks blocksArg, seed uint64) table {
	t := table{l, make([]entry, l.entries())}
	switch {
	case blocks.Table.Set:
		for at := range t.live() {
			for i, value := range l.given[at.layer][at.seq][at.plane] {
				t.blocks(at)[i] = entry(value)
			}
		}
	case l.allBlocks() >= l.entries():
		l.deal(t.all, blocks.Order.Value, seed)
	default:
		// The pools cannot back every entry, so only those that hold tokens get a block.
		dealt := make([]entry, l.liveEntries())
		l.deal(dealt, blocks.Order.Value, seed)
		for _, row := range t.live() {
			dealt = dealt[copy(row, dealt):]
		}
	}
	return t
}

// deal gives each entry a block of its own, from each pool in proportion to its size.
func (l *layout) deal(entries []entry, order blockOrder, seed uint64) {
	n := int64(len(entries))
	if n == 0 {
		return
	}
	second := int64(math.Round(float64(n) * float64(l.poolBlocks[1]) / float64(l.allBlocks())))
	if order != shuffled {
		// The secondary pool's blocks are spread evenly, so that every long sequence has some.
		for i := range n {
			entries[i] = entry(i - i*second/n)
			if before := i * second / n; (i+1)*second/n > before {
				entries[i] = entry(before) | device.SecondaryBit
			}
		}
		return
	}
	s := sampler{random: newRandom(seed, 0)}
	picks := make([]int32, n)
	s.scatter(picks[:second], int(l.poolBlocks[1]))
	s.scatter(picks[second:], int(l.poolBlocks[0]))
	for i, block := range picks {
		entries[i] = entry(block)
		if int64(i) < second {
			entries[i] |= device.SecondaryBit
		}
	}
	s.random.Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
}

// readEntries copies part of a table from the device, unchecked.
func readEntries(c ops.Call, from device.Span) ([]entry, error) {
	data, err := memory.Read(c, from)
	if err != nil {
		return nil, err
	}
	entries := make([]entry, len(data)/4)
	for i := range entries {
		entries[i] = entry(binary.LittleEndian.Uint32(data[4*i:]))
	}
	return entries, nil
}

func (t table) bytes() []byte {
	data := make([]byte, 0, 4*len(t.all))
	for _, e := range t.all {
		data = binary.LittleEndian.AppendUint32(data, uint32(e))
	}
	return data
}

// check refuses a table that would lead a kernel out of a pool.
func (t table) check() error {
	for at, row := range t.live() {
		for i, e := range row {
			if err := t.checkEntry(e); err != nil {
				return t.overwritten(at, int64(i), err)
			}
		}
	}
	return nil
}

func (l *layout) overwritten(at lane, block int64, cause error) error {
	return ops.Errorf(ops.Invalid, "the cache's table was overwritten: entry %s[%d][%d][%d] %v", l.subscript(at.layer), at.seq, at.plane, block, cause)
}

// shared gives the blocks that hold tokens in more than one place, as a common prefix does.
func (t table) shared() map[entry]bool {
	sorted := make([]entry, 0, t.liveEntries())
	for _, row := range t.live() {
		sorted = append(sorted, row...)
	}
	slices.Sort(sorted)
	shared := map[entry]bool{}
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			shared[sorted[i]] = true
		}
	}
	return shared
}
