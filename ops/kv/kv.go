// Package kv holds the ops on a paged KV cache: its sparse compaction, and its
// transfer from the ranks of one split to the ranks of another.
//
// A scenario may overwrite a cache's block table, so no op remembers the table.
// Each op reads the table from the device, and checks an entry before following it.
package kv

import "scenariorunner/ops"

// Ops lists the family.
func Ops() []ops.Op {
	return []ops.Op{
		cacheOp, fillOp, selectOp, referenceOp, compactOp, rowOp, benchOp,
		routeOp, packOp, unpackOp, copyOp, packBenchOp,
	}
}
