package main

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"scenariorunner/engine/cli"
	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
	"scenariorunner/ops/builtin"
	"scenariorunner/scenarios"
)

const runnerVariable = "BENCHTABLE_TEST_RUNNER"

// TestMain lets the test binary be the runner and its workers.
func TestMain(m *testing.M) {
	if os.Getenv(runnerVariable) != "" {
		os.Exit(cli.Main(cli.Program{Ops: builtin.Ops()}))
	}
	os.Exit(m.Run())
}

const anyLayout = "{name: any, layout: [layer, block, token, head, plane], separate: [], block: 16}"

// shrinkings make the suite's scenarios small enough for the emulated device, and keep their ids.
var shrinkings = map[string]string{
	`requires: .*`:                       "",
	`batch: \d+, length: \d+, keep: \d+`: "batch: 1, length: 64, keep: 8",
	`batch: 32, seq_len: 131072`:         "batch: 1, seq_len: 64",
	`keep: 16384}\n    as: kept`:         "keep: 8}\n    as: kept",
	`\[(4096|8192|32768)\], layers: \d+`: "[64], layers: 2",
	`seq_len: 65536`:                     "seq_len: 4",
	`to: \*layouts`:                      "to: [" + anyLayout + "]",
	`times: 41`:                          "times: 2",
	`expect: {bytes: 16GiB}`:             "",
	`to: (8192|256MiB)`:                  "to: 2",
	`&types \[.*`:                        "&types [bool]",
	`size: \$\(size\)(, memory: device)?}(\n +as: (bandwidth|latency))`: "size: 4096, iterations: 10$1}$2",
}

// emulatedBench takes the emulated device for its GPU.
func emulatedBench(t *testing.T) *bench {
	t.Setenv(runnerVariable, "1")
	suite := fstest.MapFS{}
	paths, _ := fs.Glob(scenarios.Suite, "[bnw]*/*.yaml")
	for _, path := range paths {
		text, err := fs.ReadFile(scenarios.Suite, path)
		if err != nil {
			t.Fatal(err)
		}
		for pattern, replacement := range shrinkings {
			text = regexp.MustCompile(pattern).ReplaceAll(text, []byte(replacement))
		}
		suite[path] = &fstest.MapFile{Data: text}
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return &bench{
		ctx:    t.Context(),
		runner: self,
		suite:  suite,
		device: ops.Emulated,
		folder: t.TempDir(),
		host:   ops.Host{Record: ops.Record{ops.DeviceKey: ops.Emulated}},
	}
}

func TestRowsMeasureAndHideWhatIsEmulated(t *testing.T) {
	setuptest.UseNIXL()
	b := emulatedBench(t)
	rows := slices.Concat(
		b.kernelRows(),
		b.handoverRows(),
		b.layoutRows(),
		b.gpuSuiteRows(),
		b.memoryRows(mebibyte),
		b.assertRows(),
		[]row{b.workerRow(), b.callRow()},
		b.scaleRows(1000),
		[]row{b.trendRow(3, "tenth.yaml")},
	)
	for _, r := range rows {
		got, err := r.measure()
		if r.id == nixlRow && isLack(err) {
			t.Run(r.id, func(t *testing.T) { setuptest.Lacks(t, err) })
			continue
		}
		if err != nil || len(got.figures) != len(r.units) || !(slices.Min(got.figures) > 0) {
			t.Errorf("%s: %+v, %v", r.id, got, err)
		}
		if got.emulated == needsOnlyTheHost(r) {
			t.Errorf("%s: emulated is %v", r.id, got.emulated)
		}
	}
}

func TestPythonRowsMeasure(t *testing.T) {
	t.Setenv("RUNNER_PYTHON", setuptest.Python(t, "python-torch"))
	b := emulatedBench(t)
	if got, err := b.pythonCallRow("small", "8").measure(); err != nil || !(got.figures[0] > 0) {
		t.Errorf("a call: %+v, %v", got, err)
	}
	// One process may happen to serve all the cases.
	if got, err := b.importsRow().measure(); err != nil || got.figures[0] > 1 {
		t.Errorf("the imports: %+v, %v", got, err)
	}
}

func needsOnlyTheHost(r row) bool {
	return strings.HasPrefix(r.id, "engine/") || strings.HasSuffix(r.id, "/host")
}

func TestEveryKernelCaseHasARow(t *testing.T) {
	b := emulatedBench(t)
	files, err := b.unpack("bench/kv.yaml", "bench/kv-variants.yaml", "bench/kv-layers.yaml")
	if err != nil {
		t.Fatal(err)
	}
	list := b.command(b.runner, append([]string{"list"}, files...)...)
	if _, err := list.wallTime(); err != nil {
		t.Fatal(err)
	}
	// The rows against a copy repeat the large shapes and the case with 32 layers.
	want := len(b.kernelRows()) - len(largeShapes) - 1
	if cases := strings.Count(list.output.String(), "\n"); cases != want {
		t.Errorf("the suite has %d cases, and the table has %d", cases, want)
	}
}

func TestRowsSayWhatTheMachineLacks(t *testing.T) {
	b := emulatedBench(t)
	b.device = realGPU
	b.host.Record["ucx"] = "1.22.0"
	b.perftest = "./none"
	saysWhy := regexp.MustCompile(`^not measured: .*no (GPU|ucx_perftest)`)
	for _, r := range b.rows() {
		if needsOnlyTheHost(r) {
			continue
		}
		if text, ok := r.cell(); !ok || !saysWhy.MatchString(text) {
			t.Errorf("%s: %s", r.id, text)
		}
	}
}

func TestTransfersFindTheirCases(t *testing.T) {
	b := emulatedBench(t)
	setuptest.UseUCX()
	for _, test := range transfers() {
		got, emulated, err := b.benchTransfer(test)
		if isLack(err) {
			setuptest.Lacks(t, err)
		}
		if err != nil || !(got.micros > 0 && got.rate > 0) || emulated != test.onDevice() {
			t.Errorf("%s: %+v, emulated %v, %v", test.id, got, emulated, err)
		}
	}
}

func TestAssertSuites(t *testing.T) {
	b := emulatedBench(t)
	for distinct, kinds := range map[bool]int{false: 1, true: 10_000} {
		suite := assertSuite(distinct)
		steps := regexp.MustCompile(`assert: .*`).FindAllString(suite, -1)
		if len(steps) != 10_000 || len(slices.Compact(steps)) != kinds {
			t.Errorf("distinct %v: the suite does not hold 10000 steps of %d kinds", distinct, kinds)
		}
		if err := b.write("asserts.yaml", suite); err != nil {
			t.Fatal(err)
		}
		results, err := b.run("asserts.yaml", "--device", ops.Emulated).record()
		if err != nil {
			t.Fatal(err)
		}
		if _, err := results.passed("case-99"); err != nil || len(results.Cases) != 100 {
			t.Errorf("distinct %v: %d cases, %v", distinct, len(results.Cases), err)
		}
	}
}

func TestAFailedRunGivesNoFigure(t *testing.T) {
	b := emulatedBench(t)
	failing := func(int) string { return "steps: [assert: 1 > 2]" }
	if _, err := b.scale(failing, 10); err == nil || isLack(err) {
		t.Errorf("got %v", err)
	}
}

func TestPeakMemoryCountsEveryProcess(t *testing.T) {
	b := emulatedBench(t)
	const scenario = `
procs: {peer: {}}
steps:
  - mem.alloc: {size: 128MiB}
  - mem.alloc: {size: 128MiB}
    proc: peer
  - sleep: 1s
`
	if err := b.write("two.yaml", scenario); err != nil {
		t.Fatal(err)
	}
	if peak, err := b.run("two.yaml").peakMemory(); err != nil || peak < 256*mebibyte || peak > gibibyte {
		t.Errorf("two workers of 128 MiB gave %s, %v", mebibytes.show(peak), err)
	}
}
