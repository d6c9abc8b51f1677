package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// layoutRows time caches in the layouts of serving stacks.
func (b *bench) layoutRows() []row {
	rows := []row{{
		id:      "kv/layouts",
		what:    "the `kv.copy` kernel between any two stacks' layouts: the worst pair, the median",
		beside:  "a device copy",
		units:   []unit{percent, percent},
		measure: b.betweenLayouts,
	}}

	packing := b.onceOnGPU("bench/kv-pack-sglang.yaml")
	for _, page := range []int{1, 64} {
		for _, op := range []string{"pack", "unpack"} {
			rows = append(rows, row{
				id:      fmt.Sprintf("kv/%s/sglang-%d", op, page),
				what:    fmt.Sprintf("`kv.%s` on SGLang's layout, with a page size of %d", op, page),
				beside:  "a device copy",
				units:   []unit{percent},
				measure: caseReading(packing, fmt.Sprintf("bench/kv-pack-sglang[page=%d]", page), againstCopy(op)),
			})
		}
	}

	handover, diagnosis := b.onceOnGPU("bench/kv-copy.yaml"), b.onceOnGPU("bench/kv-diagnosis.yaml")
	for _, stack := range []struct{ name, title string }{{"vllm", "vLLM"}, {"sglang", "SGLang"}} {
		rows = append(rows, row{
			id:      "kv/handover/copy-" + stack.name,
			what:    "a cache, by `kv.copy` between two processes, from 2 ranks to 4, in " + stack.title + "'s layout",
			beside:  "a device copy",
			units:   []unit{percent},
			measure: caseReading(handover, "bench/kv-copy[stack="+stack.name+"]", handoverAgainstCopy),
		}, row{
			id:      "kv/diagnosis/" + stack.name,
			what:    "`compare` of a 16 GiB cache that has the wrong head, in " + stack.title + "'s layout",
			units:   []unit{seconds},
			measure: caseReading(diagnosis, "bench/kv-diagnosis[stack="+stack.name+"]", diagnosisTime),
		})
	}
	return rows
}

func diagnosisTime(m metrics) reading {
	return reading{
		figures: []float64{m["times"]["diagnosis_us"] / 1e6},
		detail:  fmt.Sprintf("%s ms if it is right", rounded(m["times"]["pass_us"]/1e3)),
	}
}

func (b *bench) betweenLayouts() (reading, error) {
	const scenario = "bench/kv-layouts"
	results, err := b.onceOnGPU(scenario + ".yaml")()
	if err != nil {
		return reading{}, err
	}
	for _, c := range results.Cases {
		if _, err := results.passed(c.ID); err != nil {
			return reading{}, err
		}
	}
	ratio := func(c caseResult) float64 { return c.Metrics["copy"]["copy_ratio"] }
	pairs := results.Cases
	slices.SortFunc(pairs, func(a, b caseResult) int { return cmp.Compare(ratio(a), ratio(b)) })
	worst := pairs[0]
	return reading{
		figures:  []float64{ratio(worst), ratio(pairs[len(pairs)/2])},
		detail:   fmt.Sprintf("%d pairs; the worst is %s", len(pairs), strings.Trim(worst.ID[len(scenario):], "[]")),
		emulated: worst.Emulated,
	}, nil
}
