package cuda

import (
	"time"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/argument"
	"scenariorunner/ops/kit/kernel"
)

type benchArgs struct {
	Launch
	Bytes      ops.Opt[ops.Size] `arg:"bytes" min:"1" help:"The size of the data that the kernel moves, each byte counted once, as in a copy."`
	Iterations int64             `arg:"iterations" default:"21" min:"1" max:"1000000" is:"shrinkable" help:"The timed runs, which follow 3 for warming up."`
}

var benchOp = &ops.Spec[benchArgs, kernel.Figures]{
	Name: "cuda.bench",
	Help: "Times a kernel of your own by device events, from a cold L2 cache.",
	Notes: "Every run starts from the same bytes in the buffers of `args`, which end as one launch leaves them, " +
		"so a `compare` can follow. " +
		"It borrows device memory for a copy of each, and for twice `bytes`. " +
		"Arguments are checked as by `cuda.launch`.",
	Uses:     usesCUDA,
	Needs:    ops.NeedGPU,
	Bench:    true,
	Traits:   func(a benchArgs) ops.Traits { return kernel.FigureTraits(a.Bytes) },
	Check:    benchArgs.check,
	Precheck: benchArgs.precheck,
	Predict:  benchArgs.predict,
	Run:      runBench,
}

func runBench(c ops.Call, a benchArgs) (kernel.Figures, error) {
	// The buffers are watched around all the rounds together, so no check falls into a timed round.
	var figures kernel.Figures
	err := a.withPrepared(c, func(launch *preparedLaunch) (err error) {
		rounds := kernel.Rounds{
			OnDevice:   true,
			Uses:       append(argument.Uses(launch.values), launch.scratch.Uses()...),
			Bytes:      a.Bytes,
			Iterations: a.Iterations,
			Run:        func() (time.Duration, error) { return launch.run(device.Cold) },
		}
		figures, err = rounds.Measure(c)
		return err
	})
	return figures, err
}
