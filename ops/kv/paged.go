package kv

import (
	"math"
	"slices"

	"scenariorunner/ops"
)

// This file implements [ops.PagedCache].

// Geometry implements [ops.PagedCache].
func (k *cache) Geometry() ops.CacheGeometry {
	l := k.layout
	g := ops.CacheGeometry{
		Layers:         l.layers.Total,
		Heads:          l.heads.Total,
		OwnLayers:      l.layers.Count,
		OwnHeads:       l.heads.Count,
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
		Over:           l.borrowed,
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

// WriteTable implements [ops.PagedCache].
func (k *cache) WriteTable(c ops.Call, rows ops.BlockTable) error {
	before, err := k.readTable(c)
	if err != nil {
		return err
	}
	// References and prepared compactions share the entries that were read, so the new table is a copy.
	t := table{layout: before.layout, flat: slices.Clone(before.flat)}
	for at := range t.tableLanes() {
		for i, block := range rows[at.seq] {
			t.blocks(at)[i] = entry(block)
		}
	}
	// The caller moves the rows along with their entries, so a cache that matched its model fill still does.
	if k.filled.model.Set && before.holdsTokensAsIn(k.filled.table) {
		k.filled.table = t.flat
	}
	return k.table.Write(c, 0, t.bytes())
}

// NoteArrival implements [ops.PagedCache].
func (k *cache) NoteArrival() { k.filled.arrivedAt = true }
