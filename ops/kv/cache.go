package kv

import (
	"cmp"

	"scenariorunner/ops"
)

// cache is two pools of blocks and the table that finds tokens in them.
type cache struct {
	arena
	layout *layout
	pools  pools
	table  *ops.Buffer
	origin origin
	handle ops.Handle
	// targeted says that the cache is the target of a route from another cache.
	targeted bool
}

// heldCaches has this process's live caches. A route travels between processes and names
// its caches by handle, and a handler cannot look a handle up in the worker's table.
var heldCaches = map[ops.Handle]*cache{}

// Release implements [ops.Resource].
func (k *cache) Release() error {
	delete(heldCaches, k.handle)
	return k.arena.Release()
}

// Kind implements [ops.Resource].
func (*cache) Kind() ops.Kind { return ops.CacheKind }

type cacheArgs struct {
	SeqLens         ops.Opt[[]int64] `arg:"seq_lens" either:"ragged" max:"2147483647" is:"shrinkable" help:"The number of tokens in each sequence."`
	Batch           ops.Opt[int64]   `arg:"batch" either:"even" min:"1" max:"1048576" is:"shrinkable" help:"The number of sequences, all of seq_len tokens."`
	SeqLen          ops.Opt[int64]   `arg:"seq_len" either:"even" max:"2147483647" is:"shrinkable" help:"The number of tokens in every sequence."`
	Layers          int64            `arg:"layers" default:"1" min:"1" max:"65535" is:"shrinkable" help:"The number of layers in the whole model."`
	Heads           int64            `arg:"heads" min:"1" max:"65535" is:"shrinkable" help:"The number of KV heads in the whole model."`
	Shard           ops.Opt[shard]   `arg:"shard" help:"The rank whose layers and heads the cache holds. Left out, it holds all."`
	HeadSize        int64            `arg:"head_size" min:"1" is:"shrinkable" help:"The elements in a row, which is one token of one head in one plane."`
	DType           ops.DType        `arg:"dtype" default:"fp16" help:"The type of the elements."`
	TokensPerBlock  int64            `arg:"tokens_per_block" default:"64" min:"1" max:"1073741824" help:"The tokens in a block: a power of two."`
	MaxTokens       ops.Opt[int64]   `arg:"max_tokens" max:"2147483647" is:"shrinkable" help:"The tokens that the table has room for in each sequence. By default, the longest sequence's."`
	Planes          int64            `arg:"planes" default:"2" min:"1" max:"2" help:"2 for keys and values, 1 for keys alone."`
	Blocks          blocksArg        `arg:"blocks" default:"linear" help:"The block table: linear, shuffled, or block numbers as [seq][plane][block], where bit 31 (0x80000000) picks the secondary pool. With several layers, a leading [layer] counts the rank's own."`
	PoolBlocks      ops.Opt[int64]   `arg:"pool_blocks" max:"2147483647" is:"shrinkable" help:"The blocks in both pools together. By default, one for each entry of the table."`
	Secondary       ops.Opt[float64] `arg:"secondary" max:"1" help:"The share of the blocks that lie in the secondary pool, from 0 to 1. Without it, a table that names that pool gets one just large enough, on top of pool_blocks."`
	SecondaryMemory string           `arg:"secondary_memory" default:"device" enum:"device,pinned" help:"Where the secondary pool lies."`
	Seed            ops.Opt[int64]   `arg:"seed" help:"Fixes the shuffle. By default each cache gets another, which follows from --seed."`
	Fill            cacheFill        `arg:"fill" default:"random" help:"What each pool holds at first. Values or a file cover the primary pool, then the secondary. A model gives the tokens' rows, and leaves the rest random."`
}

type cacheResult struct {
	Self      ops.Ref[*cache]  `result:"self" help:"The cache."`
	Bytes     int64            `result:"bytes" help:"The size of both pools together."`
	Pool      ops.BufferResult `result:"pool" help:"The primary pool, as [block][head][token][dim]."`
	Secondary ops.BufferResult `result:"secondary_pool" help:"The secondary pool, which may be empty."`
	Table     ops.BufferResult `result:"table" help:"The block table, as int32 [seq][plane][block], after [layer] if the model has several. Later steps follow what is written to it."`
}

var cacheOp = &ops.Spec[cacheArgs, cacheResult]{
	Name:    "kv.cache",
	Help:    "Makes a paged KV cache in device memory, with guards around its pools.",
	Notes:   "Sequences may share blocks, as long as no compaction would change a shared one.",
	Needs:   ops.NeedDevice,
	Streams: true,
	Check: func(a cacheArgs) error {
		_, err := newLayout(a)
		return err
	},
	Foresee: cacheArgs.foresee,
	Predict: cacheArgs.predict,
	Run: func(c ops.Call, a cacheArgs) (cacheResult, error) {
		k := &cache{}
		if err := k.build(c, a); err != nil {
			return cacheResult{}, cmp.Or(err, k.Release())
		}
		self := ops.Hold(c, k, ops.Lifetime{})
		k.handle = self.Handle
		heldCaches[k.handle] = k
		return cacheResult{
			Self:      self,
			Bytes:     k.pools.size(),
			Pool:      k.holdPart(c, k.pools[primary]),
			Secondary: k.holdPart(c, k.pools[secondary]),
			Table:     k.holdPart(c, k.table),
		}, nil
	},
}

// holdPart gives the scenario a view of a pool or of the table. The cache still owns the memory.
func (k *cache) holdPart(c ops.Call, part *ops.Buffer) ops.BufferResult {
	view := &ops.Buffer{
		Span:      part.Span,
		DType:     part.DType,
		Shape:     part.Shape,
		Guards:    part.Guards,
		BitFields: part == k.table,
	}
	return ops.HoldBuffer(c, view, ops.Lifetime{Within: k})
}

// build allocates and fills the pools and the table. After an error, the caller must still release the cache.
func (k *cache) build(c ops.Call, a cacheArgs) error {
	l, err := newLayout(a)
	if err != nil {
		return err
	}
	k.layout = l
	if k.pools, err = allocPools(c, &k.arena, l); err != nil {
		return err
	}
	if err := l.checkTableSize(); err != nil {
		return err
	}
	if k.table, err = k.alloc(c, "block table", ops.Int32, l.tableShape()...); err != nil {
		return err
	}
	t := newTable(l, a.Blocks, seedOf(c, a.Seed))
	if err := k.table.Write(c, 0, t.bytes()); err != nil {
		return err
	}
	return k.fill(c, t, a.Fill)
}

// readTable gives the table as the device holds it now, unchecked.
func (k *cache) readTable(c ops.Call) (table, error) {
	entries, err := readEntries(c, k.table.Span)
	return table{layout: k.layout, flat: entries}, err
}

// checkedTable gives the table as the device holds it now, and refuses it if a token lies outside the pools.
func (k *cache) checkedTable(c ops.Call) (table, error) {
	t, err := k.readTable(c)
	if err != nil {
		return table{}, err
	}
	return t, t.check()
}

// seedOf gives the seed that a step names, or else draws a seed.
func seedOf(c ops.Call, given ops.Opt[int64]) uint64 {
	if given.Set {
		return uint64(given.Value)
	}
	return c.Seed()
}
