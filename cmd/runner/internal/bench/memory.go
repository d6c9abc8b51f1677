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
)

func (b *bench) memoryRows(size int64) []row {
	onHost := sync.OnceValues(func() (reading, error) { return b.timeMemory("host", ops.Emulated, size, 7) })
	onGPU := sync.OnceValues(func() (reading, error) {
		if b.host.Record.Text(ops.DeviceKey) != b.device {
			return reading{}, errNoGPU
		}
		return b.timeMemory("device", b.device, size, 21)
	})
	ofCopy := func(timed func() (reading, error), op int) func() (reading, error) {
		return func() (reading, error) {
			got, err := timed()
			if err != nil {
				return got, err
			}
			own, plain := got.figures[op], got.figures[copying]
			got.figures = []float64{plain / own}
			got.detail = fmt.Sprintf("%s against %s GB/s; %s", rounded(float64(size)/own/1e3), rounded(float64(size)/plain/1e3), got.detail)
			return got, nil
		}
	}
	return []row{
		{"mem/fill/host", "`random` fill of 1 GiB on the host", "`memcpy`", []goal{atLeast(0.75, percent)}, ofCopy(onHost, filling)},
		{"mem/compare/host", "`compare` of 1 GiB on the host", "`memcpy`", []goal{atLeast(0.65, percent)}, ofCopy(onHost, comparing)},
		{"mem/fill/device", "`random` fill of 1 GiB on the GPU", "a device copy", []goal{atLeast(0.5, percent)}, ofCopy(onGPU, filling)},
		{"mem/compare/device", "`compare` of 1 GiB on the GPU", "a device copy", []goal{atLeast(0.5, percent)}, ofCopy(onGPU, comparing)},
	}
}

// timeMemory gives the median microseconds of filling, comparing and copying.
func (b *bench) timeMemory(memory, device string, size int64, rounds int) (reading, error) {
	if err := b.write("memory.yaml", fmt.Sprintf(memoryScenario, memory, size, rounds)); err != nil {
		return reading{}, err
	}
	r, err := b.run("memory.yaml", "--device", device).record()
	if err != nil {
		return reading{}, err
	}
	c, err := r.passed("memory")
	if err != nil {
		return reading{}, err
	}
	var micros [copying + 1][]float64
	for round := range rounds {
		figures, err := b.saved(fmt.Sprint("round-", round))
		if err != nil {
			return reading{}, err
		}
		for op, figure := range figures {
			micros[op] = append(micros[op], figure)
		}
	}
	got := reading{detail: fmt.Sprintf("n = %d", rounds), emulated: c.Emulated}
	for _, figures := range micros {
		got.figures = append(got.figures, median(figures))
	}
	return got, nil
}
