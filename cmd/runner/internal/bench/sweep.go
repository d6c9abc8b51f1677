package main

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"time"
)

// The sweep times every op as a whole step, at a small and a large size, beside a mem.copy of as many bytes.

// sweepGroup is a list of steps that one scenario times, after a common setup. The scenario runs once for each memory.
// The setup and the steps are YAML, in which $(size) is a number of bytes and $(memory) a kind of memory.
type sweepGroup struct {
	memories []string
	setup    string
	steps    []sweptStep
}

// sweptStep is what a round of the sweep runs: one step, or several that need each other.
type sweptStep struct {
	id, yaml string
	// sizeless says that the step's work does not depend on $(size), so only the small size is shown.
	sizeless bool
	// beside is the id of an earlier step of the group that serves as the reference, in place of a copy.
	beside string
}

const (
	smallSweepSize = 64 << 10
	copyStep       = "mem.copy"
	// sweepStart opens every scenario, and takes the two sizes and the memory.
	// It makes the buffers a and b, which hold the same bytes.
	sweepStart = `
name: sweep
timeout: 2min
matrix: {size: [%d, %d]}
vars: {memory: %s}
procs: {peer: {}}
steps:
  - {mem.alloc: {size: $(size), memory: $(memory), fill: {seed: 1}}, as: a}
  - {mem.alloc: {size: $(size), memory: $(memory), fill: {seed: 1}}, as: b}`
	// sweepLoop takes a step, the time to spend on it, and its metric's name. The first round is not timed.
	sweepLoop = `
  - repeat: {times: 1, steps: [%[1]s]}
  - {repeat: {for: %[2]s, steps: [%[1]s]}, as: %[3]s_loop}
  - {metric: {lower: {us: $(%[3]s_loop.p50_us)}}, as: %[3]s}`
)

// sweepRows gives the rows of the sweep. largeSizes has the large size, in bytes, for each memory.
func (b *bench) sweepRows(largeSizes map[string]int64) []row {
	var rows []row
	for _, group := range sweepGroups {
		for _, memory := range group.memories {
			rows = append(rows, b.groupRows(group, memory, largeSizes[memory])...)
		}
	}
	return rows
}

// groupRows gives a row for each step of a group. The rows share one run of the group's scenario.
func (b *bench) groupRows(group sweepGroup, memory string, large int64) []row {
	steps := append([]sweptStep{{id: copyStep, yaml: "mem.copy: {from: a, to: b}"}}, group.steps...)
	metricOf := map[string]string{}
	for i, step := range steps {
		metricOf[step.id] = fmt.Sprint("step", i)
	}
	run := sync.OnceValues(func() (record, error) {
		scenario := fmt.Sprintf(sweepStart, smallSweepSize, large, memory) + group.setup
		duration := time.Duration(b.patience*float64(100*time.Millisecond)) + time.Millisecond
		for _, step := range steps {
			scenario += fmt.Sprintf(sweepLoop, step.yaml, duration.Round(time.Millisecond), metricOf[step.id])
		}
		return b.runSweep(scenario, memory)
	})

	var rows []row
	for _, step := range group.steps {
		sizes, units := []int64{smallSweepSize, large}, []unit{times, times}
		if step.sizeless {
			sizes, units = sizes[:1], units[:1]
		}
		beside := cmp.Or(step.beside, copyStep)
		subject, reference := metricOf[step.id], metricOf[beside]
		rows = append(rows, row{
			id:      fmt.Sprintf("step/%s/%s", step.id, memory),
			what:    "the time of `" + strings.ReplaceAll(step.id, "+", "` and `") + "`",
			beside:  "that of `" + beside + "`",
			units:   units,
			measure: func() (reading, error) { return readSweep(run, sizes, subject, reference) },
		})
	}
	return rows
}

func (b *bench) runSweep(scenario, memory string) (record, error) {
	args := []string{"sweep.yaml", "--trust"}
	if memory == onDevice {
		gpu, err := b.onGPU()
		if err != nil {
			return record{}, err
		}
		args = append(args, gpu...)
	}
	if err := b.write("sweep.yaml", scenario); err != nil {
		return record{}, err
	}
	return b.run(args...).record()
}

// readSweep gives the ratio of two of a sweep's metrics, at each size.
func readSweep(run sharedRun, sizes []int64, subject, reference string) (reading, error) {
	results, err := run()
	if err != nil {
		return reading{}, err
	}
	var got reading
	var details []string
	for _, size := range sizes {
		c, err := results.passed(fmt.Sprintf("sweep[size=%d]", size))
		if err != nil {
			return reading{}, err
		}
		ours, theirs := c.Metrics[subject]["us"], c.Metrics[reference]["us"]
		got.figures = append(got.figures, ours/theirs)
		got.emulated = c.Emulated
		details = append(details, spellSize(size)+": "+against(ours, theirs, "µs"))
	}
	got.detail = strings.Join(details, "; ")
	return got, nil
}

func spellSize(size int64) string {
	if size < mebibyte {
		return fmt.Sprint(size>>10, " KiB")
	}
	return mebibytes.show(float64(size))
}
