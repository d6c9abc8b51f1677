package kv

import (
	"errors"
	"fmt"

	"scenariorunner/ops"
)

// blockList is an item at the second level of the argument blocks: a number if one table serves all, and else a list.
type blockList struct {
	Number ops.Opt[int64]       `or:"" min:"-2147483648" max:"4294967295"`
	List   ops.Opt[[]blockItem] `or:""`
}

// takeGivenTable checks a scenario's own table against the layout, and keeps it.
// With growSecondary, the secondary pool becomes as large as the table needs.
func (l *layout) takeGivenTable(items [][]blockList, growSecondary bool) error {
	var err error
	if l.oneTable() {
		l.given, err = readOneTable(items)
	} else {
		l.given, err = l.readTablesByPlane(items)
	}
	if err != nil {
		return err
	}
	for layer, seqs := range l.given {
		if err := l.checkGivenLayer(int64(layer), seqs, growSecondary); err != nil {
			return err
		}
	}
	return nil
}

// readOneTable gives [seq][block] as a table of one layer and one plane.
func readOneTable(items [][]blockList) ([][][][]int64, error) {
	seqs := make([][][]int64, len(items))
	for seq, blocks := range items {
		var numbers []int64
		for _, block := range blocks {
			if !block.Number.Set {
				return nil, errors.New(
					"blocks is [seq][block], since with a layout one table serves all layers and planes")
			}
			numbers = append(numbers, block.Number.Value)
		}
		seqs[seq] = [][]int64{numbers}
	}
	return [][][][]int64{seqs}, nil
}

// readTablesByPlane gives the table of a cache that has no layout as [layer][seq][plane][block].
func (l *layout) readTablesByPlane(items [][]blockList) ([][][][]int64, error) {
	lists := make([][][]blockItem, len(items))
	for i, inner := range items {
		for _, item := range inner {
			if !item.List.Set {
				return nil, errors.New(
					"blocks is [seq][block] only with a layout, and this cache has a list for each plane")
			}
			lists[i] = append(lists[i], item.List.Value)
		}
	}
	return byLayer(l, "blocks", "[seq][plane][block]", lists)
}

// checkGivenLayer checks one layer of a scenario's own table.
func (l *layout) checkGivenLayer(layer int64, seqs [][][]int64, growSecondary bool) error {
	name, shape := "blocks"+l.subscript(layer), "[seq][plane][block]"
	if l.oneTable() {
		name, shape = "blocks", "[seq][block]"
	}
	if len(seqs) != len(l.seqLens) {
		return fmt.Errorf("%s is %s: it lists %d sequences, and the cache has %d",
			name, shape, len(seqs), len(l.seqLens))
	}
	for seq, planes := range seqs {
		if int64(len(planes)) != l.tablePlanes() {
			return fmt.Errorf("%s[%d] lists %d planes, and the cache has %d", name, seq, len(planes), l.planes)
		}
		for plane, blocks := range planes {
			at := lane{layer: layer, seq: int64(seq), plane: int64(plane)}
			if err := l.checkGivenRow(at, blocks, growSecondary); err != nil {
				return fmt.Errorf("blocks%s%w", l.rowSubscript(at), err)
			}
		}
	}
	return nil
}

// checkGivenRow checks a lane's entries. Its error goes on from the name of that row.
func (l *layout) checkGivenRow(at lane, blocks []int64, growSecondary bool) error {
	listed, needed := int64(len(blocks)), l.blocksFor(l.seqLens[at.seq])
	switch {
	case listed < needed && l.firstBlock(at.seq) > 0:
		return fmt.Errorf(" lists %d blocks, and %d tokens fill %d (write -1 for each of the %d before the window)",
			listed, l.seqLens[at.seq], needed, l.firstBlock(at.seq))
	case listed < needed:
		return fmt.Errorf(" lists %d blocks, and %d tokens fill %d", listed, l.seqLens[at.seq], needed)
	case listed > l.maxBlocks:
		return fmt.Errorf(" lists %d blocks, and the table has room for %d (raise max_tokens)", listed, l.maxBlocks)
	}
	for i := l.firstBlock(at.seq); i < needed; i++ {
		if err := l.admit(entry(blocks[i]), growSecondary); err != nil {
			return fmt.Errorf("[%d] %w", i, err)
		}
	}
	return nil
}

// admit checks a given entry that holds tokens. With growSecondary, the secondary pool makes room for its block.
func (l *layout) admit(e entry, growSecondary bool) error {
	switch {
	case l.oneTable() && e.pool() == secondary:
		return fmt.Errorf("is %d, which names no block, and tokens lie there "+
			"(only an entry before a window or past a sequence's end may be -1)", int32(e))
	case l.oneTable():
		if err := l.checkEntry(e); err != nil {
			return fmt.Errorf("%w (see pool_blocks)", err)
		}
	case e.pool() == secondary:
		// Bit 31 makes an entry negative, so a small negative number such as -1 names one of the very
		// last blocks. The scenario cannot mean that block, so the pool does not grow that far.
		const farthestGrowth = 1 << 30
		if e.block() >= max(farthestGrowth, l.poolBlocks[secondary]) {
			return fmt.Errorf("is %d, which names no block, and tokens lie there "+
				"(only an entry past a sequence's end may be -1; block N of the secondary pool is 0x80000000 + N)",
				int32(e))
		}
		if growSecondary {
			l.poolBlocks[secondary] = max(l.poolBlocks[secondary], e.block()+1)
		}
	}
	if err := l.checkEntry(e); err != nil {
		return fmt.Errorf("%w (see pool_blocks and secondary)", err)
	}
	return nil
}
