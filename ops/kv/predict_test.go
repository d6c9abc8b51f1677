package kv

import (
	"testing"

	"scenariorunner/ops/optest"
)

func TestTablesAndPlacesAreJudgedBeforeTheRun(t *testing.T) {
	const start = "steps:\n" +
		"  - {kv.cache: &small {seq_lens: [100], heads: 1, head_size: 8, planes: 1}, as: cache}\n" +
		"  - "

	const namesNoBlock = "blocks[0][0][1] is -1, which names no block"
	for step, says := range map[string]string{
		"kv.cache: {<<: *small, blocks: [[[0, -1]]]}":                          namesNoBlock,
		"kv.cache: {<<: *small, blocks: [[[0xffffffff, 0]]]}":                  "blocks[0][0][0] is -1",
		"kv.cache: {<<: *small, blocks: [[[0, -7]]], secondary: 0.5}":          "blocks[0][0][1] is -7",
		"kv.cache: {<<: *small, layers: 2, blocks: [[[[0, 1]]], [[[2, -1]]]]}": "blocks[1][0][0][1] is -1",
		"kv.cache: {<<: *small, tokens_per_block: 1, max_tokens: 20000000}":    "20000000 entries",
		"kv.cache: {<<: *small, fill: {values: [1]}}":                          "the list has 1 values",
		"kv.select: {cache: cache, indices: [[[0, 100]]]}":                     "indices[0][0][1] is 100",
		"kv.row: {cache: cache, seq: 0, head: 0, token: 100, plane: k}":        "no token 100",
	} {
		optest.Refuse(t, optest.File(t, start+step), "test.yaml:3:", says)
	}
	// mem.read spells block 2 of the secondary pool as -2147483646, and no token lies in the last entry.
	optest.Pass(t, optest.File(t, start+"kv.cache: {<<: *small, max_tokens: 192, blocks: [[[0, -2147483646, -1]]]}"))
}
