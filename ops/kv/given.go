package kv

import "fmt"

// takeGivenTable checks a scenario's own table against the layout, and keeps it.
// With growSecondary, the secondary pool becomes as large as the table needs.
func (l *layout) takeGivenTable(items [][][]blockItem, growSecondary bool) error {
	given, err := byLayer(l, "blocks", "[seq][plane][block]", items)
	if err != nil {
		return err
	}
	for layer, seqs := range given {
		name := "blocks" + l.subscript(int64(layer))
		if err := l.checkGivenLayer(name, seqs, growSecondary); err != nil {
			return err
		}
	}
	l.given = given
	return nil
}

// checkGivenLayer checks one layer of a scenario's own table, which messages call name.
func (l *layout) checkGivenLayer(name string, seqs [][][]int64, growSecondary bool) error {
	if len(seqs) != len(l.seqLens) {
		return fmt.Errorf("%s is [seq][plane][block]: it lists %d sequences, and the cache has %d",
			name, len(seqs), len(l.seqLens))
	}
	for seq, planes := range seqs {
		if int64(len(planes)) != l.planes {
			return fmt.Errorf("%s[%d] lists %d planes, and the cache has %d", name, seq, len(planes), l.planes)
		}
		needed := l.blocksFor(l.seqLens[seq])
		for plane, blocks := range planes {
			listed := int64(len(blocks))
			if listed < needed {
				return fmt.Errorf("%s[%d][%d] lists %d blocks, and %d tokens fill %d",
					name, seq, plane, listed, l.seqLens[seq], needed)
			}
			if listed > l.maxBlocks {
				return fmt.Errorf("%s[%d][%d] lists %d blocks, and the table has room for %d (raise max_tokens)",
					name, seq, plane, listed, l.maxBlocks)
			}
			for i, value := range blocks[:needed] {
				if err := l.admit(entry(value), growSecondary); err != nil {
					return fmt.Errorf("%s[%d][%d][%d] %w", name, seq, plane, i, err)
				}
			}
		}
	}
	return nil
}

// admit checks a given entry that holds tokens. With growSecondary, the secondary pool makes room for its block.
func (l *layout) admit(e entry, growSecondary bool) error {
	if e.pool() == secondary {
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
