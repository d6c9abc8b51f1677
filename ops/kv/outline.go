package kv

import (
	"encoding/binary"
	"fmt"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// cacheOutline is all that a route needs to know of a cache. It can be sent to another process.
type cacheOutline struct {
	Cache ops.Handle
	// Pool is the primary pool.
	Pool ops.Site
	// Model words all that two caches must agree on.
	Model string

	Layers, Heads                               share
	SeqLens                                     []int64
	Planes, RowBytes, TokensPerBlock, MaxBlocks int64
	// Table holds the entries as little-endian bytes, which travel much faster than a list of numbers.
	Table []byte
}

// outlineOf describes a cache, with its table as it is now.
func outlineOf(c ops.Call, ref ops.Ref[*cache]) (cacheOutline, error) {
	k := ref.Get()
	t, err := k.checkedTable(c)
	if err != nil {
		return cacheOutline{}, err
	}
	model := fmt.Sprintf("%d layers × %d planes × %d heads × %d %s",
		t.layers.Total, t.planes, t.heads.Total, t.headSize, t.dtype)
	return cacheOutline{
		Cache:          ref.Handle,
		Pool:           ops.Site{Proc: ref.Proc, Address: k.pools[primary].Span.Address},
		Model:          model,
		Layers:         t.layers,
		Heads:          t.heads,
		SeqLens:        t.seqLens,
		Planes:         t.planes,
		RowBytes:       t.rowBytes(),
		TokensPerBlock: t.tokensPerBlock,
		MaxBlocks:      t.maxBlocks,
		Table:          t.bytes(),
	}, nil
}

// end says where this cache holds a route's rows.
func (o cacheOutline) end(rows commonRows) routeEnd {
	return routeEnd{
		Cache: o.Cache,
		Rows: device.Packing{
			Lengths:        rows.lengths,
			Blocks:         o.blocksOf(rows),
			Layers:         int64(len(rows.layers)),
			Planes:         o.Planes,
			RowBytes:       o.RowBytes,
			TokensPerBlock: o.TokensPerBlock,
			BlockHeads:     o.Heads.Count,
			// Even with no head in common, the first head must not lie beyond the block's end.
			FirstHead: min(rows.heads.First-o.Heads.First, o.Heads.Count),
			Heads:     rows.heads.Count,
		},
	}
}

// blocksOf gives the entries of the table that hold the rows, as [layer][seq][plane][block].
func (o cacheOutline) blocksOf(rows commonRows) []uint32 {
	var blocksPerPlane int64
	for _, length := range rows.lengths {
		blocksPerPlane += divideUp(length, o.TokensPerBlock)
	}
	blocks := make([]uint32, 0, int64(len(rows.layers))*o.Planes*blocksPerPlane)
	batch := int64(len(o.SeqLens))
	for _, modelLayer := range rows.layers {
		layer := modelLayer - o.Layers.First
		for i, seq := range rows.seqs {
			count := divideUp(rows.lengths[i], o.TokensPerBlock)
			for plane := range o.Planes {
				first := ((layer*batch+seq)*o.Planes + plane) * o.MaxBlocks
				for at := first; at < first+count; at++ {
					blocks = append(blocks, binary.LittleEndian.Uint32(o.Table[entryBytes*at:]))
				}
			}
		}
	}
	return blocks
}
