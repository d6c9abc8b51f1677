package main

import (
	"fmt"
	"sync"

	"scenariorunner/ops"
)

// memoryScenario takes the memory, the size and the number of rounds. Both buffers are touched as they are made.
const memoryScenario = `
steps:
  - mem.alloc: {size: %[2]d, memory: %[1]s}
    as: a
  - mem.alloc: {size: %[2]d, memory: %[1]s}
    as: b
  - repeat:
      times: %[3]d
      index: round
      steps:
        - mem.fill: {buffer: a, fill: random}
          as: filled
        - mem.copy: {from: a, to: b}
          as: copied
        - compare: {actual: b, expected: a}
          as: compared
        - mem.alloc:
            shape: [3]
            dtype: fp64
            fill: {values: [$(filled.elapsed_us), $(compared.elapsed_us), $(copied.elapsed_us)]}
          as: micros
        - mem.save: {buffer: micros, file: round-$(round)}
`

// The places of the figures that a round saves.
const (
	filling = iota
	comparing
	copying
	timedOps
)

// memoryTimes is the outcome of memoryScenario.
type memoryTimes struct {
	size   int64
	rounds int
	// micros holds the median time of each op.
	micros   [timedOps]float64
	emulated bool
}

// memoryRows compare filling and comparing with a plain copy, on the host and on the GPU.
func (b *bench) memoryRows(size int64) []row {
	hostTimes := sync.OnceValues(func() (memoryTimes, error) {
		return b.timeMemory(onHost, ops.Emulated, size, 7)
	})
	gpuTimes := sync.OnceValues(func() (memoryTimes, error) {
		if !b.hasGPU() {
			return memoryTimes{}, errNoGPU
		}
		return b.timeMemory(onDevice, b.device, size, 21)
	})
	return []row{
		memoryRow("mem/fill/host", "`random` fill of 1 GiB on the host", "`memcpy`", hostTimes, filling),
		memoryRow("mem/compare/host", "`compare` of 1 GiB on the host", "`memcpy`", hostTimes, comparing),
		memoryRow("mem/fill/device", "`random` fill of 1 GiB on the GPU", "a device copy", gpuTimes, filling),
		memoryRow("mem/compare/device", "`compare` of 1 GiB on the GPU", "a device copy", gpuTimes, comparing),
	}
}

// memoryRow gives one op's speed as a share of the copy's.
func memoryRow(id, what, beside string, run func() (memoryTimes, error), op int) row {
	measure := func() (reading, error) {
		timed, err := run()
		if err != nil {
			return reading{}, err
		}
		opRate := float64(timed.size) / timed.micros[op] / 1e3
		copyRate := float64(timed.size) / timed.micros[copying] / 1e3
		return reading{
			figures:  []float64{opRate / copyRate},
			detail:   fmt.Sprintf("%s; n = %d", against(opRate, copyRate, "GB/s"), timed.rounds),
			emulated: timed.emulated,
		}, nil
	}
	return row{id: id, what: what, beside: beside, units: []unit{percent}, measure: measure}
}

func (b *bench) timeMemory(memory, device string, size int64, rounds int) (memoryTimes, error) {
	if err := b.write("memory.yaml", fmt.Sprintf(memoryScenario, memory, size, rounds)); err != nil {
		return memoryTimes{}, err
	}
	c, err := b.run("memory.yaml", "--device", device).passedCase("memory")
	if err != nil {
		return memoryTimes{}, err
	}
	var micros [timedOps][]float64
	for round := range rounds {
		figures, err := b.saved(fmt.Sprint("round-", round))
		if err != nil {
			return memoryTimes{}, err
		}
		for op, figure := range figures {
			micros[op] = append(micros[op], figure)
		}
	}
	timed := memoryTimes{size: size, rounds: rounds, emulated: c.Emulated}
	for op := range timedOps {
		timed.micros[op] = median(micros[op])
	}
	return timed, nil
}
