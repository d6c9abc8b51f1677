package kv

import (
	"testing"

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
