package kv_test

import (
	"cmp"
	"fmt"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// handover copies a cache of 4 heads to the rank that holds heads 2 and 3. It takes further steps before and after.
const handover = `procs: {decode: {}}
steps:
  - kv.cache:
      <<: &model {seq_lens: [128], layers: 2, heads: 4, head_size: 16, tokens_per_block: 16, blocks: shuffled,
                  reserved_blocks: 1, layout: [layer, block, token, head, plane], seed: 1}
      fill: {model: 1}
    as: source
  - {kv.cache: {<<: *model, shard: {tp: 2, rank: 1}, seed: 2}, proc: decode, as: target}
  - {kv.route: {from: source, to: target}, as: route}
  - kv.copy: {route: route}
  %s
  - compare: {actual: target, expected: {model: 1}}
`

// An earlier request's transfer arrives late.
const lateTransfer = `- kv.fill: {cache: source, fill: {model: 2}}
  - {kv.route: {from: source, to: target, tokens: {from: 32, to: 47}}, as: late}
  - kv.copy: {route: late}`

var plantedBugs = []struct {
	// bug is planted in the kernel, or else steps do the damage.
	bug, steps     string
	title, message string
	rows           ops.RowCounts
}{
	{
		bug:   "reads from a block's first head",
		title: "rows hold the wrong heads",
		message: `1024 of 1024 rows are wrong: all hold another row of the model
  heads 2-3 hold the rows of heads 0-1, in every layer and token`,
		rows: ops.RowCounts{Misplaced: 1024},
	},
	{
		bug:   "swaps K and V",
		title: "K and V are swapped",
		message: `1024 of 1024 rows are wrong: all hold another row of the model
  K holds the rows of V, and V holds the rows of K, in every layer, head and token`,
		rows: ops.RowCounts{Misplaced: 1024},
	},
	{
		bug:   "reads the layer before",
		title: "rows hold the wrong layers",
		message: `512 of 1024 rows are wrong: all hold another row of the model
  layer 1 holds the rows of layer 0, in every head and token`,
		rows: ops.RowCounts{Right: 512, Misplaced: 512},
	},
	{
		bug:   "reads a token-major pool as head-major",
		title: "a token-major pool was read as head-major",
		message: `960 of 1024 rows are wrong: all hold another row of the model
  a token-major pool was read as head-major: for example, head 2, token 0 holds head 0, token 8; ` +
			`head 2, token 1 holds head 1, token 8; head 2, token 2 holds head 2, token 8`,
		rows: ops.RowCounts{Right: 64, Misplaced: 960},
	},
	{
		bug:   "exchanges two blocks",
		title: "two blocks are exchanged",
		message: `256 of 1024 rows are wrong: all hold another row of the model
  tokens 0-15 hold the rows of tokens 32-47, and tokens 32-47 hold the rows of tokens 0-15, in every layer and head`,
		rows: ops.RowCounts{Right: 768, Misplaced: 256},
	},
	{
		bug:   "leaves out the last block",
		title: "the last block was not written",
		message: `128 of 1024 rows are wrong: all are unwritten
  the last block is missing: tokens 112-127 were not written, in every layer and head`,
		rows: ops.RowCounts{Right: 896, Unwritten: 128},
	},
	{
		steps: lateTransfer,
		title: "rows were left by another request",
		message: `128 of 1024 rows are wrong: all hold a row of another model
  tokens 32-47 hold another request's rows, of model 2, in every layer and head`,
		rows: ops.RowCounts{Right: 896, Foreign: 128},
	},
	{
		bug:   "flips a bit",
		title: "a bit is flipped",
		message: `1 of 1024 rows is wrong: it is corrupt
  token 1 is corrupt, in layer 0, in K, in head 2
  one bit is flipped
  layer 0, sequence 0, plane k, head 2, token 1, dim 3: -0.0113983154296875, expected -0.01140594482421875`,
		rows: ops.RowCounts{Right: 1023, Corrupt: 1},
	},
	{
		bug:   "writes its first block to block 0 too",
		title: "a block of no sequence was written",
		message: `the rows of all tokens are right, but 128 rows that hold no token were written
  block 0, which no sequence holds, was written (128 rows)
  they hold the rows of tokens 0-15, in every layer and head`,
		rows: ops.RowCounts{Right: 1024, Stray: 128},
	},
}

func TestEachPlantedBugIsNamed(t *testing.T) {
	titles := map[string]bool{}
	for _, planted := range plantedBugs {
		titles[planted.title] = true
		t.Run(cmp.Or(planted.bug, planted.title), func(t *testing.T) {
			file := optest.File(t, fmt.Sprintf(handover, planted.steps))
			f := optest.Catch(t, planted.bug, optest.Want{Code: ops.Mismatch, At: "compare:"}, file).Failed()[0].Failure
			title, message := "mismatch: "+planted.title, "compare: "+planted.message
			if f.Title != title || f.Message != message || *f.Rows != planted.rows {
				t.Errorf("got %q and %+v, with this message:\n%s", f.Title, *f.Rows, f.Message)
			}
		})
	}
	if len(titles) != len(plantedBugs) {
		t.Errorf("%d bugs have %d titles", len(plantedBugs), len(titles))
	}
}

func TestSubtlerDamageIsNamed(t *testing.T) {
	const start = `steps:
  - kv.cache:
      <<: &model {seq_lens: [96], layers: 2, heads: 2, head_size: 16, tokens_per_block: 16, reserved_blocks: 1,
                  layout: [layer, block, token, head, plane]}
      fill: {model: 1}
    as: source
  - `
	const copyBytes = ", as: target}\n  - mem.copy: {from: source.pool, to: target.pool}"
	const copyRoute = "\n  - {kv.route: {from: source, to: target%s}, as: route}\n  - kv.copy: {route: route}"
	for title, test := range map[string]struct{ steps, says string }{
		"the rows have another size than their source's": {
			"{kv.cache: {<<: *model, seq_lens: [192], head_size: 8, tokens_per_block: 32}" + copyBytes,
			"rows of 16 bytes, and the case has filled only caches with rows of 32 bytes",
		},
		"rows came from outside the source's tokens": {
			"{kv.cache: *model, as: target}\n  - mem.fill: {buffer: source.table, fill: {values: [1, 2, 0, 4, 5, 6]}}" +
				fmt.Sprintf(copyRoute, ""),
			"tokens 32-47 hold bytes from an unused block or a tail of the source",
		},
		"rows hold the wrong planes, heads and tokens": {
			"{kv.cache: {<<: *model, layout: [layer, block, plane, token, head]}" + copyBytes,
			"a cache that was filled with the model has [layer, block, token, head, plane]",
		},
		"some tokens were not written": {
			"{kv.cache: *model, as: target}\n  - each: {b: $(0..5)}\n    steps:\n" +
				"      - kv.route: {from: source, to: target, tokens: {from: $(16 * b), to: $(16 * b + 7)}}\n" +
				"        as: half\n" +
				"      - kv.copy: {route: half}",
			"the tokens in slots 8-15 of 6 blocks of 16 were not written",
		},
		"a whole sequence was not written": {
			"{kv.cache: {<<: *model, seq_lens: [96, 3]}, as: target}" + fmt.Sprintf(copyRoute, ""),
			"tokens 0-2 of sequence 1 were not written",
		},
		"a block of no sequence was written": {
			"{kv.cache: {<<: *model, pool_blocks: 9}, as: target}" + fmt.Sprintf(copyRoute, "") + `
  - {kv.row: {cache: target, seq: 0, head: 0, token: 5, plane: k}, as: row}
  - {mem.view: {buffer: target.pool, size: 32}, as: first}
  - {mem.view: {buffer: target.pool, offset: 32, size: 32}, as: second}
  - mem.copy: {from: row, to: first}
  - mem.fill: {buffer: second, fill: zero}`,
			"(2 rows)\n  1 of them holds the rows of token 5, in layer 0, in K, in head 0",
		},
	} {
		t.Run(title, func(t *testing.T) {
			file := optest.File(t, start+test.steps+"\n  - compare: {actual: target, expected: {model: 1}}\n")
			want := optest.Want{Code: ops.Mismatch, At: "compare:", Says: test.says}
			if got := optest.Catch(t, "", want, file).Failed()[0].Failure; got.Title != "mismatch: "+title {
				t.Errorf("got %q:\n%s", got.Title, got.Message)
			}
		})
	}
}

func TestALongContextWithAWindowAndShortRowsAreDiagnosed(t *testing.T) {
	for shape, title := range map[string]string{
		"seq_lens: [2000000], window: 64, layers: 36, head_size: 8": "rows hold the wrong heads",
		"seq_lens: [500], layers: 4, head_size: 1, dtype: uint8":    "rows are corrupt",
	} {
		file := optest.File(t, `steps:
  - kv.cache:
      <<: &model {heads: 2, layout: [layer, block, token, head, plane], `+shape+`}
      fill: {model: 1}
    as: source
  - {kv.cache: {<<: *model, shard: {tp: 2, rank: 1}}, as: target}
  - {kv.route: {from: source, to: target}, as: route}
  - kv.copy: {route: route}
  - compare: {actual: target, expected: {model: 1}}
`)
		o := optest.Catch(t, "reads from a block's first head", optest.Want{Code: ops.Mismatch, Line: 9}, file)
		if got := o.Failed()[0].Failure; got.Title != "mismatch: "+title {
			t.Errorf("%s: got %q:\n%s", shape, got.Title, got.Message)
		}
	}
}
