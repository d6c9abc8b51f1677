package kv

import (
	"math"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// blockOrder is how a generated table deals out the blocks of the pools.
type blockOrder string

const shuffled blockOrder = "shuffled"

// blocksArg is the argument that makes a table.
type blocksArg struct {
	Order ops.Opt[blockOrder]      `or:"" enum:"linear,shuffled"`
	Cache ops.Opt[ops.Ref[*cache]] `or:""`
	Table ops.Opt[[][]blockList]   `or:""`
}

// firstTable makes a cache's first table. The layout must come from the same arguments.
func firstTable(c ops.Call, l *layout, a cacheArgs) (table, error) {
	t := table{layout: l, flat: make([]entry, l.entries())}
	seed := seedOf(c, a.Seed)
	switch {
	case a.Blocks.Cache.Set:
		if err := t.copyFrom(c, a.Blocks.Cache.Value.Get()); err != nil {
			return table{}, err
		}
	case a.Blocks.Table.Set:
		t = l.givenTable()
	default:
		t.generate(a.Blocks.Order.Value, seed)
	}
	for at := range t.tableLanes() {
		for i := range t.firstBlock(at.seq) {
			t.blocks(at)[i] = dropped
		}
	}
	return t, nil
}

// givenTable gives the scenario's own table.
func (l *layout) givenTable() table {
	t := table{layout: l, flat: make([]entry, l.entries())}
	for at := range t.tableLanes() {
		for i, value := range l.given[at.layer][at.seq][at.plane] {
			t.blocks(at)[i] = entry(value)
		}
	}
	return t
}

// generate gives a block to each entry from its sequence's window on.
// If the pools cannot back all those, only the entries that hold tokens get a block.
func (t table) generate(order blockOrder, seed uint64) {
	count := t.entries() - t.droppedEntries()
	entriesOf := func(at lane) []entry { return t.blocks(at)[t.firstBlock(at.seq):] }
	if t.allBlocks()-t.reservedBlocks < count {
		count = t.liveEntries()
		entriesOf = t.live
	}
	dealt := make([]entry, count)
	t.deal(dealt, order, seed)
	for at := range t.tableLanes() {
		taken := copy(entriesOf(at), dealt)
		dealt = dealt[taken:]
	}
}

// deal gives each entry a block of its own, from each pool in proportion to its blocks that are not reserved.
func (l *layout) deal(entries []entry, order blockOrder, seed uint64) {
	if len(entries) == 0 {
		return
	}
	free := l.poolBlocks
	free[primary] -= l.reservedBlocks
	allFree := free[primary] + free[secondary]
	inSecondary := int64(math.Round(float64(len(entries)) * float64(free[secondary]) / float64(allFree)))
	if order == shuffled {
		dealShuffled(entries, inSecondary, free, seed)
	} else {
		dealLinear(entries, inSecondary)
	}
	for i, e := range entries {
		if e.pool() == primary {
			entries[i] += entry(l.reservedBlocks)
		}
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

// dealShuffled draws blocks from the whole of two pools of these sizes, and puts them in a random order.
func dealShuffled(entries []entry, inSecondary int64, poolBlocks [2]int64, seed uint64) {
	s := sampler{random: newRandom(seed, 0)}
	picks := make([]int32, len(entries))
	s.scatter(picks[:inSecondary], int(poolBlocks[secondary]))
	s.scatter(picks[inSecondary:], int(poolBlocks[primary]))
	for i, block := range picks {
		entries[i] = entry(block)
		if int64(i) < inSecondary {
			entries[i] |= device.SecondaryBit
		}
	}
	s.random.Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
}

// copyFrom takes the entries of another cache's table, as that is now.
func (t table) copyFrom(c ops.Call, other *cache) error {
	if err := t.checkCopyable(other.layout); err != nil {
		return err
	}
	source, err := other.readTable(c)
	if err != nil {
		return err
	}
	for at := range t.tableLanes() {
		copy(t.blocks(at), source.blocks(at))
	}
	return t.check(func(at lane, index int64, cause error) error {
		return ops.Errorf(ops.Invalid, "the table of the cache in blocks does not suit this cache: entry %s[%d] %v",
			t.rowSubscript(at), index, cause)
	})
}

// checkCopyable refuses another cache whose table has other rows, or lacks a block that this cache needs.
func (l *layout) checkCopyable(other *layout) error {
	if l.oneTable() != other.oneTable() {
		return ops.Errorf(ops.Invalid,
			"the cache in blocks has another kind of table: both caches must have a layout, or neither")
	}
	if l.batch() != other.batch() || l.tableLayers() != other.tableLayers() || l.tablePlanes() != other.tablePlanes() {
		return ops.Errorf(ops.Invalid, "the table of the cache in blocks has the shape %v, and this cache's has %v",
			other.tableShape(), l.tableShape())
	}
	for seq, length := range l.seqLens {
		first, end := l.firstBlock(int64(seq)), l.blocksFor(length)
		// Blocks of another size follow the other cache's only if there are as many, as with one scale for each block.
		if l.tokensPerBlock != other.tokensPerBlock && end != other.blocksFor(other.seqLens[seq]) {
			return ops.Errorf(ops.Invalid, "the cache in blocks has %d tokens in a block, and this cache %d, "+
				"so their tokens would lie in different blocks", other.tokensPerBlock, l.tokensPerBlock)
		}
		if first < end && (first < other.firstBlock(int64(seq)) || end > other.blocksFor(other.seqLens[seq])) {
			return ops.Errorf(ops.Invalid,
				"sequence %d needs entries %d to %d of the table, "+
					"and the cache in blocks has no tokens in some of those",
				seq, first, end-1)
		}
	}
	return nil
}
