package kv

import "scenariorunner/ops"

type cacheArgs struct {
	SeqLens        ops.Opt[[]int64] `arg:"seq_lens" either:"ragged" max:"2147483647" is:"shrinkable" help:"The number of tokens in each sequence."`
	Batch          ops.Opt[int64]   `arg:"batch" either:"even" min:"1" max:"1048576" is:"shrinkable" help:"The number of sequences, all of seq_len tokens."`
	SeqLen         ops.Opt[int64]   `arg:"seq_len" either:"even" max:"2147483647" is:"shrinkable" help:"The number of tokens in every sequence."`
	Layers         int64            `arg:"layers" default:"1" min:"1" max:"65535" is:"shrinkable" help:"The number of layers in the whole model."`
	Heads          int64            `arg:"heads" min:"1" max:"65535" is:"shrinkable" help:"The number of KV heads in the whole model."`
	Shard          ops.Opt[shard]   `arg:"shard" help:"The rank whose layers and heads the cache holds. Left out, it holds all."`
	HeadSize       int64            `arg:"head_size" min:"1" is:"shrinkable" help:"The elements in a row, which is one token of one head in one plane."`
	DType          ops.DType        `arg:"dtype" default:"fp16" help:"The type of the elements."`
	TokensPerBlock int64            `arg:"tokens_per_block" default:"64" min:"1" max:"1073741824" help:"The tokens in a block."`
	MaxTokens      ops.Opt[int64]   `arg:"max_tokens" max:"2147483647" is:"shrinkable" help:"The tokens that the table has room for in each sequence. By default, the longest sequence's."`
	Planes         int64            `arg:"planes" default:"2" min:"1" max:"2" help:"2 for keys and values, 1 for keys alone."`
	Window         ops.Opt[int64]   `arg:"window" min:"1" max:"2147483647" help:"Each sequence holds only the blocks that cover this many of its last tokens. Its earlier table entries are -1."`

	Layout   ops.Opt[[]string]   `arg:"layout" enum:"layer,block,plane,head,token" help:"All five axes, outermost first. One table then serves all layers and planes. Left out, each layer and plane has blocks of its own, of [head][token]."`
	Separate ops.Opt[[]string]   `arg:"separate" enum:"layer,block,plane,head,token" help:"Leading axes of layout. Each combination of them gets its own allocation."`
	Padding  ops.Opt[paddingArg] `arg:"padding" help:"The unused bytes after each step along an axis of layout. Pools are then plain bytes."`

	Blocks         blocksArg      `arg:"blocks" default:"linear" is:"read" help:"The block table: linear, shuffled, another cache whose table is copied, or block numbers. With layout those are [seq][block]. Without it they are [seq][plane][block], after the rank's own [layer] if the model has several, and bit 31 (0x80000000) picks the secondary pool."`
	PoolBlocks     ops.Opt[int64] `arg:"pool_blocks" max:"2147483647" is:"shrinkable" help:"The length of the block axis, or without layout the blocks of both pools together. By default, the reserved blocks and one for each entry of the table."`
	ReservedBlocks int64          `arg:"reserved_blocks" default:"0" max:"2147483647" help:"A linear or shuffled table leaves this many blocks unused, from block 0 on."`
	Seed           ops.Opt[int64] `arg:"seed" help:"Fixes the shuffle. By default each cache gets another, which follows from --seed."`

	Memory          string                          `arg:"memory" default:"device" enum:"device,pinned" help:"Where the table lies, and the pools unless they lie over a buffer."`
	Over            ops.Opt[[]ops.Ref[*ops.Buffer]] `arg:"over" is:"single,written,shared" help:"A buffer to lie in, in place of a new allocation; with separate, a list of them. It is busy until the cache ends. Fills and compare then take only the rows of the cache's tokens."`
	Secondary       ops.Opt[float64]                `arg:"secondary" max:"1" help:"The share of the blocks that lie in the secondary pool, from 0 to 1. Without it, a table that names that pool gets one just large enough, on top of pool_blocks."`
	SecondaryMemory string                          `arg:"secondary_memory" default:"device" enum:"device,pinned" help:"Where the secondary pool lies."`

	Fill cacheFill `arg:"fill" default:"random" help:"What each pool holds at first. Values or a file cover the pools in order. A model gives the tokens' rows, and leaves the rest random."`
}

type cacheResult struct {
	Self      ops.Ref[*cache]           `result:"self" help:"The cache."`
	Bytes     int64                     `result:"bytes" help:"The size of all pools together."`
	Pool      ops.Opt[ops.BufferResult] `result:"pool" help:"The pool, in the shape of layout's axes and then [dim]; absent if separate makes several. Without layout it is the primary pool, as [block][head][token][dim]."`
	Pools     []ops.BufferResult        `result:"pools" help:"Every allocation, in order."`
	Secondary ops.BufferResult          `result:"secondary_pool" help:"The secondary pool, which may be empty."`
	Table     ops.BufferResult          `result:"table" help:"The block table, as int32, in the shape that blocks takes. Later steps follow what is written to it."`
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
