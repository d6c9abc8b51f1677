package main

import (
	"fmt"

	"scenariorunner/ops"
)

// handoverRows time a cache's way from rank to rank.
func (b *bench) handoverRows() (rows []row) {
	packing, handover := b.onceOnGPU("bench/kv-pack.yaml"), b.onceOnGPU("bench/kv-handover.yaml")
	for _, link := range []struct {
		memory, beside string
		target         float64
	}{{"device", "a device copy", 0.90}, {"pinned", "a copy over that link", 0.95}} {
		for _, op := range []string{"pack", "unpack"} {
			rows = append(rows, row{
				id: "kv/" + op + "/" + link.memory, what: fmt.Sprintf("`kv.%s`, with a buffer in %s memory", op, link.memory), beside: link.beside,
				goals: []goal{atLeast(link.target, percent)}, measure: caseReading(packing, "bench/kv-pack[memory="+link.memory+"]", againstCopy(op)),
			})
		}
	}
	for _, split := range []struct{ name, what string }{{"whole", "unsplit"}, {"2-to-4", "from 2 ranks to 4"}} {
		rows = append(rows, row{
			id: "kv/handover/" + split.name, what: "a cache, packed, from pool to pool between two processes, " + split.what, beside: "a device copy",
			goals: []goal{atLeast(0.22, percent)}, measure: caseReading(handover, "bench/kv-handover[split="+split.name+"]", handoverAgainstCopy),
		})
	}
	return append(rows, row{
		id: nixlRow, what: "the same", beside: "the whole cache, piece by piece through NIXL",
		goals: []goal{atLeast(50, times)}, measure: func() (reading, error) { return b.againstPieces(handover) },
	}, row{
		id: "kv/route/host", what: "`kv.route` for 100,000 pieces", beside: "a tenth as many",
		goals: []goal{atMost(12, times), atMost(0.05, seconds)}, measure: b.routes,
	})
}

func handoverAgainstCopy(m metrics) reading {
	handover, plain := m["times"]["handover_us"], m["times"]["copy_us"]
	return reading{figures: []float64{plain / handover}, detail: fmt.Sprintf("%s against %s µs", rounded(handover), rounded(plain))}
}

const nixlRow = "kv/handover/nixl"

// againstPieces gives how many times as fast the packed handover is as one descriptor for each piece.
func (b *bench) againstPieces(packed func() (record, error)) (reading, error) {
	r, err := packed()
	if err != nil {
		return reading{}, err
	}
	whole, err := r.passed("bench/kv-handover[split=2-to-4]")
	if err != nil {
		return reading{}, err
	}
	return caseReading(b.onceOnGPU("nixl/bench-handover.yaml"), "nixl/bench-handover", func(m metrics) reading {
		fast, slow := whole.Metrics["times"]["handover_us"], m["times"]["handover_us"]
		return reading{
			figures: []float64{slow / fast},
			detail:  fmt.Sprintf("%s against %s ms for %s pieces", rounded(fast/1e3), rounded(slow/1e3), rounded(m["times"]["pieces"])),
		}
	})()
}

// routes counts on any device, since the host works a route out.
func (b *bench) routes() (reading, error) {
	files, err := b.unpack("bench/kv-route.yaml")
	if err != nil {
		return reading{}, err
	}
	r, err := b.run(files...).record()
	if err != nil {
		return reading{}, err
	}
	c, err := r.passed("bench/kv-route")
	few, many := c.Metrics["times"]["few_us"], c.Metrics["times"]["many_us"]
	return reading{
		figures: []float64{many / few, many / 1e6},
		detail:  fmt.Sprintf("%s against %s ms; tables on the %s device", rounded(many/1e3), rounded(few/1e3), r.Host.Record.Text(ops.DeviceKey)),
	}, err
}
