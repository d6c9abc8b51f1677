package connector

import (
	"encoding/binary"
	"slices"

	"scenariorunner/ops"
)

// A serving stack has one block table for all ranks of an instance, but each shuffled cache draws its own.
// So the other ranks adopt the table of rank 0.

// adopt gives the cache another table, and copies each block of tokens to its new place.
// The blocks that the new table leaves unused stay as they were filled.
func (k *cache) adopt(c ops.Call, wanted table) error {
	own, err := k.readTable(c)
	if err != nil || slices.EqualFunc(own, wanted, slices.Equal) {
		return err
	}
	if k.sharesPools {
		return ops.Mistakef("caches", "caches that lie over a buffer need the same table on all ranks")
	}
	for _, pool := range k.pools {
		if err := k.moveBlocks(c, pool, slices.Concat(own...), slices.Concat(wanted...)); err != nil {
			return err
		}
	}
	rowBytes := k.table.Span.Size / int64(len(wanted))
	for seq, blocks := range wanted {
		row, _ := binary.Append(nil, binary.NativeEndian, blocks) // It takes any slice of int32.
		if err := k.table.Write(c, int64(seq)*rowBytes, row); err != nil {
			return err
		}
	}
	return nil
}

// moveBlocks copies the block from[i] to the block to[i], within one pool.
func (k *cache) moveBlocks(c ops.Call, pool *ops.Buffer, from, to []int32) error {
	before := make([]byte, pool.Span.Size)
	if err := pool.Read(c, 0, before); err != nil {
		return err
	}
	after := slices.Clone(before)
	stride := k.Strides["block"]
	// Padding must stay as it is, so the rows go one by one.
	for _, start := range k.rowsOfFirstBlock() {
		for i := range from {
			if from[i] >= 0 {
				copy(after[start+int64(to[i])*stride:][:k.RowBytes], before[start+int64(from[i])*stride:])
			}
		}
	}
	return pool.Write(c, 0, after)
}

// rowsOfFirstBlock gives the offset in a pool of each row of block 0.
func (k *cache) rowsOfFirstBlock() []int64 {
	starts := []int64{0}
	for _, axis := range k.inPool() {
		if axis == "block" {
			continue
		}
		var inner []int64
		for _, start := range starts {
			for index := range k.length(axis) {
				inner = append(inner, start+index*k.Strides[axis])
			}
		}
		starts = inner
	}
	return starts
}

// length gives the length of an axis on this rank, other than the block axis.
func (k *cache) length(axis string) int64 {
	switch axis {
	case "layer":
		// The first stages hold one layer more than the others.
		stage := k.rank / k.TP
		return (k.Layers + k.PP - 1 - stage) / k.PP
	case "head":
		return max(1, k.Heads/k.TP)
	case "plane":
		return k.Planes
	default:
		return k.TokensPerBlock
	}
}
