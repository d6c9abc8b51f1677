package kv

import (
	"fmt"
	"math"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

var (
	planeNames = [...]string{"k", "v"}
	poolNames  = [...]string{"primary pool", "secondary pool"}
)

// layout is the geometry of a cache. Its sizes in bytes are known not to overflow.
type layout struct {
	seqLens []int64
	shard   shard
	// layers and heads are the rank's own. Where no name says otherwise, both are counted from its first.
	layers, heads    share
	headSize, planes int64
	dtype            ops.DType
	// tokensPerBlock is a power of two, and maxBlocks the length of a row of the table.
	tokensPerBlock, maxBlocks int64
	// poolBlocks counts the blocks of the primary and the secondary pool.
	poolBlocks [2]int64
	memories   [2]device.Memory
	// given is a scenario's own table, as [layer][seq][plane][block].
	given [][][][]int64
}

// newLayout works out the geometry, or the mistake that leaves the arguments without one.
func newLayout(a cacheArgs) (*layout, error) {
	l := &layout{
		seqLens: a.SeqLens.Value, shard: a.Shard.Or(shard{TP: 1, PP: 1}), headSize: a.HeadSize, planes: a.Planes,
		dtype: a.DType, tokensPerBlock: a.TokensPerBlock, memories: [2]device.Memory{device.Global, device.Memory(a.SecondaryMemory)},
	}
	var err error
	if l.layers, l.heads, err = l.shard.split(a.Layers, a.Heads); err != nil {
		return nil, err
	}
	if !a.SeqLens.Set {
		l.seqLens = slices.Repeat([]int64{a.SeqLen.Value}, int(a.Batch.Value))
	}
	if len(l.seqLens) == 0 {
		return nil, ops.Mistakef("seq_lens", "a cache needs at least one sequence")
	}
	if l.tokensPerBlock&(l.tokensPerBlock-1) != 0 {
		return nil, ops.Mistakef("tokens_per_block", "tokens_per_block must be a power of two, not %d", l.tokensPerBlock)
	}
	longest := slices.Max(l.seqLens)
	maxTokens := a.MaxTokens.Or(longest)
	if maxTokens < longest {
		return nil, ops.Mistakef("max_tokens", "max_tokens is %d, and the longest sequence has %d", maxTokens, longest)
	}
	l.maxBlocks = max(1, l.blocksFor(maxTokens))
	if _, err := memory.TensorSize(ops.Int32, l.tableShape()); err != nil {
		return nil, ops.Mistakef("", "the block table is too large: %v", err)
	}

	blocks := a.PoolBlocks.Or(l.entries())
	second := int64(math.Round(float64(blocks) * a.Secondary.Value))
	l.poolBlocks = [2]int64{blocks - second, second}
	if a.Blocks.Table.Set {
		if l.given, err = byLayer(l, "blocks", "[seq][plane][block]", a.Blocks.Table.Value); err != nil {
			return nil, ops.Mistakef("blocks", "%v", err)
		}
		for layer, table := range l.given {
			if err := l.fit("blocks"+l.subscript(int64(layer)), table, !a.Secondary.Set); err != nil {
				return nil, err
			}
		}
	} else if needed := l.liveEntries(); blocks < needed {
		return nil, ops.Mistakef("pool_blocks", "pool_blocks is %d, and the sequences fill %d blocks", blocks, needed)
	}
	if _, err := memory.TensorSize(l.dtype, l.poolShape(max(1, l.allBlocks()))); err != nil {
		return nil, ops.Mistakef("", "the cache is too large: %v", err)
	}
	return l, nil
}

// fit checks one layer of a scenario's own table against the layout. With grow, the secondary
// pool becomes as large as the table needs.
func (l *layout) fit(name string, table [][][]int64, grow bool) error {
	if len(table) != len(l.seqLens) {
		return ops.Mistakef("blocks", "%s is [seq][plane][block]: it lists %d sequences, and the cache has %d", name, len(table), len(l.seqLens))
	}
	for seq, planes := range table {
		if int64(len(planes)) != l.planes {
			return ops.Mistakef("blocks", "%s[%d] lists %d planes, and the cache has %d", name, seq, len(planes), l.planes)
		}
		live := l.blocksFor(l.seqLens[seq])
		for plane, row := range planes {
			switch n := int64(len(row)); {
			case n < live:
				return ops.Mistakef("blocks", "%s[%d][%d] lists %d blocks, and %d tokens fill %d", name, seq, plane, n, l.seqLens[seq], live)
			case n > l.maxBlocks:
				return ops.Mistakef("blocks", "%s[%d][%d] lists %d blocks, and the table has room for %d (raise max_tokens)", name, seq, plane, n, l.maxBlocks)
			}
			for i, value := range row[:live] {
				if err := l.admit(entry(value), grow); err != nil {
					return ops.Mistakef("blocks", "%s[%d][%d][%d] %v", name, seq, plane, i, err)
				}
			}
		}
	}
	return nil
}

// admit checks an entry of a scenario's own table that holds tokens. With grow, the secondary pool makes room for it.
func (l *layout) admit(e entry, grow bool) error {
	// Bit 31 alone makes an entry negative, so a small negative number names one of the very last blocks.
	const farthestGrowth = 1 << 30
	if e.pool() == 1 && e.block() >= max(farthestGrowth, l.poolBlocks[1]) {
		return fmt.Errorf("is %d, which names no block, and tokens lie there "+
			"(only an entry past a sequence's end may be -1; block N of the secondary pool is 0x80000000 + N)",
			int32(e))
	}
	if grow && e.pool() == 1 {
		l.poolBlocks[1] = max(l.poolBlocks[1], e.block()+1)
	}
	if err := l.checkEntry(e); err != nil {
		return fmt.Errorf("%w (see pool_blocks and secondary)", err)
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

func (l *layout) checkEntry(e entry) error {
	if size := l.poolBlocks[e.pool()]; e.block() >= size {
		return fmt.Errorf("names block %d of the %s, which has %d", e.block(), poolNames[e.pool()], size)
	}
	return nil
}

func (l *layout) batch() int64      { return int64(len(l.seqLens)) }
func (l *layout) rowBytes() int64   { return l.headSize * l.dtype.Size() }
func (l *layout) blockBytes() int64 { return l.heads.Count * l.tokensPerBlock * l.rowBytes() }
func (l *layout) allBlocks() int64  { return l.poolBlocks[0] + l.poolBlocks[1] }
func (l *layout) entries() int64    { return l.layers.Count * l.batch() * l.planes * l.maxBlocks }

// layered says that the table, and the lists that scenarios write, have a leading [layer].
func (l *layout) layered() bool { return l.layers.Total > 1 }

func (l *layout) tableShape() []int64 {
	if l.layered() {
		return []int64{l.layers.Count, l.batch(), l.planes, l.maxBlocks}
	}
	return []int64{l.batch(), l.planes, l.maxBlocks}
}

func (l *layout) blocksFor(tokens int64) int64 {
	return (tokens + l.tokensPerBlock - 1) / l.tokensPerBlock
}

// liveEntries counts the entries of the table that hold tokens. Nothing follows the others.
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

// rowOffset gives where a token's row lies in the pool of its block, e.
func (l *layout) rowOffset(e entry, head, token int64) int64 {
	return ((e.block()*l.heads.Count+head)*l.tokensPerBlock + token&(l.tokensPerBlock-1)) * l.rowBytes()
}

// entry is an element of a block table.
type entry uint32

func (e entry) pool() int    { return int(e / device.SecondaryBit) }
func (e entry) block() int64 { return int64(e % device.SecondaryBit) }
