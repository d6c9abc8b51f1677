package main

import (
	"fmt"
	"time"

	"scenariorunner/ops"
)

// The scenarios take the number of steps, and of hundreds of cases.
const (
	repeatScenario = `
steps:
  - mem.alloc: {size: 8}
    as: buffer
  - repeat:
      times: %d
      steps:
        - mem.info: {buffer: buffer}
          as: info
          expect: {memory: host}
`
	matrixScenario = `
matrix:
  row: {from: 1, to: %d}
  column: {from: 1, to: 100}
steps:
  - assert: row + column > 1
`
)

// scaleRows show how time and memory grow with the number of steps or cases.
func (b *bench) scaleRows(count int) []row {
	steps := func(count int) string { return fmt.Sprintf(repeatScenario, count) }
	cases := func(count int) string { return fmt.Sprintf(matrixScenario, count/100) }
	scaleRow := func(id, what string, scenario func(count int) string, flags ...string) row {
		return row{
			id:      id,
			what:    what,
			beside:  "a tenth as many",
			units:   []unit{times, mebibytes},
			measure: func() (reading, error) { return b.scale(scenario, count, flags...) },
		}
	}
	return []row{
		scaleRow("engine/repeat", "100,000 steps in one case, by `repeat`: time, memory", steps),
		scaleRow("engine/matrix", "100,000 cases, by `matrix`: time, memory", cases),
		scaleRow("engine/matrix-reports", "the same, with `--json`, `--junit` and `--html`", cases,
			"--json", "report.json", "--junit", "report.xml", "--html", "report.html"),
	}
}

// scale gives a scenario's time as a multiple of its time at a tenth of the count, and its peak memory.
func (b *bench) scale(scenario func(count int) string, count int, flags ...string) (reading, error) {
	if err := b.write("whole.yaml", scenario(count)); err != nil {
		return reading{}, err
	}
	if err := b.write("tenth.yaml", scenario(count/10)); err != nil {
		return reading{}, err
	}
	// A report describes the machine, and the start of a GPU for that would hide how the rest grows.
	run := func(file string) *childProcess {
		p := b.run(append([]string{file, "--device", ops.Emulated}, flags...)...)
		p.Env = append(p.Env, hideGPU)
		return p
	}
	timeWhole := func() (float64, error) { return run("whole.yaml").wallTime() }
	timeTenth := func() (float64, error) { return run("tenth.yaml").wallTime() }
	got, err := b.ratio(4*time.Second, "s", timeWhole, timeTenth)
	if err != nil {
		return reading{}, err
	}
	peak, err := run("whole.yaml").peakMemory()
	got.figures = append(got.figures, peak)
	return got, err
}
