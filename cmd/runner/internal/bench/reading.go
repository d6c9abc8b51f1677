package main

import (
	"fmt"
	"sync"
)

// onceOnGPU gives a run that several rows share.
func (b *bench) onceOnGPU(path string) func() (record, error) {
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

// caseReading takes a reading from one case of a run.
func caseReading(run func() (record, error), id string, read func(metrics) reading) func() (reading, error) {
	return func() (reading, error) {
		r, err := run()
		if err != nil {
			return reading{}, err
		}
		c, err := r.passed(id)
		got := read(c.Metrics)
		got.emulated = c.Emulated
		return got, err
	}
}

func againstCopy(step string) func(metrics) reading {
	return func(m metrics) reading {
		micros := m[step]["p50_us"]
		return reading{
			figures: []float64{m[step]["copy_ratio"]},
			detail:  fmt.Sprintf("%s MB in %s µs", rounded(m[step]["gb_per_s"]*micros/1e3), rounded(micros)),
		}
	}
}
