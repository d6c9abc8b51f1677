package cuda

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/native/nvrtc"
	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops/optest"
)

// The examples of docs/guides/test-a-kernel.md. Their launches are tested in gpu_test.go.
const (
	examples     = "../../docs/examples/"
	sweepExample = examples + "sweep/smooth.yaml"
	// tritonExample launches the PTX of a Triton kernel, as a user without Triton at hand would.
	tritonExample  = "testdata/triton/softmax.yaml"
	compactExample = examples + "struct/compact.yaml"

	cooperativeExample = examples + "cooperative/normalize.yaml"
	clusterExample     = examples + "cluster/rotate.yaml"
	tmaExample         = examples + "tma/gather.yaml"
	scratchExample     = examples + "triton/double.yaml"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// buildForHopper builds a source for sm_90.
func buildForHopper(t *testing.T, source nvrtc.Source) nvrtc.Build {
	t.Helper()
	var compiler *nvrtc.Compiler
	var err error
	optest.Lasting(func() { compiler, err = nvrtc.Open(setuptest.NVRTC()) })
	if err != nil {
		setuptest.Lacks(t, err)
	}
	b, err := compiler.Compile(source, 90)
	if err != nil || b.Image == nil || b.Log != "" {
		t.Fatal(err, b.Log)
	}
	return b
}

// cubinOf builds an example's kernel for sm_90, with its planted bug.
func cubinOf(t *testing.T, scenario string) string {
	t.Helper()
	text := read(t, strings.Replace(scenario, ".yaml", ".cu", 1))
	options := []string{"-DTHREADS=64", "-DBUG=1", "-I" + filepath.Dir(scenario)}
	return string(buildForHopper(t, nvrtc.Source{Name: "k.cu", Text: text, Options: options}).Image)
}

func TestTheExamplesPassWhatTheirKernelsTake(t *testing.T) {
	for scenario, c := range map[string]struct{ load, right, wrong, says string }{
		sweepExample: {
			"{file: smooth.cu, defines: {THREADS: $(threads), BUG: $(bug)}}",
			"{in: x}, {int64:", "{in: x}, {int32:", "smooth takes 8 bytes as args[2], and this int32 has 4",
		},
		compactExample: {
			"{file: compact.cu, defines: {BUG: $(bug)}}",
			"- in: kept.offsets", "", "compact takes 56 bytes as args[0], and this struct has 48",
		},
		tritonExample: {"{file: $(ptx)}", ", {pointer: 0}, {pointer: 0}", "", "a Triton kernel ends in two pointers"},
	} {
		t.Run(filepath.Base(scenario), func(t *testing.T) {
			optest.Command(t, "runner", "check", "--strict", "--trust", scenario).EndWith(0)
			// Only a file that has been built tells the check its parameters.
			name, image := "k.ptx", read(t, "testdata/triton/softmax-bug.ptx")
			if scenario != tritonExample {
				name, image = "k.cubin", cubinOf(t, scenario)
			}
			check := func(status int, replacements ...string) string {
				replacements = append(replacements, c.load, "{file: "+name+"}")
				text := strings.NewReplacer(replacements...).Replace(read(t, scenario))
				file := folder(t, "a.yaml", text, name, image, "smooth.c", "")
				return optest.Command(t, "runner", "check", "--trust", file).EndWith(status).Console.String()
			}
			check(0)
			if !strings.Contains(check(2, c.right, c.wrong), c.says) {
				t.Errorf("the check does not say %q", c.says)
			}
		})
	}
}

func TestTheExamplesSkipWithoutAGPU(t *testing.T) {
	o := optest.Run(t, "", "--trust", sweepExample, tritonExample, compactExample)
	if len(o.Cases) != 10 || o.Summary.Skip != 10 {
		t.Errorf("they end so:\n%s", o.Console)
	}
}

func TestTheExamplesOfLaunchesPassTheCheckAndBuild(t *testing.T) {
	optest.Command(t, "runner", "check", "--strict", "--trust",
		cooperativeExample, clusterExample, tmaExample, scratchExample,
		"testdata/cooperative.yaml", "testdata/hopper.yaml").EndWith(0)
	for _, name := range []string{examples + "tma/gather.cu", examples + "cluster/rotate.cu", "testdata/tile.cu"} {
		buildForHopper(t, nvrtc.Source{Name: "k.cu", Text: read(t, name), Options: []string{"-DTOKENS=16", "-DROW=64"}})
	}
}

func TestTheSweepsReferenceSmooths(t *testing.T) {
	optest.Pass(t, "--trust", folder(t, "a.yaml", `steps:
  - {c.load: {file: smooth.c}, as: library}
  - {mem.alloc: {shape: [4], dtype: fp32, fill: {values: [3, 6, 12, 24]}}, as: x}
  - {mem.alloc: {shape: [4], dtype: fp32}, as: got}
  - c.call: {library: library, function: smooth, args: [{out: got}, {in: x}, {int64: 4}]}
  - compare: {actual: got, expected: {values: [3, 7, 14, 12]}}
`, "smooth.c", read(t, examples+"sweep/smooth.c")))
}
