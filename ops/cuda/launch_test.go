package cuda

import (
	"fmt"
	"strings"
	"testing"

	"scenariorunner/native/kernelfile"
	"scenariorunner/native/nvrtc"
	"scenariorunner/ops/optest"
)

const hopperPTX = `.version 8.0
.target sm_90
.address_size 64
.visible .entry by_value(.param .align 64 .b8 map[128]) { ret; }
.visible .entry by_pointer(.param .u64 map) { ret; }
.visible .entry in_struct(.param .align 128 .b8 params[256]) { ret; }
.visible .entry plain() { ret; }
.visible .entry pairs() .explicitcluster .reqnctapercluster 2 { ret; }
.visible .entry clustered() .explicitcluster { ret; }
`

// launchingOnHopper gives a scenario whose line 6 launches a kernel of hopperPTX.
func launchingOnHopper(t *testing.T, op, arguments string) string {
	return folder(t, "a.yaml", fmt.Sprintf(`steps:
  - {cuda.load: {file: k.ptx}, as: m}
  - {mem.alloc: {shape: [32, 64], dtype: fp32, memory: device}, as: x}
  - {mem.alloc: {shape: [32, 6], dtype: int32, memory: device}, as: narrow}
  - {mem.view: {buffer: x, offset: 4}, as: skewed}
  - %s: {module: m, block: 1, %s}
`, op, arguments), "k.ptx", hopperPTX)
}

func byValue(keys string) string {
	return "entry: by_value, grid: 1, args: [{tensor_map: {" + keys + "}}]"
}

func TestTheCheckNamesAWrongClusterOrTensorMap(t *testing.T) {
	for arguments, says := range map[string]string{
		"entry: plain, args: [], grid: [4, 3], cluster: [2, 2]": "grid [4 3 1] is not a multiple of cluster [2 2 1]",
		"entry: plain, args: [], grid: 32, cluster: 32":         "no GPU has more than 16",
		"entry: plain, args: [], grid: 1, cluster: []":          "one to three dimensions",
		"entry: pairs, args: [], grid: 3":                       "clusters of [2 1 1], and grid [3 1 1] is not",
		"entry: pairs, args: [], grid: 4, cluster: 4":           "clusters of [2 1 1], and cluster is [4 1 1]",
		"entry: clustered, args: [], grid: 4":                   "so it needs cluster",

		byValue("in: x, box_dim: [512, 1]"):                        "256",
		byValue("in: x, box_dim: [256, 256]"):                      "the box is 262144 bytes",
		byValue("in: x, box_dim: [3, 8]"):                          "is 12 bytes, and must be a multiple of 16",
		byValue("in: x, box_dim: [64, 8], swizzle: 128B"):          "is 256 bytes, more than the swizzle's 128",
		byValue("in: x, box_dim: [4, 4], swizzle: 16B"):            "swizzle must be",
		byValue("in: x, box_dim: [4]"):                             "box_dim has 1 dimensions, and the tensor has 2",
		byValue("in: x, box_dim: []"):                              "1 to 5 dimensions",
		byValue("in: narrow, box_dim: [4, 4]"):                     "stride of dimension 1 is 24 bytes",
		byValue("in: x, box_dim: [4, 4], global_strides: [4, 16]"): "has 2 items and needs 1",
		byValue("in: x, box_dim: [4, 4], element_strides: [1]"):    "needs 2 items",
		byValue("in: x, box_dim: [4, 4], global_dim: [64, 33]"):    "reaches past its buffer of 8192 bytes",
		byValue("in: x, box_dim: [4, 4], global_strides: [272]"):   "spans 8688",
		byValue("in: skewed, box_dim: [4]"):                        "starts 4 past one",
		byValue("in: x, box_dim: [8, 4], dtype: fp16"):             "so global_dim is needed",
		byValue("in: narrow, box_dim: [4, 4], oob_fill: nan"):      "needs a floating-point dtype",
		byValue("in: x, out: x, box_dim: [4, 4]"):                  "out",

		byValue("in: x, box_dim: [4, 1, 1, 1], global_dim: [4294967296, 4294967296, 4294967296, 2]"): "reaches past",

		"entry: in_struct, grid: 1, args: [{struct: [x, {tensor_map: {in: x, box_dim: [4, 4]}}]}]": "CUDA 13 aligns",

		"entry: by_pointer, grid: 1, args: [{tensor_map: {in: x, box_dim: [4, 4]}}]": "put it within pointer_to",
		"entry: by_pointer, grid: 1, args: [{pointer_to: [{tensor_map: {in: x, box_dim: [3, 4]}}]}]": "" +
			"args[0].pointer_to[0].tensor_map: box_dim[0]",
	} {
		file := launchingOnHopper(t, "cuda.launch", arguments)
		check := optest.Command(t, "runner", "check", "--trust", file)
		status := check.End()
		said, _, _ := strings.Cut(check.Console.String(), "\n")
		if status != 2 || !strings.Contains(said, "a.yaml:6:") || !strings.Contains(said, says) {
			t.Errorf("%s: want %q at line 6 in:\n%s", arguments, says, check.Console.String())
		}
	}
	bench := launchingOnHopper(t, "cuda.bench", byValue("in: x, box_dim: [3, 8]"))
	optest.Command(t, "runner", "check", "--trust", bench).EndWith(2)
}

func TestTheCheckPassesRightClustersAndTensorMaps(t *testing.T) {
	for _, arguments := range []string{
		"entry: pairs, args: [], grid: 4",
		"entry: clustered, args: [], grid: [4, 3], cluster: [2, 3], cooperative: true",
		byValue("buffer: x, box_dim: [32, 256], swizzle: 128B, dtype: tf32"),
		// The last row needs no padding.
		byValue("out: narrow, box_dim: [4, 4], global_dim: [4, 48], global_strides: [16]"),
		byValue("in: x, box_dim: [4, 4], global_dim: [32, 22], global_strides: [384]"),
	} {
		optest.Command(t, "runner", "check", "--trust", launchingOnHopper(t, "cuda.launch", arguments)).EndWith(0)
	}
}

func TestTheCheckNamesATensorMapOfAFreedBuffer(t *testing.T) {
	file := launchingOnHopper(t, "mem.free: {buffer: x}\n  - cuda.launch", byValue("in: x, box_dim: [4, 4]"))
	said := optest.Command(t, "runner", "check", "--trust", file).EndWith(2).Console.String()
	if !strings.Contains(said, "a.yaml:7:") || !strings.Contains(said, "stale") {
		t.Errorf("it says:\n%s", said)
	}
}

func TestABuildTellsWhatItsKernelsNeed(t *testing.T) {
	built := buildForHopper(t, nvrtc.Source{Name: "k.cu", Text: read(t, "testdata/barriers.cu")})
	for kind, image := range map[string][]byte{"PTX": built.PTX, "cubin": built.Image} {
		want := map[string]kernelfile.LaunchNeeds{
			"all_arrive": {GridSync: kind == "PTX"},
			"fixed":      {ExplicitCluster: true, Cluster: [3]int64{2, 3, 1}},
		}
		kernels, err := kernelfile.Read(image)
		if err != nil || len(kernels) != 5 {
			t.Fatal(kernels, err)
		}
		for _, kernel := range kernels {
			if kernel.LaunchNeeds != want[kernel.Symbol] {
				t.Errorf("%s in %s: got %+v, want %+v", kernel.Symbol, kind, kernel.LaunchNeeds, want[kernel.Symbol])
			}
		}
	}
}
