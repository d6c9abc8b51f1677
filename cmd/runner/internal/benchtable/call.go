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
		medians, rounds, err := b.interleave(12*time.Second,
			timeStep("c.call: {library: library, function: strnlen, args: [buffer, {uint64: 8}], returns: uint64}"), timeStep("mem.info: {buffer: buffer}"))
		if err != nil {
			return reading{}, err
		}
		return reading{
			figures: []float64{medians[0] / medians[1]},
			detail:  fmt.Sprintf("%s against %s µs; %s", rounded(medians[0]), rounded(medians[1]), rounds),
		}, nil
	}
	return row{"engine/call", "a `c.call` step", "a `mem.info` step", []goal{atMost(1.2, times)}, measure}
}
