package kv_test

import (
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// twoProcesses has a route from a cache in prefill to a cache in decode.
const twoProcesses = `procs: {prefill: {}, decode: {}}
steps:
  - kv.cache:
      <<: &model {seq_lens: [40], layers: 2, heads: 2, head_size: 8, tokens_per_block: 16,
                  layout: [plane, layer, block, token, head], separate: [plane]}
      fill: {model: 1}
    proc: prefill
    as: source
  - {kv.cache: *model, proc: decode, as: target}
  - {kv.route: {from: source, to: target}, as: route}
`

func TestACopyIsStaleOnceEitherProcessHasEnded(t *testing.T) {
	for _, name := range []string{"prefill", "decode"} {
		optest.Pass(t, optest.File(t, twoProcesses+`  - kv.copy: {route: route}
  - proc.kill: {name: `+name+`}
  - {kv.copy: {route: route}, error: stale}
`))
	}
}

func TestACopySeesWhatTheSourceHoldsNow(t *testing.T) {
	optest.Pass(t, optest.File(t, twoProcesses+`  - repeat:
      times: 3
      index: round
      steps:
        - kv.fill: {cache: source, fill: {model: $(round)}}
        - kv.copy: {route: route}
        - compare: {actual: target, expected: {model: $(round)}}
`))
}

func TestCopiesOfParallelItemsAllArrive(t *testing.T) {
	optest.Pass(t, optest.File(t, twoProcesses+`  - each: {layer: [0, 1]}
    parallel: true
    steps:
      - {kv.route: {from: source, to: target, layers: [$(layer)]}, as: part}
      - kv.copy: {route: part}
  - compare: {actual: target, expected: {model: 1}}
`))
}

func TestAFilledTargetShowsALateCopy(t *testing.T) {
	optest.Pass(t, optest.File(t, twoProcesses+`  - kv.fill: {cache: target, fill: {model: 2}}
  - compare: {actual: target, expected: {model: 2}}
  - kv.copy: {route: route}
  - {compare: {actual: target, expected: {model: 2}}, error: mismatch}
`))
}

func TestATargetThatIsFilledLikeItsSourceIsAMistake(t *testing.T) {
	for name, steps := range map[string]string{
		"both are filled again": `  - kv.fill: {cache: source, fill: {model: 2}}
  - kv.fill: {cache: target, fill: {model: 2}}
  - compare: {actual: target, expected: {model: 2}}
`,
		"the rows come by way of another cache": `  - kv.copy: {route: route}
  - {kv.cache: *model, as: third}
  - kv.route: {from: target, to: third}
  - kv.fill: {cache: third, fill: {model: 1}}
  - compare: {actual: third, expected: {model: 1}}
`,
		"an entry that holds no token has changed": `  - kv.cache: {<<: *model, max_tokens: 64, fill: {model: 1}}
    as: third
  - kv.route: {from: source, to: third}
  - mem.fill: {buffer: third.table, fill: {values: [0, 1, 2, -1]}}
  - compare: {actual: third, expected: {model: 1}}
`,
	} {
		failed := optest.Run(t, "", optest.File(t, twoProcesses+steps)).Failed()
		if len(failed) != 1 || !strings.Contains(failed[0].Failure.Message, "whether or not any row arrives") {
			t.Errorf("%s: got %+v", name, failed)
		}
	}
}

// 100 routes from 1,000 pools would need more mappings than Linux allows a process, if each had its own.
func TestRoutesFromOneCacheShareItsMappings(t *testing.T) {
	many := strings.NewReplacer("[40], layers: 2", "[100], layers: 500",
		"separate: [plane]", "separate: [plane, layer]")
	optest.Pass(t, optest.File(t, many.Replace(twoProcesses)+`  - each: {token: $(0..99)}
    steps:
      - {kv.route: {from: source, to: target, tokens: {from: $(token), to: $(token)}}, as: one}
      - kv.copy: {route: one}
  - compare: {actual: target, expected: {model: 1}}
`))
}

func TestCachesOverOneBuffer(t *testing.T) {
	optest.Pass(t, optest.File(t, `steps:
  - {mem.alloc: {size: 4096, memory: device}, as: pool}
  - kv.cache:
      <<: &model {seq_lens: [8], heads: 1, head_size: 8, tokens_per_block: 4, pool_blocks: 6, over: pool,
                  layout: [layer, block, token, head, plane]}
      blocks: [[0, 1]]
      fill: {model: 1}
    as: source
  - {kv.cache: {<<: *model, blocks: [[3, 2]]}, as: apart}
  - {kv.cache: {<<: *model, blocks: [[1, 4]], fill: none}, as: overlapping}
  - {kv.route: {from: source, to: apart}, as: safe}
  - {kv.route: {from: source, to: overlapping}, as: racy}
  - kv.copy: {route: safe}
  - {kv.copy: {route: racy}, error: invalid}
  - compare: {actual: apart, expected: {model: 1}}
  - compare: {actual: source, expected: {model: 1}}
  - {mem.free: {buffer: pool}, error: busy}
`))
}

func TestAToleranceAppliesToAModel(t *testing.T) {
	file := optest.File(t, strings.Replace(twoProcesses, "head_size: 8", "head_size: 8, dtype: uint8", 1)+
		`  - kv.copy: {route: route}
  - {compare: {actual: target, expected: {model: 1}}, error: mismatch}
  - {compare: {actual: target, expected: {model: 1}, atol: 0.5}, error: mismatch}
  - compare: {actual: target, expected: {model: 1}, atol: 1}
`)
	if o := optest.Run(t, "flips a bit", file); o.Exit != 0 {
		t.Error(o.Console)
	}
}

// The bytes of 1024 and 1280 differ by 1.
func TestAToleranceIsNotAppliedToTheBytesOfPaddedPools(t *testing.T) {
	failed := optest.Run(t, "", optest.File(t, `
steps:
  - kv.cache:
      {seq_lens: [4], heads: 1, head_size: 4, layout: [layer, block, plane, head, token], padding: {token: 2}}
    as: cache
  - {kv.row: {cache: cache, seq: 0, head: 0, token: 1, plane: k}, as: row}
  - mem.fill: {buffer: row, fill: {constant: 1024}}
  - {kv.select: {cache: cache, indices: [[[0]]]}, as: kept}
  - {kv.reference: {cache: cache, selection: kept}, as: want}
  - mem.fill: {buffer: row, fill: {constant: 1280}}
  - compare: {actual: cache, expected: want, atol: 1}
`)).Failed()
	if len(failed) != 1 || !strings.Contains(failed[0].Failure.Message, "no tolerance applies") {
		t.Errorf("got %+v", failed)
	}
}

// With a kv.copy in the case, the emulated device can be mapped, as a GPU's memory always can.
func TestAComparisonAcrossProcessesMapsTheOtherSide(t *testing.T) {
	large := strings.Replace(twoProcesses, "[40]", "[8000]", 1) + "  - kv.copy: {route: route}\n"
	for sides, says := range map[string]string{
		"{actual: target, expected: source}": "layer 0, sequence 0, plane k, head 0, token 1, dim 3",

		`{actual: "target.pools[0]", expected: "source.pools[0]"}`: "1 of 256000 fp16 elements differs",
	} {
		file := optest.File(t, large+"  - compare: "+sides)
		optest.Pass(t, file)
		optest.Catch(t, "flips a bit", optest.Want{Code: ops.Mismatch, At: "compare:", Says: says}, file)
	}
}
