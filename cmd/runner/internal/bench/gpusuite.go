package main

import (
	"fmt"
	"slices"
	"time"
)

// gpuSuiteRows time whole scenarios on the GPU.
func (b *bench) gpuSuiteRows() []row {
	return []row{{
		id:      "kv/16gib",
		what:    "`kv.cache` to `compare` on a 16 GiB cache on the GPU: time, host memory",
		units:   []unit{seconds, mebibytes},
		measure: b.largeCache,
	}, {
		id:      "workspace",
		what:    "the 722 workspace cases on the GPU, start to exit",
		units:   []unit{seconds},
		measure: b.workspaces,
	}}
}

func (b *bench) largeCache() (reading, error) {
	args, err := b.onGPU("bench/kv-16gib.yaml")
	if err != nil {
		return reading{}, err
	}
	c, err := b.run(args...).passedCase("bench/kv-16gib")
	if err != nil {
		return reading{}, err
	}
	peak, err := b.run(args...).peakMemory()
	if err != nil {
		return reading{}, err
	}
	return reading{
		figures:  []float64{c.Seconds, peak},
		detail:   "the case's duration; all processes",
		emulated: c.Emulated,
	}, nil
}

func (b *bench) workspaces() (reading, error) {
	args, err := b.onGPU("workspace/basic.yaml", "workspace/mirror.yaml")
	if err != nil {
		return reading{}, err
	}
	// A first run gives the cases. The timed runs write no report.
	results, err := b.run(args...).record()
	if err != nil {
		return reading{}, err
	}
	timeRun := func() (float64, error) { return b.run(args...).wallTime() }
	medians, rounds, err := b.interleave(7*time.Second, timeRun)
	if err != nil {
		return reading{}, err
	}
	return reading{
		figures:  medians,
		detail:   fmt.Sprintf("%d cases; %s", len(results.Cases), rounds),
		emulated: slices.ContainsFunc(results.Cases, func(c caseResult) bool { return c.Emulated }),
	}, nil
}
