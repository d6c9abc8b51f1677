package kv

import (
	"math"

	"scenariorunner/ops"
)

// This file implements [ops.PagedCache].

// Geometry implements [ops.PagedCache].
func (k *cache) Geometry() ops.CacheGeometry {
	l := k.layout
	g := ops.CacheGeometry{
		Layers:         l.layers.Total,
		Heads:          l.heads.Total,
		Planes:         l.planes,
		HeadSize:       l.headSize,
		DType:          l.dtype,
		SeqLens:        l.seqLens,
		TokensPerBlock: l.tokensPerBlock,
		PoolBlocks:     l.allBlocks(),
		Strides:        map[string]int64{},
		TP:             l.shard.TP,
		PP:             l.shard.PP,
		Rank:           l.shard.Rank,
	}
	if l.window < math.MaxInt32 {
		g.Window = l.window
	}
	if l.oneTable() {
		for _, a := range l.order {
			g.Layout = append(g.Layout, a.String())
			g.Strides[a.String()] = l.strides[a].Offset()
		}
		g.Separate = g.Layout[:l.separate]
	}
	return g
}

// Pools implements [ops.PagedCache].
func (k *cache) Pools() []*ops.Buffer { return k.pools[:k.layout.listedPools()] }

// ReadTable implements [ops.PagedCache].
func (k *cache) ReadTable(c ops.Call) (ops.BlockTable, error) {
	t, err := k.checkedTable(c)
	if err != nil {
		return nil, err
	}
	rows := make(ops.BlockTable, t.batch())
	for at := range t.tableLanes() {
		row := make([]int32, 0, t.blocksFor(t.seqLens[at.seq]))
		for range t.firstBlock(at.seq) {
			row = append(row, -1)
		}
		for _, e := range t.live(at) {
			row = append(row, int32(e))
		}
		rows[at.seq] = row
	}
	return rows, nil
}

// NoteArrival implements [ops.PagedCache].
func (k *cache) NoteArrival() { k.filled.hadArrival = true }
