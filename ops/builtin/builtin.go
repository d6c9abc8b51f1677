// Package builtin lists the ops that come with the runner.
package builtin

import (
	"slices"

	"scenariorunner/ops"
	"scenariorunner/ops/c"
	"scenariorunner/ops/connector"
	"scenariorunner/ops/cuda"
	"scenariorunner/ops/gdr"
	"scenariorunner/ops/kv"
	"scenariorunner/ops/mem"
	"scenariorunner/ops/nixl"
	"scenariorunner/ops/proc"
	"scenariorunner/ops/py"
	"scenariorunner/ops/ucx"
	"scenariorunner/ops/workspace"
)

// Ops gives every family's ops, in a list that the caller may add to.
func Ops() []ops.Op {
	return slices.Concat(
		mem.Ops(), ucx.Ops(), cuda.Ops(), gdr.Ops(), workspace.Ops(), kv.Ops(), nixl.Ops(),
		c.Ops(), py.Ops(), connector.Ops(), proc.Ops(),
	)
}
