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

// The steps that the row compares.
const (
	callStep = "c.call: {library: library, function: strnlen, args: [buffer, {uint64: 8}], returns: uint64}"
	infoStep = "mem.info: {buffer: buffer}"
)

// callRow shows how much a call of the user's C adds to a step.
func (b *bench) callRow() row {
	timeStep := func(step string) trial {
		scenario := fmt.Sprintf(callScenario, step, roundTrips)
		return func() (float64, error) { return b.timeRounds(scenario, "--trust") }
	}
	return row{
		id:     "engine/call",
		what:   "a `c.call` step",
		beside: "a `mem.info` step",
		units:  []unit{times},
		measure: func() (reading, error) {
			return b.ratio(12*time.Second, "µs", timeStep(callStep), timeStep(infoStep))
		},
	}
}
