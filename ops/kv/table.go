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

// entry is an element of a block table: a block's number, with bit 31 set for the secondary pool.
type entry uint32

// entryBytes is the size of an [entry].
const entryBytes = 4

func (e entry) pool() int { return int(e / device.SecondaryBit) }

func (e entry) block() int64 { return int64(e % device.SecondaryBit) }

// table is a block table on the host.
type table struct {
	*layout
	// flat has the entries as [layer][seq][plane][maxBlocks].
	flat []entry
}

// lane is one plane of one sequence in one layer.
type lane struct{ layer, seq, plane int64 }

// firstEntry gives the index of the lane's first entry in the table.
func (l *layout) firstEntry(at lane) int64 {
	return ((at.layer*l.batch()+at.seq)*l.planes + at.plane) * l.maxBlocks
}

// blocks gives all of a lane's entries, even the entries that hold no tokens.
func (t table) blocks(at lane) []entry { return t.flat[t.firstEntry(at):][:t.maxBlocks] }

// live yields each lane, with the entries that hold its tokens.
func (t table) live() iter.Seq2[lane, []entry] {
	return func(yield func(lane, []entry) bool) {
		for layer := range t.layers.Count {
			for seq, length := range t.seqLens {
				for plane := range t.planes {
					at := lane{layer: layer, seq: int64(seq), plane: plane}
					if !yield(at, t.blocks(at)[:t.blocksFor(length)]) {
						return
					}
				}
			}
		}
	}
}

// newTable makes a cache's first table. The layout must come from the same arguments as blocks.
func newTable(l *layout, blocks blocksArg, seed uint64) table {
	t := table{layout: l, flat: make([]entry, l.entries())}
	switch {
	case blocks.Table.Set:
		for at := range t.live() {
			for i, value := range l.given[at.layer][at.seq][at.plane] {
				t.blocks(at)[i] = entry(value)
			}
		}
	case l.allBlocks() >= l.entries():
		l.deal(t.flat, blocks.Order.Value, seed)
	default:
		// The pools cannot back every entry, so only the entries that hold tokens get a block.
		dealt := make([]entry, l.liveEntries())
		l.deal(dealt, blocks.Order.Value, seed)
		for _, entries := range t.live() {
			taken := copy(entries, dealt)
			dealt = dealt[taken:]
		}
	}
	return t
}

// deal gives each entry a block of its own, from each pool in proportion to its size.
func (l *layout) deal(entries []entry, order blockOrder, seed uint64) {
	if len(entries) == 0 {
		return
	}
	inSecondary := int64(math.Round(float64(len(entries)) * float64(l.poolBlocks[secondary]) / float64(l.allBlocks())))
	if order == shuffled {
		l.dealShuffled(entries, inSecondary, seed)
	} else {
		dealLinear(entries, inSecondary)
	}
}

// dealLinear numbers each pool's blocks in order. It spreads the blocks of
// the secondary pool evenly, so that every long sequence has some.
func dealLinear(entries []entry, inSecondary int64) {
	count := int64(len(entries))
	for i := range count {
		secondaryBefore := i * inSecondary / count
		secondaryAfter := (i + 1) * inSecondary / count
		if secondaryAfter > secondaryBefore {
			entries[i] = entry(secondaryBefore) | device.SecondaryBit
		} else {
			entries[i] = entry(i - secondaryBefore)
		}
	}
}

// dealShuffled draws blocks from the whole of both pools, and puts them in a random order.
func (l *layout) dealShuffled(entries []entry, inSecondary int64, seed uint64) {
	s := sampler{random: newRandom(seed, 0)}
	picks := make([]int32, len(entries))
	s.scatter(picks[:inSecondary], int(l.poolBlocks[secondary]))
	s.scatter(picks[inSecondary:], int(l.poolBlocks[primary]))
	for i, block := range picks {
		entries[i] = entry(block)
		if int64(i) < inSecondary {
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
	entries := make([]entry, len(data)/entryBytes)
	for i := range entries {
		entries[i] = entry(binary.LittleEndian.Uint32(data[entryBytes*i:]))
	}
	return entries, nil
}

// bytes gives the table as the device holds it.
func (t table) bytes() []byte {
	data := make([]byte, 0, entryBytes*len(t.flat))
	for _, e := range t.flat {
		data = binary.LittleEndian.AppendUint32(data, uint32(e))
	}
	return data
}

// check refuses a table that would lead a kernel out of a pool.
func (t table) check() error {
	for at, entries := range t.live() {
		for i, e := range entries {
			if err := t.checkEntry(e); err != nil {
				return t.errOverwritten(at, int64(i), err)
			}
		}
	}
	return nil
}

// errOverwritten reports a bad entry on the device. The first table was checked, so the scenario has overwritten it.
func (l *layout) errOverwritten(at lane, index int64, cause error) error {
	return ops.Errorf(ops.Invalid, "the cache's table was overwritten: entry %s[%d][%d][%d] %v",
		l.subscript(at.layer), at.seq, at.plane, index, cause)
}

// shared gives the blocks that hold tokens in more than one place, as a common prefix does.
func (t table) shared() map[entry]bool {
	sorted := make([]entry, 0, t.liveEntries())
	for _, entries := range t.live() {
		sorted = append(sorted, entries...)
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
