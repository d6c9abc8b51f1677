// Package kernel holds the geometry of a launch and the timing of a kernel, which several families share.
package kernel

import (
	"time"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/timing"
)

// Geometry is the arguments that size a launch.
type Geometry struct {
	Grid   Extent   `arg:"grid" help:"The thread blocks to launch: a number, or [x, y, z]."`
	Block  Extent   `arg:"block" help:"The threads in each block: a number, or [x, y, z]."`
	Shared ops.Size `arg:"shared" default:"0" help:"The dynamic shared memory of each thread block."`
}

// SharedKind implements [ops.Shared].
func (Geometry) SharedKind() ops.SharedKind {
	return ops.SharedKind{
		Name: "launch-size",
		Help: "These keys size the launch of a CUDA kernel.",
	}
}

// Extent is up to three dimensions of a launch.
type Extent struct {
	X    ops.Opt[int64]   `or:"" min:"1" max:"2147483647"`
	Axes ops.Opt[[]int64] `or:"" min:"1" max:"2147483647"`
}

// axes gives all three dimensions. A dimension that is left out is 1.
func (e Extent) axes() [3]int64 {
	axes := [3]int64{e.X.Or(1), 1, 1}
	copy(axes[:], e.Axes.Value)
	return axes
}

// Check refuses a list of the wrong length. The mistake is placed at the named argument, or for "" at the step.
func (g Geometry) Check(argument string) error {
	for _, e := range []Extent{g.Grid, g.Block} {
		dimensions := len(e.Axes.Value)
		if e.Axes.Set && (dimensions < 1 || dimensions > 3) {
			return ops.Mistakef(argument, "grid and block have one to three dimensions, not %d", dimensions)
		}
	}
	return nil
}

// Launch gives a launch of this size, with no arguments yet.
func (g Geometry) Launch(entry string) device.Launch {
	return device.Launch{Entry: entry, Grid: g.Grid.axes(), Block: g.Block.axes(), Shared: int64(g.Shared)}
}

// warmUpRounds run, but are not counted.
const warmUpRounds = 3

// Medians holds the times of a kernel and of the plain copy that it is compared with.
type Medians struct{ Kernel, Copy time.Duration }

// CopyRatio is 1 for a kernel that is as fast as the copy.
func (m Medians) CopyRatio() float64 { return float64(m.Copy) / float64(m.Kernel) }

// TakeTurns times a plain copy and a kernel in turn, so that a drifting clock touches both alike.
// The kernel runs last.
func TakeTurns(
	iterations int64, plainCopy func() (time.Duration, error), kernel func(round int64) (time.Duration, error),
) (Medians, error) {
	var kernelTimes, copyTimes []time.Duration
	for round := range warmUpRounds + iterations {
		copyTime, err := plainCopy()
		if err != nil {
			return Medians{}, err
		}
		kernelTime, err := kernel(round)
		if err != nil {
			return Medians{}, err
		}
		copyTimes = append(copyTimes, copyTime)
		kernelTimes = append(kernelTimes, kernelTime)
	}
	var medians Medians
	medians.Kernel, _ = timing.Percentiles(kernelTimes[warmUpRounds:])
	medians.Copy, _ = timing.Percentiles(copyTimes[warmUpRounds:])
	return medians, nil
}
