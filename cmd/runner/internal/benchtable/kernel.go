package main

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

// The axes of bench/kv and bench/kv-variants. A shape is batch x heads, length, kept.
var (
	shapes = []string{"1x8-32k-2048", longPrompt, "8x8-16k-2048", "32x8-8k-2048", "64x8-8k-4096"}
	// largeShapes move 256 MB or more.
	largeShapes = shapes[3:]
	variants    = []string{"fp8", "head-64", "head-256", "block-32", "runs"}
)

const longPrompt = "1x8-128k-16384"

func (b *bench) kernelRows() (rows []row) {
	once := func(path string) func() (record, error) {
		return sync.OnceValues(func() (record, error) { return b.recordOnGPU(path) })
	}
	plain, varied := once("bench/kv.yaml"), once("bench/kv-variants.yaml")
	for _, shape := range largeShapes {
		rows = append(rows, row{
			id: "kv/copy/" + shape, what: "`parallel` kernel", beside: "a device copy of the moved bytes",
			goals: []goal{atLeast(0.85, percent)}, measure: kernelReading(plain, "bench/kv[shape="+shape+"]", againstCopy),
		})
	}
	for _, shape := range shapes {
		target := 1.0
		if shape == longPrompt {
			target = 22
		}
		rows = append(rows, row{
			id: "kv/serial/" + shape, what: "`parallel` kernel", beside: "`serial`",
			goals: []goal{atLeast(target, times)}, measure: kernelReading(plain, "bench/kv[shape="+shape+"]", againstSerial),
		})
	}
	for _, variant := range variants {
		for _, shape := range shapes {
			rows = append(rows, row{
				id: "kv/" + variant + "/" + shape, what: "`parallel` kernel, " + variant, beside: "`serial`",
				goals:   []goal{atLeast(1, times)},
				measure: kernelReading(varied, "bench/kv-variants[variant="+variant+",shape="+shape+"]", againstSerial),
			})
		}
	}
	return rows
}

func (b *bench) recordOnGPU(paths ...string) (record, error) {
	args, err := b.onGPU(paths...)
	if err != nil {
		return record{}, err
	}
	return b.run(args...).record()
}

// kernelReading takes a reading from one case of a run that several rows share.
func kernelReading(run func() (record, error), id string, read func(parallel, serial map[string]float64) reading) func() (reading, error) {
	return func() (reading, error) {
		r, err := run()
		if err != nil {
			return reading{}, err
		}
		c, err := r.passed(id)
		got := read(c.Metrics["parallel"], c.Metrics["serial"])
		got.emulated = c.Emulated
		return got, err
	}
}

func againstCopy(parallel, _ map[string]float64) reading {
	micros := parallel["p50_us"]
	return reading{
		figures: []float64{parallel["copy_ratio"]},
		detail:  fmt.Sprintf("%s MB in %s µs", rounded(parallel["gb_per_s"]*micros/1e3), rounded(micros)),
	}
}

func againstSerial(parallel, serial map[string]float64) reading {
	return reading{
		figures: []float64{serial["p50_us"] / parallel["p50_us"]},
		detail: fmt.Sprintf("%s against %s µs; %s of a copy",
			rounded(parallel["p50_us"]), rounded(serial["p50_us"]), percent.show(parallel["copy_ratio"])),
	}
}

// gpuSuiteRows time whole scenarios on the GPU.
func (b *bench) gpuSuiteRows() []row {
	return []row{{
		id: "kv/16gib", what: "`kv.cache` to `compare` on a 16 GiB cache on the GPU: time, host memory",
		goals: []goal{atMost(5, seconds), atMost(2*gibibyte, mebibytes)}, measure: b.largeCache,
	}, {
		id: "workspace", what: "the 722 workspace cases on the GPU, start to exit",
		goals: []goal{atMost(3, seconds)}, measure: b.workspaces,
	}}
}

func (b *bench) largeCache() (reading, error) {
	args, err := b.onGPU("bench/kv-16gib.yaml")
	if err != nil {
		return reading{}, err
	}
	r, err := b.run(args...).record()
	if err != nil {
		return reading{}, err
	}
	c, err := r.passed("bench/kv-16gib")
	if err != nil {
		return reading{}, err
	}
	peak, err := b.run(args...).peakMemory()
	return reading{figures: []float64{c.Seconds, peak}, detail: "the case's duration; all processes", emulated: c.Emulated}, err
}

func (b *bench) workspaces() (reading, error) {
	args, err := b.onGPU("workspace/basic.yaml", "workspace/mirror.yaml")
	if err != nil {
		return reading{}, err
	}
	r, err := b.run(args...).record()
	if err != nil {
		return reading{}, err
	}
	medians, rounds, err := b.interleave(7*time.Second, func() (float64, error) { return b.run(args...).wallTime() })
	return reading{
		figures: medians, detail: fmt.Sprintf("%d cases; %s", len(r.Cases), rounds),
		emulated: slices.ContainsFunc(r.Cases, func(c result) bool { return c.Emulated }),
	}, err
}
