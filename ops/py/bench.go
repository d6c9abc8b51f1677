package py

import (
	"time"

	"scenariorunner/ops"
	"scenariorunner/ops/kit/argument"
	"scenariorunner/ops/kit/kernel"
)

type benchArgs struct {
	Invocation
	Bytes      ops.Opt[ops.Size] `arg:"bytes" min:"1" help:"The size of the data that the call moves, each byte counted once, as in a copy."`
	Iterations int64             `arg:"iterations" default:"21" min:"1" max:"1000000" is:"shrinkable" help:"The number of timed calls, after 3 warm-up calls."`
}

var benchOp = &ops.Spec[benchArgs, kernel.Figures]{
	Name: "py.bench",
	Help: "Times a Python call, with the work that it queues on any stream of the GPU.",
	Notes: "It measures wall-clock time until Python has been given a `device` buffer. From then on it measures by " +
		"GPU events from a cold L2 cache, and skips the case if there is no GPU. The buffers among the arguments " +
		"are restored before every call. They end up as after one call, so a `compare` can follow.",
	Uses:     usesPython,
	Bench:    true,
	Traits:   func(a benchArgs) ops.Traits { return kernel.FigureTraits(a.Bytes) },
	Check:    benchArgs.check,
	Precheck: benchArgs.precheck,
	Parts:    []ops.Handler{benchPart, picklePart},
	Coordinate: func(co ops.Coordinator, a benchArgs) (kernel.Figures, error) {
		if err := a.fetchPickles(co); err != nil {
			return kernel.Figures{}, err
		}
		return benchPart.Call(co, a.Object.Proc, a)
	},
}

var benchPart = &ops.Part[benchArgs, kernel.Figures]{Name: "py.bench/bench", Waits: true, Run: bench}

func bench(c ops.Call, a benchArgs) (kernel.Figures, error) {
	p := a.prepare()
	timer, err := a.Object.Get().Timer(c, p.Call)
	if err != nil {
		return kernel.Figures{}, titled(err, p.Function)
	}
	defer timer.Close()
	if timer.OnDevice && !c.Settings().OnGPU {
		return kernel.Figures{}, ops.Lackingf("py.bench with device memory needs a real GPU")
	}

	rounds := kernel.Rounds{
		OnDevice:   timer.OnDevice,
		Uses:       p.uses,
		Bytes:      a.Bytes,
		Iterations: a.Iterations,
		Run:        func() (time.Duration, error) { return timer.Time(c) },
	}
	var figures kernel.Figures
	err = argument.WatchUses(c, p.uses, func() (err error) {
		figures, err = rounds.Measure(c)
		return err
	})
	if err != nil {
		return kernel.Figures{}, titled(err, p.Function)
	}
	return figures, nil
}
