package kv

import (
	"fmt"
	"math"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// The indices of a cache's two pools.
const (
	primary   = 0
	secondary = 1
)

var (
	planeNames = [...]string{"k", "v"}
	poolNames  = [...]string{"primary pool", "secondary pool"}
)

// layout is the geometry of a cache. Its sizes in bytes are known not to overflow.
type layout struct {
	seqLens []int64
	shard   shard
	// layers and heads are the rank's own. Unless a comment says otherwise,
	// this package counts both from the rank's first, and not in the whole model.
	layers, heads    share
	headSize, planes int64
	dtype            ops.DType
	// tokensPerBlock is a power of two, and maxBlocks the length of a row of the table.
	tokensPerBlock, maxBlocks int64
	// poolBlocks counts the blocks of the primary and the secondary pool.
	poolBlocks [2]int64
	// memories says where each pool lies.
	memories [2]device.Memory
	// given is a scenario's own table, as [layer][seq][plane][block].
	given [][][][]int64
}

// newLayout works out the geometry that the arguments describe, or gives their mistake.
func newLayout(a cacheArgs) (*layout, error) {
	l := &layout{
		seqLens:        a.SeqLens.Value,
		shard:          a.Shard.Or(shard{TP: 1, PP: 1}),
		headSize:       a.HeadSize,
		planes:         a.Planes,
		dtype:          a.DType,
		tokensPerBlock: a.TokensPerBlock,
		memories:       [2]device.Memory{primary: device.Global, secondary: device.Memory(a.SecondaryMemory)},
	}
	if !a.SeqLens.Set {
		l.seqLens = slices.Repeat([]int64{a.SeqLen.Value}, int(a.Batch.Value))
	}
	var err error
	if l.layers, l.heads, err = l.shard.split(a.Layers, a.Heads); err != nil {
		return nil, err
	}
	if err := l.sizeTable(a); err != nil {
		return nil, err
	}
	if err := l.sizePools(a); err != nil {
		return nil, err
	}
	return l, nil
}

// sizeTable sets maxBlocks, and so the table's shape.
func (l *layout) sizeTable(a cacheArgs) error {
	if len(l.seqLens) == 0 {
		return ops.Mistakef("seq_lens", "a cache needs at least one sequence")
	}
	if l.tokensPerBlock&(l.tokensPerBlock-1) != 0 {
		return ops.Mistakef("tokens_per_block", "tokens_per_block must be a power of two, not %d", l.tokensPerBlock)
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

// sizePools sets poolBlocks, and checks that the pools have a block for every token.
func (l *layout) sizePools(a cacheArgs) error {
	blocks := a.PoolBlocks.Or(l.entries())
	l.poolBlocks[secondary] = int64(math.Round(float64(blocks) * a.Secondary.Value))
	l.poolBlocks[primary] = blocks - l.poolBlocks[secondary]
	if a.Blocks.Table.Set {
		growSecondary := !a.Secondary.Set
		if err := l.takeGivenTable(a.Blocks.Table.Value, growSecondary); err != nil {
			return ops.Mistakef("blocks", "%v", err)
		}
	} else if needed := l.liveEntries(); blocks < needed {
		return ops.Mistakef("pool_blocks", "pool_blocks is %d, and the sequences fill %d blocks", blocks, needed)
	}
	if _, err := memory.TensorSize(l.dtype, l.poolShape(max(1, l.allBlocks()))); err != nil {
		return ops.Mistakef("", "the cache is too large: %v", err)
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
	if size := l.poolBlocks[e.pool()]; e.block() >= size {
		return fmt.Errorf("names block %d of the %s, which has %d", e.block(), poolNames[e.pool()], size)
	}
	return nil
}

func (l *layout) batch() int64 { return int64(len(l.seqLens)) }

func (l *layout) rowBytes() int64 { return l.headSize * l.dtype.Size() }

func (l *layout) blockBytes() int64 { return l.heads.Count * l.tokensPerBlock * l.rowBytes() }

func (l *layout) allBlocks() int64 { return l.poolBlocks[primary] + l.poolBlocks[secondary] }

func (l *layout) entries() int64 { return l.layers.Count * l.batch() * l.planes * l.maxBlocks }

// layered says that the table, and the lists that scenarios write, have a leading [layer].
func (l *layout) layered() bool { return l.layers.Total > 1 }

func (l *layout) tableShape() []int64 {
	if l.layered() {
		return []int64{l.layers.Count, l.batch(), l.planes, l.maxBlocks}
	}
	return []int64{l.batch(), l.planes, l.maxBlocks}
}

// blocksFor counts the blocks that a run of tokens takes.
func (l *layout) blocksFor(tokens int64) int64 { return divideUp(tokens, l.tokensPerBlock) }

// divideUp divides, and rounds up.
func divideUp(n, divisor int64) int64 { return (n + divisor - 1) / divisor }

// liveEntries counts the entries of the table that hold tokens. No op follows the other entries.
func (l *layout) liveEntries() int64 {
	var n int64
	for _, length := range l.seqLens {
		n += l.layers.Count * l.planes * l.blocksFor(length)
	}
	return n
}

func (l *layout) poolShape(blocks int64) []int64 {
	return []int64{blocks, l.heads.Count, l.tokensPerBlock, l.headSize}
}

// rowOffset gives the offset of a token's row in its pool. The entry names the token's block.
func (l *layout) rowOffset(e entry, head, token int64) int64 {
	slot := token & (l.tokensPerBlock - 1)
	return ((e.block()*l.heads.Count+head)*l.tokensPerBlock + slot) * l.rowBytes()
}
