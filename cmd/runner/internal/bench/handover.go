package main

import (
	"fmt"

	"scenariorunner/ops"
)

// nixlRow is the id of the only row that needs NIXL.
const nixlRow = "kv/handover/nixl"

// handoverRows time a cache's way from rank to rank.
func (b *bench) handoverRows() []row {
	rows := b.packingRows()
	handover := b.onceOnGPU("bench/kv-handover.yaml")
	for _, split := range []struct{ name, what string }{
		{"whole", "unsplit"},
		{"2-to-4", "from 2 ranks to 4"},
	} {
		rows = append(rows, row{
			id:      "kv/handover/" + split.name,
			what:    "a cache, packed, from pool to pool between two processes, " + split.what,
			beside:  "a device copy",
			units:   []unit{percent},
			measure: caseReading(handover, "bench/kv-handover[split="+split.name+"]", handoverAgainstCopy),
		})
	}
	rows = append(rows, row{
		id:      nixlRow,
		what:    "the same, packed and by `kv.copy`, with all ranks on one GPU",
		beside:  "NIXL's prepared lists at its faster setting, on vLLM's HND layout with blocks of 128 tokens",
		units:   []unit{times, times},
		measure: func() (reading, error) { return b.againstNIXL(handover) },
	})
	return append(rows, row{
		id:      "kv/route/host",
		what:    "`kv.route` for 100,000 pieces",
		beside:  "a tenth as many",
		units:   []unit{times, seconds},
		measure: b.routes,
	})
}

func (b *bench) packingRows() []row {
	packing := b.onceOnGPU("bench/kv-pack.yaml")
	var rows []row
	for _, buffer := range []struct{ memory, beside string }{
		{"device", "a device copy"},
		{"pinned", "a copy over that link"},
	} {
		for _, op := range []string{"pack", "unpack"} {
			rows = append(rows, row{
				id:      "kv/" + op + "/" + buffer.memory,
				what:    fmt.Sprintf("`kv.%s`, with a buffer in %s memory", op, buffer.memory),
				beside:  buffer.beside,
				units:   []unit{percent},
				measure: caseReading(packing, "bench/kv-pack[memory="+buffer.memory+"]", againstCopy(op)),
			})
		}
	}
	return rows
}

func handoverAgainstCopy(m metrics) reading {
	handover, plainCopy := m["times"]["handover_us"], m["times"]["copy_us"]
	return reading{figures: []float64{plainCopy / handover}, detail: against(handover, plainCopy, "µs")}
}

// againstNIXL gives how many times as fast as NIXL at its best the packed handover is, and the handover by kv.copy.
func (b *bench) againstNIXL(packedRun sharedRun) (reading, error) {
	packedResults, err := packedRun()
	if err != nil {
		return reading{}, err
	}
	packedCase, err := packedResults.passed("bench/kv-handover[split=2-to-4]")
	if err != nil {
		return reading{}, err
	}
	results, err := b.onceOnGPU("nixl/bench-handover.yaml")()
	if err != nil {
		return reading{}, err
	}
	// Both of NIXL's settings must pass, since a setting that failed might have been the faster.
	ways := map[string]caseResult{}
	for _, way := range []string{"copy", "nixl", "nixl-sgl"} {
		ways[way], err = results.passed("nixl/bench-handover[way=" + way + "]")
		if err != nil {
			return reading{}, err
		}
	}

	packed := packedCase.Metrics["times"]["handover_us"]
	copied := ways["copy"].Metrics["copied"]["handover_us"]
	withoutSGL := ways["nixl"].Metrics["written"]["handover_us"]
	withSGL := ways["nixl-sgl"].Metrics["written"]["handover_us"]
	pieces := ways["nixl"].Metrics["written"]["pieces"]
	best, other := min(withSGL, withoutSGL), max(withSGL, withoutSGL)
	winner := "off"
	if withSGL < withoutSGL {
		winner = "on"
	}
	return reading{
		figures: []float64{best / packed, best / copied},
		detail: fmt.Sprintf("%s and %s for %s pieces, with `NIXL_UCX_SGL_ENABLE` %s; %s ms with the other setting",
			rounded(packed/1e3), against(copied/1e3, best/1e3, "ms"), rounded(pieces), winner, rounded(other/1e3)),
		emulated: ways["nixl"].Emulated,
	}, nil
}

// routes times kv.route. The figure holds even on the emulated device, since the host works a route out.
func (b *bench) routes() (reading, error) {
	files, err := b.unpack("bench/kv-route.yaml")
	if err != nil {
		return reading{}, err
	}
	results, err := b.run(files...).record()
	if err != nil {
		return reading{}, err
	}
	c, err := results.passed("bench/kv-route")
	if err != nil {
		return reading{}, err
	}
	few, many := c.Metrics["times"]["few_us"], c.Metrics["times"]["many_us"]
	device := results.Host.Record.Text(ops.DeviceKey)
	return reading{
		figures: []float64{many / few, many / 1e6},
		detail:  fmt.Sprintf("%s; tables on the %s device", against(many/1e3, few/1e3, "ms"), device),
	}, nil
}
