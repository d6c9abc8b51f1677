package cuda

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"scenariorunner/engine/cli"
	"scenariorunner/native/device"
	"scenariorunner/native/nvrtc"
	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
	"scenariorunner/ops/c"
	"scenariorunner/ops/kv"
	"scenariorunner/ops/mem"
	"scenariorunner/ops/optest"
	"scenariorunner/ops/proc"
)

// countVariable names a folder that gets an entry for each compilation.
const countVariable = "COMPILATIONS"

var bugs = optest.Bugs{
	"counts compilations": func(*cli.Program) {
		compile := compilePart.Run
		compilePart.Run = func(c ops.Call, request compileRequest) (compileResult, error) {
			if _, err := os.MkdirTemp(os.Getenv(countVariable), ""); err != nil {
				return compileResult{}, err
			}
			return compile(c, request)
		}
	},
	"has no NVRTC": func(*cli.Program) {
		compilerBackend.Probe = func(ops.Call) (ops.Finding, error) {
			return ops.Finding{Absent: nvrtc.ErrNotFound.Error()}, nil
		}
	},
	"only matches arguments": matchesOnly,
	"finds a device_fault":   finds(device.Fault),
	"finds a no_memory":      finds(device.NoMemory),
}

// finds lets --sanitize pass with no GPU, and fails each allocation on the device.
func finds(class device.Class) func(*cli.Program) {
	return func(p *cli.Program) {
		sanitizerBackend.Flags[0].Requires = nil
		sanitizerBackend.Flags[0].Watches = ops.NeedDevice
		optest.WrapDevice(func(d device.Device) device.Device { return failing{d, class} })(p)
	}
}

type failing struct {
	device.Device
	class device.Class
}

func (f failing) Alloc(device.Memory, int64) (device.Span, error) {
	return device.Span{}, device.Errorf(f.class, "a finding")
}

func TestMain(m *testing.M) {
	setuptest.NVRTC()
	optest.Main(m, cli.Program{Ops: slices.Concat(mem.Ops(), kv.Ops(), c.Ops(), proc.Ops(), Ops())}, bugs)
}

// folder writes files, given as names and texts in turn, and gives the path of the first.
func folder(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for pair := range slices.Chunk(files, 2) {
		if err := os.WriteFile(filepath.Join(dir, pair[0]), []byte(pair[1]), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, files[0])
}

func TestHeadersWorkAndABundleCarriesThem(t *testing.T) {
	optest.Need(t, "nvrtc")
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/include")); err != nil {
		t.Fatal(err)
	}
	// The load passes, and the step after it fails, which leaves a bundle.
	o := optest.Catch(t, "", optest.Want{Code: ops.Mismatch, At: "compare"}, "--trust", dir+"/headers.yaml")
	bundles, _ := filepath.Glob(o.Out + "/*.tar.gz")
	if err := os.RemoveAll(dir); err != nil || len(bundles) != 1 {
		t.Fatal(bundles, err)
	}
	said := optest.Command(t, "runner", "replay", bundles[0]).EndWith(2).Console.String()
	if !strings.Contains(said, "--trust") {
		t.Errorf("without --trust, the replay says:\n%s", said)
	}
	again := o.Out + "/again.json"
	replay := optest.Command(t, "runner", "replay", "--trust", "--out", o.Out, "--json", again, bundles[0])
	replay.Outcome().Caught(t, optest.Want{Code: ops.Mismatch, At: "compare"})
}

const inline = `steps:
  - cuda.load:
      source: |
        // Two lines come first.

        __global__ void k(int *p) {
          *p = nothing;
        }
`

func TestABuildErrorNamesTheUsersLine(t *testing.T) {
	optest.Need(t, "nvrtc")
	const load = "steps:\n  - cuda.load: {file: K.CU}\n"
	const inVar = "vars: {text: \"\\n\\nint i = nothing;\"}\nsteps: [cuda.load: {source: $(text)}]"
	inCRLF := "\ufeff" + strings.ReplaceAll(inline, "\n", "\r\n")
	besideLoad := func(files ...string) []string { return append([]string{"a.yaml", load}, files...) }
	for name, c := range map[string]struct {
		files []string
		line  int
		says  string
	}{
		"inline":         {[]string{"a.yaml", inline}, 7, `a.yaml(7): error: identifier "nothing" is undefined`},
		"inline in CRLF": {[]string{"a.yaml", inCRLF}, 7, "a.yaml(7): error"},
		"in a var":       {[]string{"a.yaml", inVar}, 2, "source(3): error"},
		"file":           {besideLoad("K.CU", "\ufeff// One.\r\nint i = nothing;\r\n"), 2, "K.CU(2): error"},
		"header": {
			besideLoad("K.CU", "\ufeff#include \"h.h\"\r\n", "h.h", "\n\nint i = nothing;"), 2, "h.h(3): error",
		},
		"no header": {besideLoad("K.CU", "\n#include \"h.h\""), 2, `K.CU(2): catastrophic error: `},
		"option":    {[]string{"a.yaml", "steps:\n  - cuda.load: {source: ';', options: [--fats]}"}, 2, "--fats"},
	} {
		t.Run(name, func(t *testing.T) {
			want := optest.Want{Code: ops.Invalid, Line: c.line, Says: c.says}
			optest.Catch(t, "", want, "--trust", folder(t, c.files...))
		})
	}
	optest.Pass(t, "--trust", optest.File(t, inline+"    error: invalid\n"))
}

func TestSourceForANewerGPUIsUnsupported(t *testing.T) {
	optest.Need(t, "nvrtc")
	for _, source := range []string{
		`__global__ void __cluster_dims__(2) k() {}`,
		`__global__ void k() { asm volatile("cp.async.bulk.commit_group;"); }`,
	} {
		file := optest.File(t, "steps: [cuda.load: {options: [-arch=sm_80], source: '"+source+"'}]")
		optest.Catch(t, "", optest.Want{Code: ops.Unsupported, Line: 1}, "--trust", file)
	}
}

func TestAHeaderInTheCurrentFolderIsNotTaken(t *testing.T) {
	optest.Need(t, "nvrtc")
	files := []string{
		"a.yaml", "steps: [cuda.load: {file: k.cu}]",
		"k.cu", `#include "h.h"`,
		"h.h", `#include "deep.h"`,
		"deep.h", "",
	}
	t.Chdir(filepath.Dir(folder(t, "h.h", "#error the wrong one", "deep.h", "#error the wrong one")))
	optest.Pass(t, "--trust", folder(t, files...))
	for _, kept := range []int{4, 6} {
		want := optest.Want{Code: ops.Invalid, Line: 1, Says: `open source file "` + files[kept]}
		optest.Catch(t, "", want, "--trust", folder(t, files[:kept]...))
	}
}

func TestASourceCanAskWhetherItHasAHeader(t *testing.T) {
	optest.Need(t, "nvrtc")
	optest.Pass(t, "--trust", folder(t, "a.yaml", "steps: [cuda.load: {file: k.cu}]",
		"k.cu", "#if !__has_include(\"h.h\")\n#error\n#endif\n", "h.h", "\n"))
}

func TestBuildErrorsDifferInTheirTitles(t *testing.T) {
	optest.Need(t, "nvrtc")
	file := optest.File(t, `matrix: {text: ['enum { i = a };', ' enum { i = a };', 'enum { i = };']}
steps: [cuda.load: {source: $(text)}]`)
	o := optest.Run(t, "", "--trust", file)
	f := o.Failed()
	if len(f) != 3 || f[0].Failure.Title != f[1].Failure.Title || f[0].Failure.Title == f[2].Failure.Title {
		t.Errorf("they end so:\n%s", o.Console)
	}
}

func TestAModuleIsCompiledOnceInARun(t *testing.T) {
	optest.Need(t, "nvrtc")
	marks := t.TempDir()
	t.Setenv(countVariable, marks)
	file := optest.File(t, `matrix: {n: [1, 2], other: [1, 2, 3]}
steps: [cuda.load: {source: '__device__ T i = N;', defines: {T: int, N: $(n)}}]`)
	compilations := func() int {
		entries, _ := os.ReadDir(marks)
		return len(entries)
	}
	for _, command := range []string{"check", "run", "list"} {
		said := optest.Command(t, "runner", command, file).Plant("counts compilations").EndWith(2).Console.String()
		if !strings.Contains(said, "--trust") {
			t.Errorf("%s without --trust says:\n%s", command, said)
		}
	}
	optest.Command(t, "runner", "check", "--trust", file).Plant("counts compilations").EndWith(0)
	if compilations() != 0 {
		t.Errorf("%d compilations came before any trusted run", compilations())
	}
	o := optest.Run(t, "counts compilations", "--trust", "--isolate", "-j", "3", file)
	if o.Exit != 0 || len(o.Cases) != 6 || compilations() != 2 {
		t.Errorf("%d compilations of two modules:\n%s", compilations(), o.Console)
	}
}

const ptx = ".version 8.0\n.target sm_75\n.address_size 64\n" +
	".visible .entry k(.param .u64 p, .param .align 8 .b8 s[16], .param .u32 n) { ret; }\n" +
	".visible .entry _ZN2ns1tIfEEvPT_(.param .u64 p) { ret; }\n" +
	".visible .entry _Z5twicei(.param .u32 n) { ret; }\n.visible .entry _Z5twicef(.param .f32 n) { ret; }\n"

func launching(t *testing.T, op, entry, args string) string {
	return folder(t, "a.yaml", fmt.Sprintf(`steps:
  - {cuda.load: {file: k.ptx}, as: m}
  - {mem.alloc: {size: 8, memory: device}, as: b}
  - %s:
      module: m
      entry: %s
      grid: 1
      block: 1
      args: [%s]
`, op, entry, args), "k.ptx", ptx)
}

func TestTheCheckNamesWrongArguments(t *testing.T) {
	const pair = "{struct: [{in: b}, {int8: 1}]}"
	for _, c := range [][3]string{
		{"k", "b, " + pair, "a.yaml:9:13: cuda.launch: k takes 3 arguments, and args has 2"},
		{"k", "b, " + pair + ", {int64: $(b.size)}",
			"a.yaml:9:49: cuda.launch: k takes 4 bytes as args[2], and this int64 has 8"},
		{"k", "b, {struct: [b]}, {int32: 1}", "k takes 16 bytes as args[1], and this struct has 8"},
		{"k", "b, " + pair + ", {int32: 1099511627776}", "args[2]: "},
		{"q", "", `a.yaml:6:14: cuda.launch: the module has no kernel "q" (it has: k, ns::t<float>, twice, twice)`},
		{"twice", "{int32: 1}", "_Z5twicei, _Z5twicef"},
	} {
		for _, op := range []string{"cuda.launch", "cuda.bench"} {
			file := launching(t, op, c[0], c[1])
			said := optest.Command(t, "runner", "check", "--trust", file).EndWith(2).Console.String()
			if want := strings.ReplaceAll(c[2], "cuda.launch", op); !strings.Contains(said, want) {
				t.Errorf("want %q in:\n%s", want, said)
			}
		}
	}
	for _, c := range [][2]string{
		{"k", "b, " + pair + ", {int32: $(b.size)}"},
		{"ns::t<float>", "{out: b}"},
		{"_Z5twicef", "{fp32: 1}"},
	} {
		optest.Command(t, "runner", "check", "--trust", launching(t, "cuda.launch", c[0], c[1])).EndWith(0)
	}
}

func TestTheCheckNamesAWrongFile(t *testing.T) {
	for _, c := range [][3]string{
		{"k.ptx", "{file: k.ptx}", "k.ptx cannot be loaded: it is neither a cubin nor PTX"},
		{"k.o", "{file: k.o}", "must end in .cu, .ptx or .cubin"},
		{"k.ptx", "{file: k.ptx, defines: {A: 1}}", "has been built already"},
	} {
		file := folder(t, "a.yaml", "steps:\n  - cuda.load: "+c[1], c[0], "int main() {}")
		said := optest.Command(t, "runner", "check", "--trust", file).EndWith(2).Console.String()
		if !strings.Contains(said, "a.yaml:2:") || !strings.Contains(said, c[2]) {
			t.Errorf("want %q in:\n%s", c[2], said)
		}
	}
}

func TestWhatTheMachineLacksIsTheCauseOfASkip(t *testing.T) {
	for _, c := range []struct{ bug, file, cause string }{
		{"", launching(t, "cuda.launch", "ns::t<float>", "b"), "it needs a real GPU"},
		{"", launching(t, "cuda.bench", "ns::t<float>", "b"), "it needs a real GPU"},
		{"has no NVRTC", optest.File(t, inline), "name a CUDA toolkit with --nvrtc"},
	} {
		o := optest.Run(t, c.bug, "--trust", c.file)
		if len(o.Cases) != 1 || o.Cases[0].Status != "skip" || !strings.Contains(o.Cases[0].Reason, c.cause) {
			t.Errorf("want a skip for %q:\n%s", c.cause, o.Console)
		}
	}
	file := folder(t, "a.yaml", "steps: [cuda.load: {file: k.ptx}]", "k.ptx", ptx)
	o := optest.Run(t, "has no NVRTC", "--trust", file)
	if o.Cases[0].Status != "pass" || !o.Cases[0].Emulated {
		t.Errorf("PTX needs no NVRTC, and is not loaded without a GPU:\n%s", o.Console)
	}
}

func TestSanitizeIsRefusedWhereItWouldSeeNothing(t *testing.T) {
	for memory, says := range map[string]string{
		"device": "--sanitize memcheck: it needs a real GPU",
		"host":   "--sanitize memcheck would check nothing",
	} {
		file := optest.File(t, "steps: [mem.alloc: {size: 1, memory: "+memory+"}]")
		o := optest.Command(t, "runner", "run", "--device", "emulated", "--sanitize", "memcheck", file)
		if said := o.EndWith(3).Console.String(); !strings.Contains(said, says) {
			t.Errorf("want %q in:\n%s", says, said)
		}
	}
}

func TestOnlyADeviceFaultReplaysUnderItsSanitizer(t *testing.T) {
	file := optest.File(t, "steps: [mem.alloc: {size: 1, memory: device}]")
	for _, code := range []ops.Code{ops.DeviceFault, ops.NoMemory} {
		bug := "finds a " + string(code)
		o := optest.Catch(t, bug, optest.Want{Code: code, Line: 1}, "--sanitize", "memcheck", file)
		bundles, _ := filepath.Glob(o.Out + "/*.tar.gz")
		replay := append([]string{"runner", "replay", "--out", o.Out}, bundles...)
		if code == ops.NoMemory {
			optest.Command(t, replay...).EndWith(0)
		} else {
			said := optest.Command(t, replay...).EndWith(3).Console.String()
			if !strings.Contains(said, "--sanitize memcheck: it needs a real GPU") {
				t.Errorf("the replay says:\n%s", said)
			}
		}
		optest.Command(t, append(replay, "--sanitize", "none")...).EndWith(0)
	}
}
