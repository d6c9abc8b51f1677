package connector

import (
	"slices"

	"scenariorunner/ops"
)

// A serving stack has one block table for all ranks of an instance, but each shuffled cache draws its own.
// So the other ranks adopt the table of rank 0.

// adopt gives a cache another table, and copies each block of tokens to its new place.
// The blocks that the new table leaves unused stay as they were filled.
func adopt(c ops.Call, k ops.PagedCache, wanted ops.BlockTable) error {
	own, err := k.ReadTable(c)
	if err != nil || slices.EqualFunc(own, wanted, slices.Equal) {
		return err
	}
	g := k.Geometry()
	if g.Over {
		return ops.Mistakef("caches", "caches that lie over a buffer need the same table on all ranks")
	}
	for _, pool := range k.Pools() {
		if err := moveBlocks(c, g, pool, slices.Concat(own...), slices.Concat(wanted...)); err != nil {
			return err
		}
	}
	return k.WriteTable(c, wanted)
}

// moveBlocks copies the block from[i] to the block to[i], within one pool.
func moveBlocks(c ops.Call, g ops.CacheGeometry, pool *ops.Buffer, from, to []int32) error {
	before := make([]byte, pool.Span.Size)
	if err := pool.Read(c, 0, before); err != nil {
		return err
	}
	after := slices.Clone(before)
	stride := g.Strides["block"]
	rowBytes := g.HeadSize * g.DType.Size()
	// Padding must stay as it is, so the rows go one by one.
	for _, start := range rowsOfFirstBlock(g) {
		for i := range from {
			if from[i] >= 0 {
				copy(after[start+int64(to[i])*stride:][:rowBytes], before[start+int64(from[i])*stride:])
			}
		}
	}
	return pool.Write(c, 0, after)
}

// rowsOfFirstBlock gives the offset in a pool of each row of block 0.
func rowsOfFirstBlock(g ops.CacheGeometry) []int64 {
	lengths := map[string]int64{
		"layer": g.OwnLayers,
		"block": 1,
		"plane": g.Planes,
		"head":  g.OwnHeads,
		"token": g.TokensPerBlock,
	}
	starts := []int64{0}
	for _, axis := range g.Layout[len(g.Separate):] {
		var inner []int64
		for _, start := range starts {
			for index := range lengths[axis] {
				inner = append(inner, start+index*g.Strides[axis])
			}
		}
		starts = inner
	}
	return starts
}
