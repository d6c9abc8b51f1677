package main

import (
	"errors"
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

func (b *bench) scaleRows(count int) []row {
	goals, beside := []goal{atMost(12, times), atMost(300*mebibyte, mebibytes)}, "a tenth as many"
	steps := func(count int) string { return fmt.Sprintf(repeatScenario, count) }
	cases := func(count int) string { return fmt.Sprintf(matrixScenario, count/100) }
	return []row{
		{"engine/repeat", "100,000 steps in one case, by `repeat`: time, memory", beside, goals,
			func() (reading, error) { return b.scale(steps, count) }},
		{"engine/matrix", "100,000 cases, by `matrix`: time, memory", beside, goals,
			func() (reading, error) { return b.scale(cases, count) }},
		{"engine/matrix-reports", "the same, with `--json`, `--junit` and `--html`", beside, goals, func() (reading, error) {
			return b.scale(cases, count, "--json", "report.json", "--junit", "report.xml", "--html", "report.html")
		}},
	}
}

func (b *bench) scale(scenario func(count int) string, count int, flags ...string) (reading, error) {
	if err := errors.Join(b.write("whole.yaml", scenario(count)), b.write("tenth.yaml", scenario(count/10))); err != nil {
		return reading{}, err
	}
	// A report describes the machine, and the start of a GPU for that would hide how the rest grows.
	run := func(file string) *process {
		p := b.run(append([]string{file, "--device", ops.Emulated}, flags...)...)
		p.Env = append(p.Env, hideGPU)
		return p
	}
	medians, rounds, err := b.interleave(4*time.Second,
		func() (float64, error) { return run("whole.yaml").wallTime() },
		func() (float64, error) { return run("tenth.yaml").wallTime() })
	if err != nil {
		return reading{}, err
	}
	peak, err := run("whole.yaml").peakMemory()
	return reading{
		figures: []float64{medians[0] / medians[1], peak},
		detail:  fmt.Sprintf("%s against %s; %s", seconds.show(medians[0]), seconds.show(medians[1]), rounds),
	}, err
}
