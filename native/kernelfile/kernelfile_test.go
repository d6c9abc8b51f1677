package kernelfile_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"scenariorunner/native/kernelfile"
	"scenariorunner/native/nvrtc"
	"scenariorunner/native/setup/setuptest"
)

const source = `
struct Odd { char c[3]; };
struct alignas(64) Wide { int i; };
struct Huge { char c[20000]; };
__device__ __noinline__ int helper(int i) { return i * i; }
extern "C" __global__ void none() {}
extern "C" __global__ void __launch_bounds__(64)
mixed(int *p, char c, short s, float f, double d, Odd o, Wide w) { *p = helper(c); }
extern "C" __global__ void huge(int i, Huge h) {}
__global__ void mangled(bool b) {}
`

var want = map[string][]int64{"none": nil, "mixed": {8, 1, 2, 4, 8, 3, 64}, "huge": {4, 20000}, "_Z7mangledb": {1}}

func TestSizesAreTheCompilers(t *testing.T) {
	compiler, err := nvrtc.Open(setuptest.NVRTC())
	if err != nil {
		setuptest.Lacks(t, err)
	}
	for _, architecture := range []string{"compute_75", "sm_75", "sm_90a", "sm_100", "sm_90 -G"} {
		options := strings.Fields("-arch=" + architecture)
		build, err := compiler.Compile(nvrtc.Source{Name: "k.cu", Text: source, Options: options}, 0)
		if err != nil || build.Image == nil {
			t.Fatal(architecture, err, build.Log)
		}
		kernels, err := kernelfile.Read(build.Image)
		got := map[string][]int64{}
		for _, k := range kernels {
			got[k.Symbol] = k.Parameters
		}
		if err != nil || !maps.EqualFunc(got, want, slices.Equal) {
			t.Errorf("%s: got %v, %v", architecture, got, err)
		}

		// A damaged file may give anything but a panic.
		random := rand.New(rand.NewPCG(1, 2))
		for range 200 {
			damaged := slices.Clone(build.Image)
			for range 20 {
				damaged[random.IntN(len(damaged))] = byte(random.Uint32())
			}
			_, _ = kernelfile.Read(damaged)
		}
		if _, err := kernelfile.Read(build.Image[:len(build.Image)-1]); err == nil && architecture != "compute_75" {
			t.Errorf("%s: a cubin that is cut short was read", architecture)
		}
	}
}

func TestPTXAsPeopleWriteIt(t *testing.T) {
	const text = "// .entry no(.param .u8 x)\r\n.version 8.0\r\n/* .entry nor() */ .entry bare\r\n{ ret; }\r\n" +
		".visible .entry k(.param .u64 .ptr .global .align 16 a, // (first), of two\r\n" +
		".param .align 4 .b32 b[0x10])\r\n{ ret; }"
	got, err := kernelfile.Read([]byte(text))
	if err != nil || len(got) != 2 || got[0].Symbol != "bare" || !slices.Equal(got[1].Parameters, []int64{8, 64}) {
		t.Errorf("got %v, %v", got, err)
	}
}
