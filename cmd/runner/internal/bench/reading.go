package main

import (
	"fmt"
	"sync"
)

// sharedRun gives the results of a run that several rows read. The first call does the run.
type sharedRun = func() (record, error)

// onceOnGPU gives the shared run of a file of the suite on the GPU.
func (b *bench) onceOnGPU(path string) sharedRun {
	return sync.OnceValues(func() (record, error) {
		args, err := b.onGPU(path)
		if err != nil {
			return record{}, err
		}
		return b.run(args...).record()
	})
}

// metrics are a case's figures, by step and name.
type metrics = map[string]map[string]float64

// caseReading gives a measurement that reads the metrics of one case of a run.
func caseReading(run sharedRun, id string, read func(metrics) reading) func() (reading, error) {
	return func() (reading, error) {
		results, err := run()
		if err != nil {
			return reading{}, err
		}
		c, err := results.passed(id)
		if err != nil {
			return reading{}, err
		}
		got := read(c.Metrics)
		got.emulated = c.Emulated
		return got, nil
	}
}

// againstCopy reads a step's speed as a share of the speed of a plain copy of the same bytes.
func againstCopy(step string) func(metrics) reading {
	return func(m metrics) reading {
		micros := m[step]["p50_us"]
		megabytes := m[step]["gb_per_s"] * micros / 1e3
		return reading{
			figures: []float64{m[step]["copy_ratio"]},
			detail:  fmt.Sprintf("%s MB in %s µs", rounded(megabytes), rounded(micros)),
		}
	}
}
