package kernel

import (
	"time"

	"scenariorunner/ops/kit/timing"
)

// warmUpRounds run, but are not counted.
const warmUpRounds = 3

// Medians holds the times of a kernel and of the plain copy that it is compared with.
type Medians struct{ Kernel, Copy time.Duration }

// CopyRatio is 1 for a kernel that is as fast as the copy.
func (m Medians) CopyRatio() float64 { return float64(m.Copy) / float64(m.Kernel) }

// TakeTurns times a plain copy and a kernel in turn, so that a change of the GPU's clock rate affects both.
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
