package kv_test

import (
	"slices"
	"strings"
	"testing"

	"scenariorunner/engine"
	"scenariorunner/engine/cli"
	"scenariorunner/ops"
	"scenariorunner/ops/cuda"
	"scenariorunner/ops/kv"
	"scenariorunner/ops/mem"
	"scenariorunner/ops/nixl"
	"scenariorunner/ops/optest"
	"scenariorunner/ops/ucx"
)

func TestMain(m *testing.M) {
	program := cli.Program{
		Ops:      slices.Concat(mem.Ops(), ucx.Ops(), nixl.Ops(), kv.Ops()),
		Backends: []*ops.Backend{cuda.Backend},
	}
	optest.Main(m, program, bugs())
}

func TestSuitePasses(t *testing.T) {
	optest.Pass(t, optest.Suite+"kv", optest.Scenario("field/kv-keys-only"), optest.Scenario("field/kv-unsorted"))
}

func TestBlocksPast4GiBPass(t *testing.T) {
	optest.Pass(t, "--set", "kernel=parallel", optest.Scenario("field/kv-past-4gib"))
}

func TestHandoverPasses(t *testing.T) {
	optest.Pass(t, optest.Scenario("field/kv-handover"))
}

func TestSuiteCatchesBugs(t *testing.T) {
	const compareWithReference = "compare: {actual: cache, expected: want}"
	for _, test := range []struct{ bug, file, at, says string }{
		{"ignores the table", "kv/dtypes.yaml", compareWithReference, "differ"},
		{"ignores the secondary bit", "kv/table.yaml", compareWithReference, "differ"},
		{"corrupts the tail", "kv/compact.yaml", compareWithReference, "sequence 0, plane k, head 0, token 5, dim 0"},
		{"writes NaN", "bench/kv-small.yaml", "kv.bench: {cache: cache, selection: kept, kernel: parallel}",
			"run 1 left"},
		{"copies a neighbouring row", "kv/compact.yaml", compareWithReference, "sequence 0, plane k, head 0, token 0"},
		{"copies a neighbouring row", "kv/rows.yaml", "compare: {actual: slot, expected: source}", "differ"},
		{"writes NaN", "kv/nan.yaml", "compare: {actual: cache, expected: want, atol: 1000}", "NaN"},
		{"uses one head's list for all", "kv/compact.yaml", compareWithReference, "head 1, token 0"},
		{"has 32-bit offsets", "field/kv-past-4gib.yaml", compareWithReference, "differ"},
		{"takes every list for sorted", "field/kv-unsorted.yaml", compareWithReference, "differ"},
		{"writes past the pool", "kv/compact.yaml", "kv.cache",
			"the primary pool of 2097152 bytes was written past the end"},
	} {
		t.Run(test.bug+" in "+test.file, func(t *testing.T) {
			want := optest.Want{Code: ops.Mismatch, At: test.at, Says: test.says}
			optest.Catch(t, test.bug, want, "--fail-fast", "-j1", optest.Suite+test.file)
		})
	}
}

func TestScenariosAcrossRanksCatchBugs(t *testing.T) {
	for _, test := range []struct {
		bug, scenario, axes, at, says string
	}{
		{"uses one layer's lists for all", "kv/layers", "kernel=parallel", "expected: want", "layer "},
		{"ignores the secondary bit", "kv/layers", "kernel=serial", "expected: want", "layer "},
		{
			"reads from a block's first head", "kv/relayout", "from=tp2,to=tp4",
			"compare:", "head 1 holds the rows of head 0",
		},
		{"reads from a block's first head", "kv/relayout", "from=whole,to=tp8", "compare:", "the rows of head 0"},
		{"reads the primary pool alone", "kv/relayout", "from=whole,to=pp2", "compare:", "rows are wrong"},
		{"leaves out the last layer", "kv/relayout", "from=whole,to=tp8", "compare:", "layer 4 was not written"},
		{"writes a row too many", "kv/relayout", "from=whole,to=tp4", "compare:",
			"token 77 of sequence 1 lies past the sequence's end, and was written, in layer 4, in V"},
		{"reads from a block's first head", "kv/handover-packed", "split=1-to-2x2", "compare:", "heads 2-3 hold"},
		{"leaves out the last layer", "kv/handover-packed", "split=2-to-1", "compare:", "layer 4 was not written"},
	} {
		id := test.scenario + "[" + test.axes + "]"
		t.Run(test.bug+" in "+id, func(t *testing.T) {
			want := optest.Want{Code: ops.Mismatch, At: test.at, Says: test.says}
			optest.Catch(t, test.bug, want, "--case", id, optest.Scenario(test.scenario))
		})
	}
}

func TestScenariosOfServingStacksCatchBugs(t *testing.T) {
	for _, test := range []struct{ bug, scenario, axes, at, says string }{
		{"swaps K and V", "kv/layouts", "from=sglang,to=vllm", "compare:", "K holds the rows of V"},
		{"reads a token-major pool as head-major", "kv/layouts", "from=lmcache,to=tensorrt-llm", "compare:",
			"a token-major pool was read as head-major"},
		{"writes a row too many", "kv/layouts", "from=vllm,to=vllm-hnd", "tail: unchanged", "past the sequence's end"},
		{"moves 576 bytes of a row", "kv/mla", "format=fp8_ds_mla", "compare:", "bytes 576-655 of the row's 656"},
		{"ignores the source's table", "kv/scale-pool", "", "{actual: target_scales,", "hold the rows of tokens"},
		{"forgets the padding after a block", "kv/page-scales", "", `{actual: "sides[1].scales"`, "not written"},
		{"reads each block's successor", "kv/window", "decode_block=48", "expected: {model: 1}",
			"tokens 372-483 of sequence 0 hold the rows of tokens 388-499 of sequence 0"},
		{"forgets the padding after a block", "kv/hybrid", "", `{actual: "sides[1].mamba"`, "4 of 4 rows are wrong"},
		{"reads a prefix hit from the first block", "kv/prefix-hit", "", "compare:",
			"tokens 48-99 hold the rows of tokens 0-51, in every layer and head"},
		{"never writes to pinned memory", "kv/lmcache", "", "{actual: chunks", "all are unwritten"},
		{"never writes to pinned memory", "kv/offload", "staging=device", "{actual: cold", "all are unwritten"},
		{"writes a row too many", "kv/offload", "staging=pinned", "{actual: cold", "past the sequence's end"},
	} {
		id := test.scenario
		if test.axes != "" {
			id += "[" + test.axes + "]"
		}
		t.Run(test.bug+" in "+id, func(t *testing.T) {
			want := optest.Want{Code: ops.Mismatch, At: test.at, Says: test.says}
			optest.Catch(t, test.bug, want, "--case", id, optest.Scenario(test.scenario))
		})
	}
}

func TestAGPUTooOldForThePipelinedKernelSkips(t *testing.T) {
	o := optest.Run(t, "is too old to pipeline", optest.Scenario("kv/compact"))
	var statuses []string
	for _, c := range o.Cases {
		statuses = append(statuses, string(c.Status))
	}
	if !slices.Equal(statuses, []string{"pass", "skip", "pass"}) {
		t.Errorf("got %v:\n%s", statuses, o.Console)
	}
}

func TestATargetThatStartsAsTheModelIsAMistake(t *testing.T) {
	for fill, failures := range map[string]int{"{model: 1}": 1, "{model: 2}": 0, "random": 0} {
		o := optest.Run(t, "", optest.File(t, `steps:
  - {kv.cache: &shape {seq_lens: [9], heads: 1, head_size: 8, fill: {model: 1}}, as: source}
  - {kv.cache: {<<: *shape, fill: `+fill+`}, as: target}
  - {kv.route: {from: source, to: target}, as: route}
  - {mem.alloc: {size: $(route.bytes), memory: device}, as: packed}
  - kv.pack: {route: route, to: packed}
  - kv.unpack: {route: route, from: packed}
  - compare: {actual: source, expected: {model: 1}}
  - compare: {actual: target, expected: {model: 1}}
`))
		if len(o.Failed()) != failures || o.Exit != failures {
			t.Fatalf("%s: got\n%s", fill, o.Console)
		}
		for _, c := range o.Failed() {
			f := c.Failure
			if f.Line != 9 || !f.Mistake || !strings.Contains(f.Message, "whether or not any row arrives") {
				t.Errorf("%s: got %+v", fill, f)
			}
		}
	}
}

func TestABufferHasNoModel(t *testing.T) {
	file := optest.File(t, "steps:\n  - {mem.alloc: {size: 8}, as: b}\n  - compare: {actual: b, expected: {model: 1}}")
	optest.Refuse(t, file, ":3:", "not a buffer")
}

func TestBenchReportsEveryKernel(t *testing.T) {
	got := optest.Pass(t, optest.Scenario("bench/kv-small")).Cases[0]
	for _, kernel := range []string{"parallel", "pipelined", "serial"} {
		for _, figure := range []string{"p50_us", "gb_per_s", "copy_ratio"} {
			if got.Metrics[kernel][figure] <= 0 || !got.Emulated {
				t.Errorf("no emulated %s.%s in %+v", kernel, figure, got)
			}
		}
	}
}

func TestScenariosForAGPUAreValidAndSkip(t *testing.T) {
	o := optest.Run(t, "", "--trust", "testdata/broken.yaml", "../../docs/examples/kernel/columns.yaml",
		optest.Scenario("bench/kv"), optest.Scenario("bench/kv-variants"), optest.Scenario("bench/kv-16gib"),
		optest.Scenario("bench/kv-layers"), optest.Scenario("bench/kv-pack"))
	if len(o.Cases) == 0 || slices.ContainsFunc(o.Cases, func(c engine.Case) bool { return c.Status != "skip" }) {
		t.Errorf("exit status %d:\n%s", o.Exit, o.Console)
	}
}

func TestOnlyATableTakesUnsignedInt32(t *testing.T) {
	const start = `steps:
  - {kv.cache: {seq_lens: [1], heads: 1, head_size: 1, dtype: int32, tokens_per_block: 1, planes: 1}, as: c}
  - mem.fill: `
	entryInPool := optest.File(t, start+"{buffer: c.pool, fill: {values: [0x80000000]}}")
	optest.Refuse(t, entryInPool, ":3:", "not a value of int32")
	for _, args := range []string{
		"{buffer: c.table, fill: {values: [0x100000000]}}",
		"{buffer: c.table, fill: {values: [-2147483649]}}",
	} {
		failed := optest.Run(t, "", optest.File(t, start+args)).Failed()
		if len(failed) != 1 {
			t.Fatalf("%s: got %+v", args, failed)
		}
		if f := failed[0].Failure; f.Line != 3 || !strings.Contains(f.Message, "not a value of int32") {
			t.Errorf("%s: got %+v", args, f)
		}
	}
}

func TestKernelFromAFileNeedsTrust(t *testing.T) {
	optest.Refuse(t, "testdata/broken.yaml", "--trust")
}

func TestAReferenceIsComparedFromEitherSide(t *testing.T) {
	const start = `steps:
  - {kv.cache: {seq_lens: [9], heads: 1, head_size: 8}, as: cache}
  - {kv.select: {cache: cache, indices: [[[8]]]}, as: kept}
  - {kv.reference: {cache: cache, selection: kept}, as: want}
`
	optest.Pass(t, optest.File(t, start+`  - {compare: {actual: want, expected: cache}, error: mismatch}
  - kv.compact: {cache: cache, selection: kept}
  - compare: {actual: want, expected: cache}
`))
	for step, says := range map[string]string{
		"{actual: want, expected: cache.pool}": "a buffer is compared with a buffer or a fill",
		"{actual: cache, expected: zero}":      "a buffer is compared with a buffer or a fill",
		"{actual: kept, expected: cache}":      `"kept" is a selection`,
		"{actual: cache, expected: kept}":      `"kept" is a selection`,
	} {
		optest.Refuse(t, optest.File(t, start+"  - compare: "+step), "test.yaml:5:", says)
	}
}

func TestASeedCannotHideAWrongPool(t *testing.T) {
	file := optest.File(t, `steps:
  - {kv.cache: &shape {seq_lens: [256], heads: 1, head_size: 8, secondary: 0.25, fill: {seed: 7}}, as: source}
  - compare: {actual: source.pool, expected: {seed: 7}}
  - {kv.cache: *shape, as: twin}
  - compare: {actual: twin.secondary_pool, expected: source.secondary_pool}
  - {kv.cache: {<<: *shape, fill: {seed: 9}}, as: target}
  - {kv.route: {from: source, to: target}, as: route}
  - {mem.alloc: {size: $(route.bytes), memory: device}, as: packed}
  - kv.pack: {route: route, to: packed}
  - kv.unpack: {route: route, from: packed}
  - compare: {actual: target, expected: source}
`)
	optest.Pass(t, file)
	want := optest.Want{Code: ops.Mismatch, At: "compare: {actual: target"}
	optest.Catch(t, "reads the primary pool alone", want, file)
}
