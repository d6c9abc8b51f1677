package kv

import (
	"encoding/binary"
	"slices"

	"pgregory.net/rapid"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// This file draws caches of every layout, and addresses them as the manual says, by none of the package's code.

// drawLayoutModel gives a whole model. Most are tiny, and a few have rows or sequences that a GPU must cut up.
func drawLayoutModel(t *rapid.T) cacheArgs {
	a := smallCache()
	a.DType = ops.Uint8
	a.HeadSize = rapid.SampledFrom([]int64{8, 9, 12, 16, 16, 48, 132, 256, 656, 5008}).Draw(t, "head_size")
	longest := rapid.SampledFrom([]int64{20, 20, 20, 300}).Draw(t, "longest")
	if a.HeadSize > 256 {
		longest = min(longest, 20000/a.HeadSize)
	}
	a.SeqLens = ops.Some(rapid.SliceOfN(rapid.Int64Range(0, longest), 1, 3).Draw(t, "seq_lens"))
	a.Layers = rapid.Int64Range(1, 3).Draw(t, "layers")
	a.Planes = rapid.Int64Range(1, 2).Draw(t, "planes")
	a.Heads = rapid.SampledFrom([]int64{1, 2, 3, 4}).Draw(t, "heads")
	return a
}

func oneIn(t *rapid.T, n int, label string) bool { return rapid.IntRange(1, n).Draw(t, label) == n }

// drawLayout gives one rank of a model, in any layout or in none.
func drawLayout(t *rapid.T, a cacheArgs) cacheArgs {
	if oneIn(t, 2, "is split") {
		a = rapid.SampledFrom(drawSplit(t, a)).Draw(t, "rank")
	}
	a.Secondary = ops.Opt[float64]{}
	a.TokensPerBlock = rapid.SampledFrom([]int64{1, 2, 3, 4, 6, 16, 24}).Draw(t, "tokens_per_block")
	a.Blocks = drawBlockOrder(t)
	a.ReservedBlocks = rapid.Int64Range(0, 2).Draw(t, "reserved_blocks")
	a.Memory = rapid.SampledFrom([]string{"device", "device", "pinned"}).Draw(t, "memory")
	if oneIn(t, 3, "has a window") {
		a.Window = ops.Some(rapid.Int64Range(1, 25).Draw(t, "window"))
	}
	if oneIn(t, 5, "has no layout") {
		return a
	}

	order := rapid.Permutation([]string{"layer", "block", "plane", "head", "token"}).Draw(t, "layout")
	a.Layout = ops.Some(order)
	if oneIn(t, 2, "has separate axes") {
		// Each allocation takes a GPU some time, so only short sequences get many.
		most := 5
		if slices.Max(a.SeqLens.Value) > 20 || a.TokensPerBlock > 6 {
			most = min(slices.Index(order, "block"), slices.Index(order, "token"))
		}
		a.Separate = ops.Some(order[:rapid.IntRange(0, most).Draw(t, "separate")])
	}
	if oneIn(t, 3, "is padded") {
		pad := func() ops.Size { return rapid.SampledFrom([]ops.Size{0, 0, 0, 1, 4, 16, 32}).Draw(t, "padding") }
		a.Padding = ops.Some(paddingArg{pad(), pad(), pad(), pad(), pad()})
	}
	return a
}

// rowName is a row, counted in the whole model.
type rowName struct{ layer, seq, plane, head, token int64 }

// plainCache is a copy of a cache's bytes on the host.
type plainCache struct {
	cacheArgs
	made cacheResult
	// firstLayer, layers, firstHead and heads are the rank's.
	firstLayer, layers, firstHead, heads int64
	blocks, maxBlocks                    int64
	table                                []byte
	// bytes has all the pools, end to end.
	bytes []byte
}

func (r *rig) makePlain(a cacheArgs) *plainCache {
	p := &plainCache{cacheArgs: a, made: do(r, cacheOp, a)}
	s := a.Shard.Or(shard{TP: 1, PP: 1})
	for stage := range s.Rank/s.TP + 1 {
		p.firstLayer += p.layers
		p.layers = a.Layers / s.PP
		if stage < a.Layers%s.PP {
			p.layers++
		}
	}
	p.firstHead, p.heads = s.Rank%s.TP*a.Heads/s.TP, max(1, a.Heads/s.TP)

	p.table = r.read(p.made.Table.Self.Get().Span)
	p.maxBlocks = p.made.Table.Shape[len(p.made.Table.Shape)-1]
	// By default there is a block for each entry that is not -1.
	p.blocks = a.ReservedBlocks
	for e := range slices.Chunk(p.table, 4) {
		if int32(binary.LittleEndian.Uint32(e)) != -1 {
			p.blocks++
		}
	}
	p.bytes = r.poolBytes(p.made)
	return p
}

func (r *rig) poolBytes(k cacheResult) []byte {
	var all []byte
	for _, pool := range k.Pools {
		all = append(all, r.read(pool.Self.Get().Span)...)
	}
	return all
}

// store puts the copy's bytes into the cache.
func (r *rig) store(p *plainCache) {
	rest := p.bytes
	for _, pool := range p.made.Pools {
		r.Must(pool.Self.Get().Write(r, 0, rest[:pool.Size]))
		rest = rest[pool.Size:]
	}
}

// firstHeld gives the first token of the first block that a sequence holds.
func (p *plainCache) firstHeld(seq int64) int64 {
	length := p.SeqLens.Value[seq]
	windowStart := max(0, length-p.Window.Or(length))
	return windowStart - windowStart%p.TokensPerBlock
}

func (p *plainCache) holds(row rowName) bool {
	return row.layer >= p.firstLayer && row.layer < p.firstLayer+p.layers &&
		row.head >= p.firstHead && row.head < p.firstHead+p.heads &&
		row.token >= p.firstHeld(row.seq) && row.token < p.SeqLens.Value[row.seq]
}

// rowsUpTo lists the rows that the cache has room for, up to a token of each sequence, in the order of kv.pack.
func (p *plainCache) rowsUpTo(end func(seq int64) int64) []rowName {
	var rows []rowName
	for layer := p.firstLayer; layer < p.firstLayer+p.layers; layer++ {
		for seq := range int64(len(p.SeqLens.Value)) {
			for plane := range p.Planes {
				for head := p.firstHead; head < p.firstHead+p.heads; head++ {
					for token := p.firstHeld(seq); token < end(seq); token++ {
						rows = append(rows, rowName{layer, seq, plane, head, token})
					}
				}
			}
		}
	}
	return rows
}

func (p *plainCache) rows() []rowName {
	return p.rowsUpTo(func(seq int64) int64 { return p.SeqLens.Value[seq] })
}

func (p *plainCache) blockOf(row rowName) int64 {
	tableRow := row.seq
	if !p.Layout.Set {
		tableRow = ((row.layer-p.firstLayer)*int64(len(p.SeqLens.Value))+row.seq)*p.Planes + row.plane
	}
	return int64(binary.LittleEndian.Uint32(p.table[4*(tableRow*p.maxBlocks+row.token/p.TokensPerBlock):]))
}

// offsetIn gives the offset in all the pools of a row, if that lay in the given block.
func (p *plainCache) offsetIn(block int64, row rowName) int64 {
	index := map[string]int64{
		"layer": row.layer - p.firstLayer, "block": block, "plane": row.plane,
		"head": row.head - p.firstHead, "token": row.token % p.TokensPerBlock,
	}
	length := map[string]int64{
		"layer": p.layers, "block": p.blocks, "plane": p.Planes, "head": p.heads, "token": p.TokensPerBlock,
	}
	given := p.Padding.Value
	padding := map[string]ops.Size{
		"layer": given.Layer, "block": given.Block, "plane": given.Plane, "head": given.Head, "token": given.Token,
	}

	order := p.Layout.Or([]string{"block", "head", "token"})
	offset, size := int64(0), p.HeadSize
	for i := len(order) - 1; i >= 0; i-- {
		name := order[i]
		switch separate := len(p.Separate.Value); {
		case i >= separate:
			size += int64(padding[name])
		case i == separate-1:
			for _, outer := range order[:separate] {
				size += int64(padding[outer])
			}
		}
		offset += index[name] * size
		size *= length[name]
	}
	return offset
}

func (p *plainCache) offset(row rowName) int64 { return p.offsetIn(p.blockOf(row), row) }

func (p *plainCache) row(row rowName) []byte { return p.bytes[p.offset(row):][:p.HeadSize] }

// poolOf gives the pool that has a byte.
func (p *plainCache) poolOf(offset int64) int64 { return offset / p.made.Pools[0].Size }

// overNewBuffers gives the same cache over buffers of its own, which are larger than it needs.
func (r *rig) overNewBuffers(a cacheArgs) cacheArgs {
	var over []ops.Ref[*ops.Buffer]
	for _, pool := range do(r, cacheOp, a).Pools {
		buffer := r.buffer(device.Global, pool.Size+7)
		r.Must(r.On.Fill(buffer.Get().Span, device.Pattern{Kind: device.Seeded, Value: r.Seed()}))
		over = append(over, buffer)
	}
	a.Over = ops.Some(over)
	return a
}
