//go:build cuda

package cuda

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/native/nvrtc"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// needHopper skips a test on a GPU that has no clusters and no TMA.
func needHopper(t *testing.T) {
	t.Helper()
	o := optest.Run(t, "", onGPU(launchingOnHopper(t, "cuda.launch", "entry: pairs, args: [], grid: 2"))...)
	if failed := o.Failed(); len(failed) > 0 && failed[0].Failure.Code == ops.Unsupported {
		t.Skip(failed[0].Failure.Message)
	}
}

func TestClustersAndTensorMaps(t *testing.T) {
	t.Parallel()
	needHopper(t)
	optest.Pass(t, onGPU("-j", "1", "testdata/hopper.yaml")...)
}

func TestTheExamplesForHopperCatchTheirBugs(t *testing.T) {
	t.Parallel()
	needHopper(t)
	for _, scenario := range []string{clusterExample, tmaExample} {
		t.Run(filepath.Base(scenario), func(t *testing.T) {
			t.Parallel()
			optest.Pass(t, onGPU(scenario)...)
			want := optest.Want{Code: ops.Mismatch, At: "compare"}
			t.Log(optest.Catch(t, "", want, onGPU("--fail-fast", "-j", "1", "--set", "bug=1", scenario)...).Console)
		})
	}
}

func TestATritonKernelFaultsWithoutItsScratchMemory(t *testing.T) {
	t.Parallel()
	needHopper(t)
	optest.Pass(t, onGPU(scratchExample)...)
	text := strings.Replace(read(t, scratchExample), "{out: scratch}", "{pointer: 0}", 1)
	file := folder(t, "a.yaml", text, "double.ptx", read(t, examples+"triton/double.ptx"))
	t.Log(optest.Catch(t, "", optest.Want{Code: ops.DeviceFault, At: "cuda.launch"}, onGPU(file)...).Console)
}

func TestATensorMapsBufferIsWatched(t *testing.T) {
	t.Parallel()
	needHopper(t)
	text := strings.ReplaceAll(read(t, tmaExample), "{out: got,", "{in: got,")
	file := folder(t, "a.yaml", text, "gather.cu", read(t, examples+"tma/gather.cu"))
	want := optest.Want{Code: ops.Mismatch, At: "cuda.launch", Says: "args[0] is an in"}
	optest.Catch(t, "", want, onGPU(file)...)
}

func TestTheDriverTakesEveryTensorMapThatTheCheckTakes(t *testing.T) {
	t.Parallel()
	needHopper(t)
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	list := func(length int, words ...string) string {
		var items []string
		for range length {
			items = append(items, pick(words...))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	const start = `steps:
  - {cuda.load: {file: k.ptx}, as: m}
  - {mem.alloc: {size: 1MiB, memory: device}, as: x}
`
	text := start
	var accepted int
	for range 250 {
		rank := 1 + random.IntN(5)
		keys := fmt.Sprintf("in: x, global_dim: %s, global_strides: %s, box_dim: %s, element_strides: %s, "+
			"dtype: %s, swizzle: %s, l2_promotion: %s, oob_fill: %s",
			list(rank, "1", "7", "64"), list(rank-1, "0", "16", "48", "4096"), list(rank, "1", "4", "16", "16", "200"),
			list(rank, "1", "1", "3", "8"), pick("uint8", "int64", "fp16", "bf16", "fp64", "tf32", "tf32_ftz"),
			pick("0", "0", "32B", "64B", "128B"), pick("0", "64B", "256B"), pick("zero", "zero", "nan"))
		step := "  - cuda.launch: {module: m, block: 1, " + byValue(keys) + "}\n"
		file := folder(t, "a.yaml", start+step, "k.ptx", hopperPTX)
		if optest.Command(t, "runner", "check", "--trust", file).End() == 0 {
			text += step
			accepted++
		}
	}
	if accepted < 30 {
		t.Errorf("the check takes only %d", accepted)
	}
	optest.Pass(t, onGPU(folder(t, "a.yaml", text, "k.ptx", hopperPTX))...)
}

func TestACooperativeLaunchSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	needHopper(t)
	tooMany := optest.Want{Code: ops.Invalid, At: "cuda.launch", Says: "all must run at once, and at most"}
	t.Log(optest.Catch(t, "", tooMany, onGPU("--set", "blocks=100000", cooperativeExample)...).Console)

	// A cubin does not tell that its kernel calls grid.sync().
	cubin := buildForHopper(t, nvrtc.Source{Name: "k.cu", Text: read(t, "testdata/barriers.cu")}).Image
	text := launchOf("k.cubin", "all_arrive", "b, b")
	trap := optest.Want{Code: ops.DeviceFault, Line: 4, Says: "it needs cooperative: true"}
	t.Log(optest.Catch(t, "", trap, onGPU(folder(t, "a.yaml", text, "k.cubin", string(cubin)))...).Console)
	text = strings.Replace(text, "grid: 1", "grid: 2, cooperative: true", 1)
	optest.Pass(t, onGPU(folder(t, "a.yaml", text, "k.cubin", string(cubin)))...)
}

func TestACompactionKernelIsLaunchedAsItsStepSays(t *testing.T) {
	t.Parallel()
	needHopper(t)
	const source = `#include <cooperative_groups.h>
extern "C" __global__ void k(long, long, long, long, long, long, long, long, long, long, long) {
  cooperative_groups::this_grid().sync();
  if (cooperative_groups::this_cluster().num_blocks() != 2) __trap();
}`
	ptx := buildForHopper(t, nvrtc.Source{Name: "k.cu", Text: source}).PTX
	optest.Pass(t, onGPU(folder(t, "a.yaml", `steps:
  - {kv.cache: {batch: 1, seq_len: 64, heads: 1, head_size: 64}, as: cache}
  - {kv.select: {cache: cache, keep: 8}, as: kept}
  - kv.compact: {cache: cache, selection: kept, kernel: {file: k.ptx, entry: k, grid: 4, block: 1, cluster: 2}}
`, "k.ptx", strings.TrimRight(string(ptx), "\x00")))...)
}
