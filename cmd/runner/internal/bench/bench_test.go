package main

import (
	"errors"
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

// shrinkings make the suite's scenarios small enough for the emulated device, and keep their ids.
var shrinkings = map[string]string{
	`requires: .*`:                       "",
	`batch: \d+, length: \d+, keep: \d+`: "batch: 1, length: 64, keep: 8",
	`batch: 32, seq_len: 131072`:         "batch: 1, seq_len: 64",
	`keep: 16384}\n    as: kept`:         "keep: 8}\n    as: kept",
	`\[(8192|32768)\], layers: \d+`:      "[64], layers: 2",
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
	return &bench{ctx: t.Context(), runner: self, suite: suite, device: ops.Emulated, folder: t.TempDir(), host: ops.Host{Record: ops.Record{ops.DeviceKey: ops.Emulated}}}
}

func TestRowsMeasureAndHideWhatIsEmulated(t *testing.T) {
	setuptest.UseNIXL()
	b := emulatedBench(t)
	for _, r := range slices.Concat(b.kernelRows(), b.handoverRows(), b.gpuSuiteRows(), b.memoryRows(mebibyte), []row{b.workerRow(), b.callRow()}, b.scaleRows(1000),
		[]row{b.trendRow(3, "tenth.yaml")}) {
		got, err := r.measure()
		if r.id == nixlRow && errors.As(err, new(lack)) {
			t.Run(r.id, func(t *testing.T) { setuptest.Lacks(t, err) })
			continue
		}
		if err != nil || len(got.figures) != len(r.goals) || !(slices.Min(got.figures) > 0) {
			t.Errorf("%s: %+v, %v", r.id, got, err)
		}
		if onHost := strings.HasPrefix(r.id, "engine/") || strings.HasSuffix(r.id, "/host"); got.emulated == onHost {
			t.Errorf("%s: emulated is %v", r.id, got.emulated)
		}
	}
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
	if cases, want := strings.Count(list.output.String(), "\n"), len(b.kernelRows())-len(largeShapes)-1; cases != want {
		t.Errorf("the suite has %d cases, and the table has %d", cases, want)
	}
}

func TestRowsSayWhatTheMachineLacks(t *testing.T) {
	b := emulatedBench(t)
	b.device, b.host.Record["ucx"], b.perftest, b.venom = realGPU, "1.22.0", "./none", "./none"
	onHost := regexp.MustCompile(`/host$|^engine/(call|trend|worker|repeat|matrix)`)
	for _, r := range b.rows() {
		if onHost.MatchString(r.id) {
			continue
		}
		if why, verdict := r.judge(); verdict != notMeasured || !regexp.MustCompile(`no (GPU|venom|ucx_perftest)`).MatchString(why) {
			t.Errorf("%s: %s: %s", r.id, verdict, why)
		}
	}
}

func TestTransfersFindTheirCases(t *testing.T) {
	b := emulatedBench(t)
	setuptest.UseUCX()
	for _, test := range transfers {
		got, emulated, err := b.benchTransfer(test)
		if errors.As(err, new(lack)) {
			setuptest.Lacks(t, err)
		}
		if err != nil || !(got.micros > 0 && got.rate > 0) || emulated != test.onDevice() {
			t.Errorf("%s: %+v, emulated %v, %v", test.id, got, emulated, err)
		}
	}
}

func TestAssertSuites(t *testing.T) {
	b := emulatedBench(t)
	bounds := func(suite string) []string {
		return regexp.MustCompile(`\d{4,}\]?\n`).FindAllString(strings.ReplaceAll(suite, "]", ""), -1)
	}
	for distinct, want := range map[bool]int{false: 1, true: 10_000} {
		ours, venoms := assertSuites(distinct)
		if !slices.Equal(bounds(ours), bounds(venoms)) || len(bounds(ours)) != 10_000 || len(slices.Compact(bounds(ours))) != want {
			t.Errorf("distinct %v: the suites differ, or do not hold 10000 steps of %d kinds", distinct, want)
		}
		if err := b.write("asserts.yaml", ours); err != nil {
			t.Fatal(err)
		}
		r, err := b.run("asserts.yaml", "--device", ops.Emulated).record()
		if _, lastErr := r.passed("case-99"); err != nil || lastErr != nil || len(r.Cases) != 100 {
			t.Errorf("distinct %v: %d cases, %v, %v", distinct, len(r.Cases), err, lastErr)
		}
	}
}

func TestAFailedRunGivesNoFigure(t *testing.T) {
	b := emulatedBench(t)
	if _, err := b.scale(func(int) string { return "steps: [assert: 1 > 2]" }, 10); err == nil || errors.As(err, new(lack)) {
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
