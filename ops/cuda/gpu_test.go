//go:build cuda

package cuda

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

func onGPU(args ...string) []string { return append([]string{"--device", "cuda", "--trust"}, args...) }

func TestLaunches(t *testing.T) {
	optest.Pass(t, onGPU("-j", "1", "testdata/launches.yaml")...)
}

// running gives a scenario whose line 4 is the body of a kernel, and whose line 9 launches it on 64 threads.
func running(t *testing.T, body, x string) string {
	return optest.File(t, fmt.Sprintf(`steps:
  - cuda.load:
      source: |
        __global__ void k(int *x, int *y) { int t = threadIdx.x; %s }
    as: m
  - {mem.alloc: {shape: [64], dtype: int32, %s}, as: x}
  - {mem.alloc: {shape: [64], dtype: int32, memory: device}, as: y}
  - {mem.alloc: {shape: [64], dtype: int32, memory: device}, as: after}
  - cuda.launch: {module: m, entry: k, grid: 1, block: 64, args: [{in: x}, {out: y}]}
  - compare: {actual: y, expected: zero}
`, body, x))
}

func TestAKernelsBugsAreCaught(t *testing.T) {
	for name, c := range map[string]struct {
		body, x string
		want    optest.Want
	}{
		"overrun":     {"y[t] = y[t + 1] = 0;", "memory: device", optest.Want{Code: ops.Mismatch, Line: 7, Says: "past the end"}},
		"changed in":  {"y[t] = x[t] = 0;", "memory: device", optest.Want{Code: ops.Mismatch, Line: 9, Says: "args[0] is an in"}},
		"unwritten":   {"if (t) y[t] = 0;", "memory: device", optest.Want{Code: ops.Mismatch, Line: 10}},
		"wild":        {"y[1L << 40] = 0;", "memory: device", optest.Want{Code: ops.DeviceFault, Line: 9}},
		"host memory": {"y[t] = 0;", "memory: host", optest.Want{Code: ops.Invalid, Line: 9, Says: "args[0] is in host memory"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			optest.Catch(t, "", c.want, onGPU(running(t, c.body, c.x))...)
		})
	}
}

func TestTheSanitizerSeesWhatNoGuardDoes(t *testing.T) {
	optest.Command(t, "runner", "doctor", "--require", "sanitizer").EndWith(0)
	const sink = "y[t] = got == 123456789;"
	for name, c := range map[string]struct{ tool, body, x, says string }{
		"read past the end":     {"memcheck", "int got = x[t + 1];" + sink, "memory: device", "Invalid __global__ read of size 4"},
		"read before the start": {"memcheck", "int got = x[t - 1];" + sink, "memory: device", "Invalid __global__ read of size 4"},
		"read of pinned memory": {"memcheck", "int got = x[t + 1];" + sink, "memory: pinned", "Invalid __global__ read of size 4"},
		"race":                  {"racecheck", "__shared__ volatile int s; s = t; int got = s;" + sink, "memory: device", "Race reported"},
		"unwritten memory":      {"initcheck", "int got = x[t];" + sink, "memory: device, fill: none", "Uninitialized __global__ memory read"},
		"wrong mask":            {"synccheck", "if (t < 17) __syncwarp(0xffff); y[t] = 0;", "memory: device", "Barrier error"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := running(t, c.body, c.x)
			optest.Pass(t, onGPU(file)...)
			o := optest.Catch(t, "", optest.Want{Code: ops.DeviceFault, Line: 9, Says: c.says}, onGPU("--sanitize", c.tool, file)...)
			if t.Log(o.Console); !strings.Contains(o.Failed()[0].Failure.Message, "test.yaml:4") {
				t.Errorf("the report does not name the kernel's line")
			}
		})
	}
}

func TestASilentSanitizerStopsTheRun(t *testing.T) {
	// This one passes over its options, and runs the program unwatched.
	script := folder(t, "compute-sanitizer", "#!/bin/sh\n[ \"$1\" = --version ] && exit\nwhile [ \"${1#--}\" != \"$1\" ]; do shift 2; done\nexec \"$@\"\n")
	if err := os.Chmod(script, 0o777); err != nil {
		t.Fatal(err)
	}
	r := optest.Command(t, append([]string{"runner", "run", "--sanitize", "memcheck"}, onGPU("testdata/launches.yaml")...)...)
	r.Env = append(r.Env, "PATH="+filepath.Dir(script)+":"+os.Getenv("PATH"))
	if said := r.EndWith(3).Console.String(); !strings.Contains(said, "memcheck missed a planted bug") {
		t.Errorf("it says:\n%s", said)
	}
}
