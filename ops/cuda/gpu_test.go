//go:build cuda

package cuda

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/native/sanitizer"
	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

func onGPU(args ...string) []string { return append([]string{"--device", "cuda", "--trust"}, args...) }

func TestLaunches(t *testing.T) {
	t.Parallel()
	optest.Pass(t, onGPU("-j", "1", "testdata/launches.yaml", "testdata/cooperative.yaml")...)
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
	t.Parallel()
	for name, c := range map[string]struct {
		body, x string
		want    optest.Want
	}{
		"overrun": {
			"y[t] = y[t + 1] = 0;", "memory: device", optest.Want{Code: ops.Mismatch, Line: 7, Says: "past the end"},
		},
		"changed in": {
			"y[t] = x[t] = 0;", "memory: device", optest.Want{Code: ops.Mismatch, Line: 9, Says: "args[0] is an in"},
		},
		"unwritten": {"if (t) y[t] = 0;", "memory: device", optest.Want{Code: ops.Mismatch, Line: 10}},
		"wild":      {"y[1L << 40] = 0;", "memory: device", optest.Want{Code: ops.DeviceFault, Line: 9}},
		"host memory": {
			"y[t] = 0;", "memory: host", optest.Want{Code: ops.Invalid, Line: 9, Says: "args[0] is in host memory"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			optest.Catch(t, "", c.want, onGPU(running(t, c.body, c.x))...)
		})
	}
}

func TestAKernelsOverrunOutlastsItsProcess(t *testing.T) {
	t.Parallel()
	launch := read(t, running(t, "y[t] = y[t + 1] = 0;", "memory: device"))
	want := optest.Want{Code: ops.Mismatch, Line: 7, Says: "past the end"}
	for _, op := range []string{"cuda.launch", "cuda.bench"} {
		text := strings.Replace(launch, "cuda.launch", op, 1) + "  - proc.kill: {name: main}\n"
		optest.Catch(t, "", want, onGPU(optest.File(t, text))...)
	}
}

func TestTheExamplesCatchTheirBugs(t *testing.T) {
	t.Parallel()
	bugs := map[string]string{sweepExample: "bug=1", tritonExample: "ptx=softmax-bug.ptx", compactExample: "bug=1"}
	bugs[cooperativeExample] = "bug=1"
	for scenario, bug := range bugs {
		t.Run(filepath.Base(scenario), func(t *testing.T) {
			t.Parallel()
			if scenario == tritonExample && exec.Command("python3", "-c", "import numpy").Run() != nil {
				setuptest.Lacks(t, "the reference needs Python with NumPy")
			}
			optest.Pass(t, onGPU(scenario)...)
			want := optest.Want{Code: ops.Mismatch, At: "compare"}
			t.Log(optest.Catch(t, "", want, onGPU("--fail-fast", "-j", "1", "--set", bug, scenario)...).Console)
		})
	}
}

func TestTheSweepsStrayReadNeedsTheSanitizerInItsReplayToo(t *testing.T) {
	t.Parallel()
	needSanitizer(t)
	args := onGPU("--set", "bug=2", "--set", "n=1000", "--set", "threads=64", sweepExample)
	optest.Pass(t, args...)
	want := optest.Want{Code: ops.DeviceFault, At: "cuda.bench", Says: "smooth.cu:13"}
	o := optest.Catch(t, "", want, append(args, "--sanitize", "memcheck")...)
	t.Log(o.Console)
	bundles, _ := filepath.Glob(o.Out + "/*.tar.gz")
	replay := []string{"runner", "replay", "--trust", "--out", o.Out, "--json", o.Out + "/again.json"}
	optest.Command(t, append(replay, bundles...)...).Outcome().Caught(t, want)
}

func TestOurOwnKernelsAreClean(t *testing.T) {
	t.Parallel()
	needSanitizer(t)
	for _, tool := range []string{"memcheck", "racecheck"} {
		for name, args := range map[string][]string{
			"compact": nil, "layers": nil, "model": nil, "offload": nil, "lmcache": nil, "mla": nil,
			"hybrid": nil, "page-scales": nil, "window": nil, "layouts": {"--set", "from=sglang"},
			"head-sizes": {"--set", "kernel=pipelined"}, "relayout": {"--set", "from=tp2", "--set", "to=[whole, pp2]"},
		} {
			t.Run(tool+"/"+name, func(t *testing.T) {
				t.Parallel()
				args := append(args, "-j", "1", "--sanitize", tool, optest.Scenario("kv/"+name))
				t.Log(optest.Pass(t, onGPU(args...)...).Console)
			})
		}
	}
}

func TestAKernelThatNeverEndsTimesOut(t *testing.T) {
	t.Parallel()
	needSanitizer(t)
	file := optest.File(t, `steps:
  - {cuda.load: {source: '__global__ void k(volatile int *p) { while (!*p); }'}, as: m}
  - {mem.alloc: {size: 4, memory: device, fill: zero}, as: flag}
  - {cuda.launch: {module: m, entry: k, grid: 1, block: 1, args: [flag]}, timeout: 500ms}
`)
	for _, tool := range []string{ops.Absent, "memcheck"} {
		optest.Catch(t, "", optest.Want{Code: ops.Timeout, Line: 4}, onGPU("--sanitize", tool, file)...)
	}
}

func needSanitizer(t *testing.T) {
	if _, err := sanitizer.Find(); err != nil {
		setuptest.Lacks(t, err)
	}
}

func TestTheSanitizerSeesWhatNoGuardDoes(t *testing.T) {
	t.Parallel()
	needSanitizer(t)
	const sink = "y[t] = got == 123456789;"
	for name, c := range map[string]struct{ tool, body, x, says string }{
		"read past the end": {
			"memcheck", "int got = x[t + 1];" + sink, "memory: device", "Invalid __global__ read of size 4",
		},
		"read before the start": {
			"memcheck", "int got = x[t - 1];" + sink, "memory: device", "Invalid __global__ read of size 4",
		},
		"read of pinned memory": {
			"memcheck", "int got = x[t + 1];" + sink, "memory: pinned", "Invalid __global__ read of size 4",
		},
		"race": {
			"racecheck", "__shared__ volatile int s; s = t; int got = s;" + sink, "memory: device", "Race reported",
		},
		"unwritten memory": {
			"initcheck", "int got = x[t];" + sink, "memory: device, fill: none", "Uninitialized __global__ memory read",
		},
		"wrong mask": {
			"synccheck", "if (t < 17) __syncwarp(0xffff); y[t] = 0;", "memory: device", "Barrier error",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := running(t, c.body, c.x)
			if c.tool != "synccheck" { // Some GPUs fault on a wrong mask by themselves.
				optest.Pass(t, onGPU(file)...)
			}
			want := optest.Want{Code: ops.DeviceFault, Line: 9, Says: c.says}
			o := optest.Catch(t, "", want, onGPU("--sanitize", c.tool, file)...)
			t.Log(o.Console)
			if !strings.Contains(o.Failed()[0].Failure.Message, "test.yaml:4") {
				t.Errorf("the report does not name the kernel's line")
			}
		})
	}
}

func TestTheSanitizerPassesARightKernel(t *testing.T) {
	t.Parallel()
	needSanitizer(t)
	// Nothing writes x, and nothing reads it.
	const body = "__shared__ int s[64]; s[t] = 0; __syncthreads(); y[t] = s[63 - t];"
	file := running(t, body, "memory: device, fill: none")
	for _, tool := range sanitizer.Tools {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			optest.Pass(t, onGPU("-j", "1", "--sanitize", tool, file, "testdata/launches.yaml")...)
		})
	}
}

func TestABenchHidesNoUnwrittenMemory(t *testing.T) {
	t.Parallel()
	needSanitizer(t)
	launch := read(t, running(t, "y[t] = x[t]++ == 123456789;", "memory: device, fill: none"))
	text := strings.NewReplacer("cuda.launch", "cuda.bench", "{in: x}", "x").Replace(launch)
	want := optest.Want{Code: ops.DeviceFault, Line: 9, Says: "test.yaml:4"}
	optest.Catch(t, "", want, onGPU("--sanitize", "initcheck", optest.File(t, text))...)
}

func TestASilentSanitizerStopsTheRun(t *testing.T) {
	t.Parallel()
	// This one passes over its options, and runs the program unwatched.
	script := folder(t, "compute-sanitizer", `#!/bin/sh
[ "$1" = --version ] && exit
while [ "${1#--}" != "$1" ]; do shift 2; done
exec "$@"
`)
	if err := os.Chmod(script, 0o777); err != nil {
		t.Fatal(err)
	}
	run := append([]string{"runner", "run", "--sanitize", "memcheck"}, onGPU("testdata/launches.yaml")...)
	r := optest.Command(t, run...)
	r.Env = append(r.Env, "PATH="+filepath.Dir(script)+":"+os.Getenv("PATH"))
	if said := r.EndWith(3).Console.String(); !strings.Contains(said, "memcheck missed a planted bug") {
		t.Errorf("it says:\n%s", said)
	}
}
