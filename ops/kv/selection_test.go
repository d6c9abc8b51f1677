package kv

import (
	"runtime"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

func TestASelectionGivesItsListsAsBuffers(t *testing.T) {
	optest.Pass(t, optest.File(t, `name: one
steps:
  - {kv.cache: {seq_lens: [9, 0, 5], heads: 2, head_size: 4}, as: cache}
  - kv.select: {cache: cache, indices: [[[1, 8], [2, 7]], [[], []], [[3], [4]]]}
    as: kept
    expect: {indices: {shape: [2, 3], memory: device}}
  - compare: {actual: kept.indices, expected: {values: [1, 8, 3, 2, 7, 4]}}
  - compare: {actual: kept.offsets, expected: {values: [0, 2, 2, 3]}}
---
name: layers
steps:
  - {kv.cache: {seq_lens: [9], layers: 2, heads: 1, head_size: 4}, as: cache}
  - kv.select: {cache: cache, indices: [[[[1, 8]]], [[[2, 7]]]]}
    as: kept
    expect: {indices: {shape: [2, 1, 2]}}
  - compare: {actual: kept.indices, expected: {values: [1, 8, 2, 7]}}
`))
}

// A stored scenario must keep its tokens, or its failure may not happen again.
func TestASeedAlwaysDrawsTheSameLists(t *testing.T) {
	optest.Pass(t, optest.File(t, `steps:
  - {kv.cache: {seq_lens: [9], layers: 2, heads: 2, head_size: 4, shard: {tp: 2, rank: 1}}, as: cache}
  - {kv.select: {cache: cache, keep: 5, seed: 7}, as: kept}
  - compare: {actual: kept.indices, expected: {values: [1, 2, 4, 5, 7, 1, 5, 6, 7, 8]}}
`))
}

func TestDrawingTakesNoScratchMemoryForEachLayer(t *testing.T) {
	const layers, tokens = 64, 1 << 22
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	r := newRig(t)
	a := smallCache(tokens)
	a.Layers = layers
	a.Heads = 1
	a.Planes = 1
	a.HeadSize = 1
	a.TokensPerBlock = tokens
	a.Fill = cacheFill{Word: ops.Some(ops.FillNone)}
	k := do(r, cacheOp, a).Self

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r.keep(k, 16)
	runtime.ReadMemStats(&after)
	const samplerBytes = tokens / 8
	if taken := after.TotalAlloc - before.TotalAlloc; taken > layers/4*samplerBytes {
		t.Errorf("drawing has allocated %d bytes, and a sampler needs %d", taken, samplerBytes)
	}
}
