package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// The axes of bench/kv and bench/kv-variants. A shape is batch x heads, length, kept.
var (
	shapes = []string{"1x8-32k-2048", longPrompt, "8x8-16k-2048", "32x8-8k-2048", "64x8-8k-4096"}
	// largeShapes move 256 MB or more.
	largeShapes = shapes[3:]
	variants    = []string{"fp8", "head-64", "head-256", "block-32", "runs"}
)

const (
	longPrompt = "1x8-128k-16384"
	// hardlySlower is the speed of a kernel that takes 3% longer.
	hardlySlower = 1 / 1.03
)

func (b *bench) kernelRows() (rows []row) {
	plain, varied := b.onceOnGPU("bench/kv.yaml"), b.onceOnGPU("bench/kv-variants.yaml")
	for _, shape := range largeShapes {
		rows = append(rows, row{
			id: "kv/copy/" + shape, what: "`parallel` kernel", beside: "a device copy of the moved bytes",
			goals: []goal{atLeast(0.85, percent)}, measure: caseReading(plain, "bench/kv[shape="+shape+"]", againstCopy("parallel")),
		})
	}
	layered := b.onceOnGPU("bench/kv-layers.yaml")
	rows = append(rows, row{
		id: "kv/copy/32-layers", what: "`parallel` kernel, 32 layers × 8 heads, 32k → 2048", beside: "a device copy of the moved bytes",
		goals: []goal{atLeast(0.88, percent)}, measure: caseReading(layered, "bench/kv-layers", againstCopy("parallel")),
	})
	beside := func(id, what string, target float64, run func() (record, error), caseID string) {
		rows = append(rows, row{
			id: "kv/" + id, what: "`parallel` kernel" + what, beside: "`pipelined`",
			goals: []goal{atLeast(target, times)}, measure: caseReading(run, caseID, againstPipelined),
		})
	}
	for _, shape := range shapes {
		target := hardlySlower
		if shape == longPrompt && strings.Contains(b.host.Record.Text("gpu"), "H200") {
			target = 15
		}
		beside("pipelined/"+shape, "", target, plain, "bench/kv[shape="+shape+"]")
	}
	beside("pipelined/32-layers", "", hardlySlower, layered, "bench/kv-layers")
	for _, variant := range variants {
		for _, shape := range shapes {
			beside(variant+"/"+shape, ", "+variant, hardlySlower, varied, "bench/kv-variants[variant="+variant+",shape="+shape+"]")
		}
	}
	return rows
}

func againstPipelined(m metrics) reading {
	parallel, pipelined := m["parallel"]["p50_us"], m["pipelined"]["p50_us"]
	return reading{
		figures: []float64{pipelined / parallel},
		detail:  fmt.Sprintf("%s against %s µs; %s of a copy", rounded(parallel), rounded(pipelined), percent.show(m["parallel"]["copy_ratio"])),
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
