package cuda

import (
	"fmt"
	"strings"
	"testing"

	"scenariorunner/engine/cli"
	"scenariorunner/native/nvrtc"
	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/argument"
	"scenariorunner/ops/optest"
)

const structs = `#include <cuda_fp16.h>
struct Tile { int n; int2 size; float *out; };
struct Color { int n; float4 rgba; long last; };
struct Base { long first; };
struct Mixed : Base { int a, b; char name[4]; union { int i; float f; }; unsigned low : 3, high : 5; __half h; };
__global__ void tile(Tile t) {}
__global__ void color(Color c) {}
__global__ void mixed(Mixed m) {}
__global__ void scalars(float x, int n, __half h, int2 pair) {}
`

const (
	twoInts    = "{int32: 2}, {int32: 3}"
	fourFloats = "{fp32: 1}, {fp32: 2}, {fp32: 3}, {fp32: 4}"
	mixedTail  = "{uint32: 1}, {fp32: 1}, {uint8: 9}, {fp16: 1}"
)

// launches holds arguments for the kernels of structs, with the words of their refusal or "".
// inPTX holds the words if PTX without debug information tells too.
var launches = []struct{ entry, args, says, inPTX string }{
	{"tile", "{struct: [{int32: 1}, {struct: [" + twoInts + "], align: 8}, b]}", "", ""},
	{"tile", "{struct: [{int32: 1}, {int32: 0}, " + twoInts + ", b]}", "", ""},
	{"tile", "{struct: [{int32: 1}, {uint64: 5}, b]}", "", ""},
	{"tile", "{struct: [{int32: 1}, {struct: [" + twoInts + "]}, b]}",
		"args[0].struct[1].struct[0] lies at offset 4, and the kernel's int size.x at 8", ""},
	{"tile", "{struct: [{int32: 1}, {int32: 0}, {int32: 2}, b]}", "offset", ""},
	{"tile", "{struct: [{fp32: 1}, {uint64: 5}, b]}",
		"the fp32 of args[0].struct[0], at offset 0, does not suit its int n", ""},
	{"color", "{struct: [{int32: 1}, {struct: [" + fourFloats + "], align: 16}, {int64: 5}]}", "", ""},
	{"color", "{struct: [{int32: 1}, {struct: [" + fourFloats + "]}, {int64: 5}]}",
		"lies at offset 4, and the kernel's float rgba.x at 16", "takes 48 bytes"},
	{"color", "{struct: [{int32: 1}, {struct: [" + fourFloats + "]}, {int64: 5}, {int64: 0}, {int64: 0}]}",
		"lies at offset 4", "with an alignment of 16, and this struct has 8"},
	{"mixed", "{struct: [{int64: 1}, " + twoInts + ", " + mixedTail + "]}", "", ""},
	{"mixed", "{struct: [" + twoInts + ", {int64: 1}, " + mixedTail + "]}", "does not suit its long", ""},
	{"mixed", "{struct: [{int64: 1}, " + twoInts + ", {uint32: 1}, {fp32: 1}, {uint8: 9}]}",
		"nothing is given for its struct __half h", ""},
	{"scalars", "{fp32: 1}, {uint32: 2}, {fp16: 1}, {struct: [" + twoInts + "]}", "", ""},
	{"scalars", "{fp32: 1}, {int32: 2}, {uint16: 1}, {uint64: 1}", "", ""},
	{"scalars", "{int32: 1}, {int32: 2}, {fp16: 1}, {uint64: 1}",
		"takes args[0] as float, which is no int32", "as a float, which is no int32"},
	{"scalars", "{fp32: 1}, {fp32: 2}, {fp16: 1}, {uint64: 1}",
		"takes args[1] as int, which is no fp32", "which is no fp32"},
	{"scalars", "{fp32: 1}, {int32: 2}, {bf16: 1}, {uint64: 1}", "which is no bf16", ""},
}

// launchOf gives a scenario that launches a kernel of a file on its line 4.
func launchOf(file, entry, args string) string {
	return fmt.Sprintf(`steps:
  - {cuda.load: {file: %s}, as: m}
  - {mem.alloc: {size: 8, memory: device}, as: b}
  - cuda.launch: {module: m, entry: %s, grid: 1, block: 1, args: [%s]}
`, file, entry, args)
}

func TestTheCheckNamesAMisplacedMember(t *testing.T) {
	var compiler *nvrtc.Compiler
	var err error
	optest.Lasting(func() { compiler, err = nvrtc.Open(setuptest.NVRTC()) })
	if err != nil {
		setuptest.Lacks(t, err)
	}
	for name, options := range map[string][]string{
		"debug.cubin": {"-G"}, "debug.ptx": {"-G", "-arch=compute_90"}, "plain.ptx": {"-arch=compute_90"},
	} {
		b, err := compiler.Compile(nvrtc.Source{Name: "k.cu", Text: structs, Options: options}, 90)
		if err != nil || b.Image == nil {
			t.Fatal(err, b.Log)
		}
		for _, l := range launches {
			want, status := l.says, 2
			if name == "plain.ptx" {
				want = l.inPTX
			}
			if want == "" {
				status = 0
			}
			file := folder(t, "a.yaml", launchOf(name, l.entry, l.args), name, string(b.Image))
			check := optest.Command(t, "runner", "check", "--trust", file)
			if got := check.End(); got != status || !strings.Contains(check.Console.String(), want) {
				t.Errorf("%s, %s: want status %d and %q, and got %d:\n%s",
					name, l.args, status, want, got, check.Console.String())
			}
		}
	}
}

// matchesOnly has cuda.launch stop after the check of its arguments, for which it needs no GPU.
func matchesOnly(*cli.Program) {
	launchOp.Needs = ops.NeedDevice
	launchOp.Run = func(_ ops.Call, a Launch) (launchResult, error) {
		values, err := argument.Values(a.Args)
		if err == nil {
			_, err = a.Module.Get().match(a.Entry, values)
		}
		return launchResult{}, err
	}
}

func TestSourceTellsWhereItsMembersLie(t *testing.T) {
	optest.Need(t, "nvrtc")
	var scenarios []string
	for i, l := range launches {
		scenarios = append(scenarios, fmt.Sprintf("name: s%02d\n", i)+launchOf("k.cu", l.entry, l.args))
	}
	o := optest.Run(t, "only matches arguments",
		"--trust", folder(t, "a.yaml", strings.Join(scenarios, "---\n"), "k.cu", structs))
	if len(o.Cases) != len(launches) {
		t.Fatalf("not all have run:\n%s", o.Console)
	}
	for i, result := range o.Cases {
		want, f := launches[i].says, result.Failure
		if want == "" && result.Status != "pass" || want != "" && (f == nil || !strings.Contains(f.Message, want)) {
			t.Errorf("%s: want %q, and got %s, %+v", launches[i].args, want, result.Status, f)
		}
	}
}

func TestAWrongAlignIsNamed(t *testing.T) {
	for args, says := range map[string]string{
		"{struct: [{int32: 1}], align: 12}": "args[0]: align must be a power of two",
		"{struct: [{int64: 1}], align: 4}":  "at least its members' 8",
		"{int32: 1, align: 8}":              "struct to go with align",
	} {
		file := folder(t, "a.yaml", launchOf("k.cu", "k", args), "k.cu", "")
		said := optest.Command(t, "runner", "check", "--trust", file).EndWith(2).Console.String()
		if !strings.Contains(said, "a.yaml:4:") || !strings.Contains(said, says) {
			t.Errorf("want %q at line 4 in:\n%s", says, said)
		}
	}
}
