package kv

import "fmt"

// twoPoolNames names the pools of a cache that has no layout.
var twoPoolNames = [...]string{"primary pool", "secondary pool"}

// poolName names a pool in messages, after "the".
func (l *layout) poolName(pool int) string {
	switch {
	case !l.oneTable():
		return twoPoolNames[pool]
	case len(l.poolSizes) == 1:
		return "pool"
	default:
		return fmt.Sprintf("pool at index %d", pool)
	}
}

// blockName names a block in messages.
func blockName(oneTable bool, e entry) string {
	if oneTable {
		return fmt.Sprintf("block %d", e.block())
	}
	return fmt.Sprintf("block %d of the %s", e.block(), twoPoolNames[e.pool()])
}
