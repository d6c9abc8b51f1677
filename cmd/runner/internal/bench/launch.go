package main

import (
	"sync"

	"scenariorunner/docs/examples/kernel"
)

// launchScenario times one kernel on one cache through both ops. kv.bench leaves the cache as it was.
const launchScenario = `name: launch
matrix: {keep: [16, 1024]}
steps:
  - {cuda.load: {file: columns.ptx}, as: module}
  - {kv.cache: {batch: 4, seq_len: 4096, heads: 8, head_size: 128, blocks: shuffled}, as: cache}
  - {kv.select: {cache: cache, keep: $(keep)}, as: kept}
  - kv.bench:
      cache: cache
      selection: kept
      iterations: 101
      kernel: {file: columns.ptx, entry: compact_columns, grid: [4, 8, 2], block: 256}
    as: kv
  - cuda.bench:
      module: module
      entry: compact_columns
      grid: [4, 8, 2]
      block: 256
      iterations: 101
      args: [cache.pool, cache.secondary_pool, in: cache.table, in: kept.indices, in: kept.offsets,
        int64: 4, int64: 8, int64: 2, int64: 256, int64: 64, int64: 64]
    as: cuda
`

// launchRows compare the two ops that time a user's kernel, on a short and a long run of the kernel.
func (b *bench) launchRows() []row {
	run := sync.OnceValues(b.runLaunches)
	var rows []row
	for _, keep := range []string{"16", "1024"} {
		rows = append(rows, row{
			id:      "cuda/bench/" + keep,
			what:    "`cuda.bench` of a compaction kernel that keeps " + keep + " tokens",
			beside:  "`kv.bench` of the same",
			units:   []unit{percent},
			measure: caseReading(run, "launch[keep="+keep+"]", againstKVBench),
		})
	}
	return rows
}

func (b *bench) runLaunches() (record, error) {
	args, err := b.onGPU()
	if err != nil {
		return record{}, err
	}
	if err := b.write("launch.yaml", launchScenario); err != nil {
		return record{}, err
	}
	if err := b.write("columns.ptx", kernel.PTX); err != nil {
		return record{}, err
	}
	return b.run(append(args, "--trust", "launch.yaml")...).record()
}

func againstKVBench(m metrics) reading {
	subject, reference := m["cuda"]["p50_us"], m["kv"]["p50_us"]
	return reading{figures: []float64{subject / reference}, detail: against(subject, reference, "µs")}
}
