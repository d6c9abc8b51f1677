package main

import "fmt"

// cacheStepRows time whole steps on a KV cache by the wall clock. They also time the transfer
// and compaction kernels on cache rows of various sizes, most of them no multiple of 128 bytes.
func (b *bench) cacheStepRows() []row {
	var rows []row
	model := b.onceOnGPU("bench/kv-model.yaml")
	for _, layout := range []string{"none", "vllm", "sglang"} {
		for _, tokens := range []int{1, 16, 64} {
			id := fmt.Sprintf("bench/kv-model[stack=%s,block=%d]", layout, tokens)
			rows = append(rows, row{
				id:      fmt.Sprintf("kv/model/%s/%d", layout, tokens),
				what:    "the steps `kv.fill`, `compare` and `kv.route` on 1 GiB of a model",
				units:   []unit{milliseconds, milliseconds, milliseconds},
				measure: caseReading(model, id, modelTimes),
			})
		}
	}

	steps := b.onceOnGPU("bench/kv-steps.yaml")
	for _, layout := range []string{"none", "sglang"} {
		for _, tokens := range []int{16, 8192} {
			for _, op := range []string{"compact", "pack", "unpack", "copy"} {
				id := fmt.Sprintf("bench/kv-steps[stack=%s,tokens=%d]", layout, tokens)
				rows = append(rows, row{
					id:      fmt.Sprintf("kv/step/%s/%s/%d", op, layout, tokens),
					what:    fmt.Sprintf("a `kv.%s` step", op),
					beside:  "its kernel",
					units:   []unit{times},
					measure: caseReading(steps, id, againstKernel(op)),
				})
			}
		}
	}

	moved := b.onceOnGPU("bench/kv-rows.yaml")
	for _, size := range []int{65, 132, 272, 656, 1152} {
		for _, layout := range []string{"vllm", "sglang", "tensorrt-llm"} {
			id := fmt.Sprintf("bench/kv-rows[row=%d,stack=%s]", size, layout)
			rows = append(rows, row{
				id:      fmt.Sprintf("kv/rows/%d/%s", size, layout),
				what:    fmt.Sprintf("pack, unpack and copy with rows of %d bytes", size),
				beside:  "a device copy",
				units:   []unit{percent, percent, percent},
				measure: caseReading(moved, id, packUnpackAndCopy),
			})
		}
	}

	compacted := b.onceOnGPU("bench/kv-narrow.yaml")
	for _, size := range []int{96, 132, 160} {
		rows = append(rows, row{
			id:      fmt.Sprint("kv/narrow/", size),
			what:    fmt.Sprintf("compaction with rows of %d bytes", size),
			beside:  "a device copy",
			units:   []unit{percent},
			measure: caseReading(compacted, fmt.Sprintf("bench/kv-narrow[row=%d]", size), againstCopy("parallel")),
		})
	}
	return rows
}

func modelTimes(m metrics) reading {
	t := m["times"]
	return reading{
		figures: []float64{t["fill_us"] / 1e3, t["compare_us"] / 1e3, t["route_us"] / 1e3},
		detail:  fmt.Sprintf("a copy takes %s ms", rounded(t["copy_us"]/1e3)),
	}
}

// againstKernel reads the time of an op's whole step as a multiple of its kernel's time.
func againstKernel(op string) func(metrics) reading {
	return func(m metrics) reading {
		step, kernel := m["steps"][op], m[op]["p50_us"]
		return reading{figures: []float64{step / kernel}, detail: against(step, kernel, "µs")}
	}
}

func packUnpackAndCopy(m metrics) reading {
	return reading{
		figures: []float64{m["pack"]["copy_ratio"], m["unpack"]["copy_ratio"], m["copy"]["copy_ratio"]},
		detail:  againstCopy("copy")(m).detail,
	}
}
