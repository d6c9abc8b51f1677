package kv_test

import (
	"testing"

	"scenariorunner/ops/optest"
)

func TestCheckNamesABadLayout(t *testing.T) {
	const start = `steps:
  - {mem.alloc: {size: 4096, memory: device}, as: small}
  - {mem.alloc: {size: 1MiB}, as: on_host}
  - {mem.read: {buffer: on_host, count: 1}, as: unknown}
  - kv.cache: &plain {seq_lens: [100], layers: 2, heads: 2, head_size: 8, tokens_per_block: 16}
    as: plain
  - kv.cache: &paged {<<: *plain, layout: [layer, block, token, head, plane]}
    as: paged
  - {kv.cache: {<<: *paged, separate: [layer], window: 20}, as: split}
  - `
	const unknownLength = "seq_lens: ['$(unknown.values[0])']"
	for step, says := range map[string]string{
		"kv.cache: {<<: *plain, layout: [layer, block, head, head, plane]}":         "names the axis head twice",
		"kv.cache: {<<: *plain, layout: [layer, block, token, head]}":               "lacks the axis plane",
		"kv.cache: {<<: *plain, layout: [layer, block, token, heads, plane]}":       `"head"`,
		"kv.cache: {<<: *plain, layout: [layer], " + unknownLength + "}":            "lacks the axis block",
		"kv.cache: {<<: *paged, separate: [block]}":                                 "such as [layer], not [block]",
		"kv.cache: {<<: *paged, separate: [block, layer]}":                          "such as [layer, block]",
		"kv.cache: {<<: *paged, separate: [layer, block], pool_blocks: 40000}":      "more than 16384 allocations",
		"kv.cache: {<<: *plain, separate: [layer]}":                                 "has no layout",
		"kv.cache: {<<: *plain, padding: {block: 8}}":                               "has no layout",
		"kv.cache: {<<: *paged, padding: {row: 8}}":                                 "row",
		"kv.cache: {<<: *paged, padding: {token: 9000000000000000000}}":             "too large",
		"kv.cache: {<<: *paged, secondary: 0.5}":                                    "no secondary pool",
		"kv.cache: {<<: *paged, blocks: [[[0, 1]]]}":                                "blocks is [seq][block], since",
		"kv.cache: {<<: *plain, blocks: [[0, 1]]}":                                  "only with a layout",
		"kv.cache: {<<: *paged, blocks: [[-1, 1, 2, 3, 4, 5, 6]]}":                  "blocks[0][0] is -1",
		"kv.cache: {<<: *paged, window: 4, blocks: [[3]]}":                          "write -1 for each of the 6",
		"kv.cache: {<<: *paged, blocks: plain}":                                     "another kind of table",
		"kv.cache: {<<: *paged, blocks: split}":                                     "needs entries 0 to 6",
		"kv.cache: {<<: *paged, over: on_host}":                                     "cannot reach host memory",
		"kv.cache: {<<: *paged, separate: [layer], over: paged.pool}":               "that is 2, not 1",
		"kv.cache: {<<: *paged, separate: [layer], over: [paged.pool, paged.pool]}": "over lists one buffer twice",
		"kv.cache: {<<: *paged, secondary_memory: pinned}":                          "no secondary pool",
		"kv.cache: {<<: *paged, blocks: paged, tokens_per_block: 64}":               "has 16 tokens in a block",
		"kv.cache: {<<: *paged, blocks: [[0, 1, 2, 3, 4, 5, 5]], fill: {model: 1}}": "block 5 more than once",
		"mem.fill: {buffer: split.pool, fill: zero}":                                `"pool"`,
		"kv.fill: {cache: paged, fill: {values: [1]}}":                              "the list has 1 values",
		"kv.row: {cache: split, seq: 0, head: 0, token: 79, plane: k}":              "holds its tokens from 80 on",
		"kv.route: {from: plain, to: paged, tokens: {from: 9, to: 8}}":              "from 9 back to 8",

		"kv.cache: {<<: *paged, pool_blocks: 7, reserved_blocks: 1}": "fill 7 blocks beside the 1 reserved",
		"compare: {actual: plain, expected: paged, tail: unchanged}": "only where a cache is compared with",
		"kv.cache: {<<: *paged, blocks: [[0, 1, 2, 3, 4, 5, 7]]}":    "blocks[0][6] is 7, and the cache has 7",

		"kv.cache: {<<: *paged, over: small}": "it has 4096 bytes, and the cache's pool needs 14336",
	} {
		optest.Refuse(t, optest.File(t, start+step), "test.yaml:10:", says)
	}
}

func TestABenchTakesABufferOnlyToPack(t *testing.T) {
	const start = `steps:
  - {kv.cache: &shape {seq_lens: [9], heads: 1, head_size: 8}, as: source}
  - {kv.cache: *shape, as: target}
  - {kv.route: {from: source, to: target}, as: route}
  - kv.bench_pack: `
	optest.Refuse(t, optest.File(t, start+"{route: route, test: pack}"), ":5:", "needs a buffer")
	optest.Refuse(t, optest.File(t, start+"{route: route, test: copy, buffer: source.pool}"), ":5:", "takes no buffer")
}
