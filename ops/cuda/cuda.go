// Package cuda holds the ops that build, launch and time the user's own kernels,
// and the back ends CUDA, NVRTC and compute-sanitizer.
package cuda

import "scenariorunner/ops"

// Ops lists the family.
func Ops() []ops.Op { return []ops.Op{loadOp, launchOp, benchOp} }
