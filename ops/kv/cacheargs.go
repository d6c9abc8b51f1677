package kv

import "scenariorunner/ops"

type cacheArgs struct {
	SeqLens        ops.Opt[[]int64] `arg:"seq_lens" either:"ragged" max:"2147483647" is:"shrinkable" help:"The number of tokens in each sequence."`
	Batch          ops.Opt[int64]   `arg:"batch" either:"even" min:"1" max:"1048576" is:"shrinkable" help:"The number of sequences, all of seq_len tokens."`
	SeqLen         ops.Opt[int64]   `arg:"seq_len" either:"even" max:"2147483647" is:"shrinkable" help:"The number of tokens in every sequence."`
	Layers         int64            `arg:"layers" default:"1" min:"1" max:"65535" is:"shrinkable" help:"The number of layers in the whole model."`
	Heads          int64            `arg:"heads" min:"1" max:"65535" is:"shrinkable" help:"The number of KV heads in the whole model."`
	Shard          ops.Opt[shard]   `arg:"shard" help:"The TP and PP rank whose heads and layers the cache holds. By default it holds the whole model."`
	HeadSize       int64            `arg:"head_size" min:"1" is:"shrinkable" help:"The elements in a row, which is the K or the V of one token in one head."`
	DType          ops.DType        `arg:"dtype" default:"fp16" help:"The type of the elements."`
	TokensPerBlock int64            `arg:"tokens_per_block" default:"64" min:"1" max:"1073741824" help:"The block size (the page size), in tokens."`
	MaxTokens      ops.Opt[int64]   `arg:"max_tokens" max:"2147483647" is:"shrinkable" help:"The tokens per sequence that the block table has room for. The default is the length of the longest sequence."`
	Planes         int64            `arg:"planes" default:"2" min:"1" max:"2" help:"2 for K and V, or 1 for a single plane, as in MLA."`
	Window         ops.Opt[int64]   `arg:"window" min:"1" max:"2147483647" help:"A sliding window, in tokens. Each sequence holds only the blocks that cover its window. Its earlier table entries are -1."`

	Layout   ops.Opt[[]string]   `arg:"layout" enum:"layer,block,plane,head,token" help:"The order of all five axes in memory, outermost first. All layers and planes then share one block table. Without a layout, each layer and plane has its own blocks, each of the shape [head][token]."`
	Separate ops.Opt[[]string]   `arg:"separate" enum:"layer,block,plane,head,token" help:"Leading axes of layout. Each combination of them gets its own allocation."`
	Padding  ops.Opt[paddingArg] `arg:"padding" help:"The unused bytes after each item of an axis of layout. Pools are then plain bytes."`

	Blocks         blocksArg      `arg:"blocks" default:"linear" is:"read" help:"The block table: linear, shuffled, another cache whose table is copied, or lists of block numbers. With a layout, the lists are [seq][block]. Without a layout they are [seq][plane][block], with a leading [layer] of the rank's own layers if the model has several, and bit 31 (0x80000000) picks the secondary pool."`
	PoolBlocks     ops.Opt[int64] `arg:"pool_blocks" max:"2147483647" is:"shrinkable" help:"The number of blocks: the length of the block axis or, without a layout, the total of both pools. The default is reserved_blocks plus one for each table entry."`
	ReservedBlocks int64          `arg:"reserved_blocks" default:"0" max:"2147483647" help:"A linear or shuffled table leaves this many blocks unused, from block 0 on."`
	Seed           ops.Opt[int64] `arg:"seed" help:"Fixes the shuffle. By default each cache gets its own seed, derived from --seed."`

	Memory          string                          `arg:"memory" default:"device" enum:"device,pinned" help:"The memory of the block table and, unless over is given, of the pools."`
	Over            ops.Opt[[]ops.Ref[*ops.Buffer]] `arg:"over" is:"single,written,shared" help:"An existing buffer to hold the cache, or with separate a list of buffers. It is busy until the cache is released. Fills and compare then cover only the rows of the cache's tokens."`
	Secondary       ops.Opt[float64]                `arg:"secondary" max:"1" help:"The fraction of the blocks that are in the secondary pool. By default that pool is just large enough for the table's entries, and does not count toward pool_blocks."`
	SecondaryMemory string                          `arg:"secondary_memory" default:"device" enum:"device,pinned" help:"The memory of the secondary pool."`

	Fill cacheFill `arg:"fill" default:"random" help:"The initial contents. Values or a file cover the pools in order. A model fill writes the tokens' rows, and makes all other bytes random."`
}

type cacheResult struct {
	Self      ops.Ref[*cache]           `result:"self" help:"The cache."`
	Bytes     int64                     `result:"bytes" help:"The size of all pools together."`
	Pool      ops.Opt[ops.BufferResult] `result:"pool" help:"The pool, in the shape of layout's axes and then [dim]. It is absent if separate makes several pools. Without layout it is the primary pool, as [block][head][token][dim]."`
	Pools     []ops.BufferResult        `result:"pools" help:"Every allocation, in order."`
	Secondary ops.BufferResult          `result:"secondary_pool" help:"The secondary pool, which may be empty."`
	Table     ops.BufferResult          `result:"table" help:"The block table, as int32, in the shape that blocks takes. If you overwrite it, later steps use the new entries."`
	Strides   strideResult              `result:"strides" help:"The bytes from a row to the next along each axis, within one allocation. It is 0 for an axis that no allocation has."`
}

type strideResult struct {
	Layer int64 `result:"layer" help:"To the next layer."`
	Block int64 `result:"block" help:"To the next block."`
	Plane int64 `result:"plane" help:"From K to V."`
	Head  int64 `result:"head" help:"To the next head."`
	Token int64 `result:"token" help:"To the next token of the block."`
}

// check gives the mistake in the arguments that shows without a look at their handles.
func (a cacheArgs) check() error {
	l, err := newLayout(a)
	if err != nil {
		return err
	}
	// A copied table brings its number of blocks, and so perhaps of pools.
	if a.Over.Set && !a.Blocks.Cache.Set {
		return l.checkOverCount(len(a.Over.Value))
	}
	return nil
}
