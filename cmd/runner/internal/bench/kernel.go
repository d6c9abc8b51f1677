package main

import "fmt"

// The axes of bench/kv and bench/kv-variants. A shape is batch x heads, length, kept.
var (
	shapes = []string{"1x8-32k-2048", "1x8-128k-16384", "8x8-16k-2048", "32x8-8k-2048", "64x8-8k-4096"}
	// largeShapes move 256 MB or more.
	largeShapes = shapes[3:]
	variants    = []string{"fp8", "head-64", "head-256", "block-32", "runs"}
)

// kernelRows compare the parallel compaction kernel with a plain copy, and then with the pipelined kernel.
func (b *bench) kernelRows() []row {
	plain := b.onceOnGPU("bench/kv.yaml")
	layered := b.onceOnGPU("bench/kv-layers.yaml")
	varied := b.onceOnGPU("bench/kv-variants.yaml")
	const subject = "`parallel` kernel"

	var rows []row
	for _, shape := range largeShapes {
		rows = append(rows, copyRow("kv/copy/"+shape, subject, plain, "bench/kv[shape="+shape+"]"))
	}
	const manyLayers = subject + ", 32 layers × 8 heads, 32k → 2048"
	rows = append(rows, copyRow("kv/copy/32-layers", manyLayers, layered, "bench/kv-layers"))

	for _, shape := range shapes {
		rows = append(rows, pipelinedRow("kv/pipelined/"+shape, subject, plain, "bench/kv[shape="+shape+"]"))
	}
	rows = append(rows, pipelinedRow("kv/pipelined/32-layers", subject, layered, "bench/kv-layers"))
	for _, variant := range variants {
		for _, shape := range shapes {
			caseID := fmt.Sprintf("bench/kv-variants[variant=%s,shape=%s]", variant, shape)
			rows = append(rows, pipelinedRow("kv/"+variant+"/"+shape, subject+", "+variant, varied, caseID))
		}
	}
	return rows
}

func copyRow(id, what string, run sharedRun, caseID string) row {
	return row{
		id:      id,
		what:    what,
		beside:  "a device copy of the moved bytes",
		units:   []unit{percent},
		measure: caseReading(run, caseID, againstCopy("parallel")),
	}
}

func pipelinedRow(id, what string, run sharedRun, caseID string) row {
	return row{
		id:      id,
		what:    what,
		beside:  "`pipelined`",
		units:   []unit{times},
		measure: caseReading(run, caseID, againstPipelined),
	}
}

func againstPipelined(m metrics) reading {
	parallel, pipelined := m["parallel"]["p50_us"], m["pipelined"]["p50_us"]
	ofCopy := percent.show(m["parallel"]["copy_ratio"])
	return reading{
		figures: []float64{pipelined / parallel},
		detail:  fmt.Sprintf("%s; %s of a copy", against(parallel, pipelined, "µs"), ofCopy),
	}
}
