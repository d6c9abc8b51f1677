package main

import (
	"fmt"
	"time"
)

// callScenario takes a step and the number of its rounds.
const callScenario = `
steps:
  - c.load: {name: libc.so.6}
    as: library
  - mem.alloc: {size: 8, fill: zero}
    as: buffer
  - repeat: {steps: [%s], times: %d}
    as: loop
  - mem.alloc: {shape: [1], dtype: fp64, fill: {values: [$(loop.elapsed_us)]}}
    as: micros
  - mem.save: {buffer: micros, file: loop}
`

func (b *bench) callRow() row {
	timeStep := func(step string) trial {
		return func() (float64, error) { return b.timeRounds(fmt.Sprintf(callScenario, step, roundTrips), "--trust") }
	}
	measure := func() (reading, error) {
		return b.ratio(12*time.Second, "µs",
			timeStep("c.call: {library: library, function: strnlen, args: [buffer, {uint64: 8}], returns: uint64}"), timeStep("mem.info: {buffer: buffer}"))
	}
	return row{"engine/call", "a `c.call` step", "a `mem.info` step", []goal{atMost(1.2, times)}, measure}
}
