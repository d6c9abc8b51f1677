package kv

import (
	"fmt"
	"math"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// The indices of the two pools of a cache that has no layout.
const (
	primary   = 0
	secondary = 1
)

var planeNames = [...]string{"k", "v"}

// layout is the whole shape of a cache, of which the argument layout gives only the [arrangement].
// Its sizes in bytes are known not to overflow.
type layout struct {
	seqLens []int64
	shard   shard
	// layers and heads are the rank's own. Unless a comment says otherwise,
	// this package counts both from the rank's first, and not in the whole model.
	layers, heads    share
	headSize, planes int64
	dtype            ops.DType
	tokensPerBlock   int64
	// maxBlocks is the length of a row of the table.
	maxBlocks int64
	// window is how many of its last tokens a sequence needs.
	window int64

	arrangement
	// poolBlocks counts the blocks that entries of the table can name, without and with [device.SecondaryBit].
	poolBlocks     [2]int64
	reservedBlocks int64
	// strides has the distance from a row to the next along each axis, and poolSizes the bytes of each pool.
	strides   [axisCount]device.Place
	poolSizes []int64
	// memory is where the table and the pools lie, apart from a secondary pool.
	memory, secondaryMemory device.Memory
	// borrowed says that the pools lie in buffers of the scenario's, which may hold other things too.
	borrowed bool

	// given is a scenario's own table, as [layer][seq][plane][block].
	given [][][][]int64
}

// newLayout works out the layout that the arguments describe, or gives their mistake.
func newLayout(a cacheArgs) (*layout, error) {
	l := &layout{
		seqLens:         a.SeqLens.Value,
		shard:           a.Shard.Or(shard{TP: 1, PP: 1}),
		headSize:        a.HeadSize,
		planes:          a.Planes,
		dtype:           a.DType,
		tokensPerBlock:  a.TokensPerBlock,
		window:          a.Window.Or(math.MaxInt32),
		reservedBlocks:  a.ReservedBlocks,
		memory:          device.Memory(a.Memory),
		secondaryMemory: device.Memory(a.SecondaryMemory),
		borrowed:        a.Over.Set,
	}
	if !a.SeqLens.Set {
		l.seqLens = slices.Repeat([]int64{a.SeqLen.Value}, int(a.Batch.Value))
	}
	var err error
	if l.arrangement, err = newArrangement(a); err != nil {
		return nil, err
	}
	if l.layers, l.heads, err = l.shard.split(a.Layers, a.Heads); err != nil {
		return nil, err
	}
	if err := l.sizeTable(a); err != nil {
		return nil, err
	}
	if err := l.countBlocks(a); err != nil {
		return nil, err
	}
	if err := l.layOutPools(); err != nil {
		return nil, err
	}
	return l, nil
}

// sizeTable sets maxBlocks, and so the table's shape.
func (l *layout) sizeTable(a cacheArgs) error {
	if len(l.seqLens) == 0 {
		return ops.Mistakef("seq_lens", "a cache needs at least one sequence")
	}
	longest := slices.Max(l.seqLens)
	maxTokens := a.MaxTokens.Or(longest)
	if maxTokens < longest {
		return ops.Mistakef("max_tokens", "max_tokens is %d, and the longest sequence has %d", maxTokens, longest)
	}
	l.maxBlocks = max(1, l.blocksFor(maxTokens))
	if _, err := memory.TensorSize(ops.Int32, l.tableShape()); err != nil {
		return ops.Mistakef("", "the block table is too large: %v", err)
	}
	return nil
}

// countBlocks sets poolBlocks, and checks that the pools have a block for every token.
func (l *layout) countBlocks(a cacheArgs) error {
	blocks := a.PoolBlocks.Or(l.reservedBlocks + l.entries() - l.droppedEntries())
	l.poolBlocks[secondary] = int64(math.Round(float64(blocks) * a.Secondary.Value))
	l.poolBlocks[primary] = blocks - l.poolBlocks[secondary]

	switch {
	case a.Blocks.Cache.Set:
		// Unless the step says otherwise, the pools follow those of the cache whose table is copied.
		if other := a.Blocks.Cache.Value.Get(); other != nil && !a.PoolBlocks.Set && !a.Secondary.Set {
			l.poolBlocks = other.layout.poolBlocks
		}
	case a.Blocks.Table.Set:
		growSecondary := !a.Secondary.Set
		if err := l.takeGivenTable(a.Blocks.Table.Value, growSecondary); err != nil {
			return ops.Mistakef("blocks", "%v", err)
		}
	case l.reservedBlocks == 0 && blocks < l.liveEntries():
		return ops.Mistakef("pool_blocks", "pool_blocks is %d, and the sequences fill %d blocks",
			blocks, l.liveEntries())
	case blocks-l.reservedBlocks < l.liveEntries():
		return ops.Mistakef("pool_blocks", "pool_blocks is %d, and the sequences fill %d blocks beside the %d reserved",
			blocks, l.liveEntries(), l.reservedBlocks)
	case l.poolBlocks[primary] < l.reservedBlocks:
		return ops.Mistakef("reserved_blocks", "reserved_blocks is %d, and the primary pool has %d",
			l.reservedBlocks, l.poolBlocks[primary])
	}
	return nil
}

// checkTableSize refuses a table that is too large to copy to the host.
func (l *layout) checkTableSize() error {
	if l.entries() > maxEntries {
		return ops.Errorf(ops.NoMemory,
			"the block table would have %d entries, and the limit is %d (raise tokens_per_block, or lower max_tokens)",
			l.entries(), maxEntries)
	}
	return nil
}

// checkEntry refuses an entry whose block lies outside its pool.
func (l *layout) checkEntry(e entry) error {
	size := l.poolBlocks[e.pool()]
	switch {
	case e.block() < size:
		return nil
	case l.oneTable():
		return fmt.Errorf("is %d, and the cache has %d blocks", int32(e), l.poolBlocks[primary])
	default:
		return fmt.Errorf("names block %d of the %s, which has %d", e.block(), l.poolName(e.pool()), size)
	}
}

func (l *layout) batch() int64 { return int64(len(l.seqLens)) }

func (l *layout) rowBytes() int64 { return l.headSize * l.dtype.Size() }

func (l *layout) allBlocks() int64 { return l.poolBlocks[primary] + l.poolBlocks[secondary] }

// layered says that the model has several layers, so that a selection has a leading [layer].
func (l *layout) layered() bool { return l.layers.Total > 1 }

// tableLayers and tablePlanes count the layers and the planes that have rows of their own in the table.
func (l *layout) tableLayers() int64 {
	if l.oneTable() {
		return 1
	}
	return l.layers.Count
}

func (l *layout) tablePlanes() int64 {
	if l.oneTable() {
		return 1
	}
	return l.planes
}

func (l *layout) entries() int64 { return l.tableLayers() * l.batch() * l.tablePlanes() * l.maxBlocks }

func (l *layout) tableShape() []int64 {
	switch {
	case l.oneTable():
		return []int64{l.batch(), l.maxBlocks}
	case l.layered():
		return []int64{l.layers.Count, l.batch(), l.planes, l.maxBlocks}
	default:
		return []int64{l.batch(), l.planes, l.maxBlocks}
	}
}

// blocksFor counts the blocks that a sequence's first tokens take.
func (l *layout) blocksFor(tokens int64) int64 { return divideUp(tokens, l.tokensPerBlock) }

// divideUp divides, and rounds up.
func divideUp(n, divisor int64) int64 { return (n + divisor - 1) / divisor }

// windowOf gives the tokens of a sequence's window. Without a window, that is all its tokens.
func (l *layout) windowOf(seq int64) device.TokenRange {
	return device.TokenRange{First: max(0, l.seqLens[seq]-l.window), End: l.seqLens[seq]}
}

// firstBlock gives the index of the first entry that a sequence has not dropped.
func (l *layout) firstBlock(seq int64) int64 { return l.windowOf(seq).First / l.tokensPerBlock }

// held gives the tokens that a sequence has blocks for: its window, and the earlier tokens of that first block.
func (l *layout) held(seq int64) device.TokenRange {
	return device.TokenRange{First: l.firstBlock(seq) * l.tokensPerBlock, End: l.seqLens[seq]}
}

// droppedEntries counts the entries of the table that lie before their sequence's window.
func (l *layout) droppedEntries() int64 {
	var n int64
	for seq := range l.batch() {
		n += l.firstBlock(seq)
	}
	return n * l.tableLayers() * l.tablePlanes()
}

// liveEntries counts the entries of the table that hold tokens. No op follows the other entries.
func (l *layout) liveEntries() int64 {
	var n int64
	for _, length := range l.seqLens {
		n += l.blocksFor(length)
	}
	return n*l.tableLayers()*l.tablePlanes() - l.droppedEntries()
}
