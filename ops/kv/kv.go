// Package kv holds the ops on a paged KV cache: its sparse compaction, and its
// way from the ranks of one split to those of another.
//
// A scenario may overwrite a cache's block table, so no op remembers it: each
// reads it from the device and checks it before it follows an entry.
package kv

import "scenariorunner/ops"

// Ops lists the family.
func Ops() []ops.Op {
	return []ops.Op{cacheOp, selectOp, referenceOp, compactOp, rowOp, benchOp, routeOp, packOp, unpackOp, packBenchOp}
}
