package kv

import (
	"time"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/kernel"
	"scenariorunner/ops/kit/memory"
)

type packBenchArgs struct {
	Route      ops.Ref[*route]      `arg:"route" is:"written" help:"The rows to move."`
	Buffer     ops.Ref[*ops.Buffer] `arg:"buffer" is:"written" help:"The buffer that kv.pack or kv.unpack would take."`
	Test       direction            `arg:"test" enum:"pack,unpack" help:"The kernel to time."`
	Iterations int64                `arg:"iterations" default:"21" min:"1" max:"1000000" is:"shrinkable" help:"The timed runs, which follow 3 for warming up."`
}

var packBenchOp = &ops.Spec[packBenchArgs, benchResult]{
	Name: "kv.bench_pack",
	Help: "Times kv.pack or kv.unpack by device events, from a cold L2 cache.",
	Notes: "It leaves what that op would, for a later `compare` to check. " +
		"The plain copy goes the same way between the buffer and device memory, of which it borrows as much.",
	Bench: true,
	Run: func(c ops.Call, a packBenchArgs) (_ benchResult, err error) {
		move, err := a.Route.Get().packing(c, a.Buffer, a.Test)
		if err != nil {
			return benchResult{}, err
		}
		buffer := a.Buffer.Get().Span
		if buffer.Size == 0 {
			return benchResult{}, ops.Errorf(ops.Invalid, "the route has no rows, so there is nothing to time")
		}
		d, err := c.Device()
		if err != nil {
			return benchResult{}, err
		}
		var scratch arena
		defer scratch.releaseInto(&err)
		other, err := scratch.alloc(c, "copy's other end", ops.Uint8, buffer.Size)
		if err != nil {
			return benchResult{}, err
		}
		if err := memory.Fill(c, other, ops.Fill{}); err != nil {
			return benchResult{}, err
		}
		to, from := buffer, other.Span
		if a.Test == unpack {
			to, from = from, to
		}
		medians, err := kernel.TakeTurns(a.Iterations,
			func() (time.Duration, error) { return d.TimeCopy(to, from, device.Cold) },
			func(int64) (time.Duration, error) { return move.launch(device.Cold) })
		return newBenchResult(medians, buffer.Size), err
	},
}
