// Package mem is the family of ops on buffers: mem.* and compare.
package mem

import "scenariorunner/ops"

// Ops lists the family.
func Ops() []ops.Op {
	return []ops.Op{allocOp, viewOp, fillOp, copyOp, readOp, infoOp, usageOp, saveOp, freeOp, compareOp}
}
