// Package fieldtest tests bundles, replay and shrink through the command line,
// with a runner in which faults can be planted.
package fieldtest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"testing/fstest"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"scenariorunner/engine/cli"
	"scenariorunner/native/device"
	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
	"scenariorunner/ops/builtin"
	"scenariorunner/ops/platform"
	"scenariorunner/scenarios"
)

var root, _ = filepath.Abs("../../..")

// faulty is a platform whose device copies wrongly, in the way that the variable FAULT names.
type faulty struct{ platform.Native }

func (f faulty) OpenDevice(s ops.Settings) (device.Device, error) {
	d, err := f.Native.OpenDevice(s)
	return faultyDevice{d}, err
}

type faultyDevice struct{ device.Device }

func (d faultyDevice) Copy(to, from device.Span) error {
	fault := os.Getenv("FAULT")
	if fault == "" || to.Memory != from.Memory {
		return d.Device.Copy(to, from)
	}
	switch {
	case fault == "idle", fault == "sometimes" && rand.IntN(2) == 0:
		return nil
	case fault == "tail" && to.Size > 8192, fault == "tuned" && os.Getenv("UCX_RNDV_THRESH") == "1k":
		return d.Device.Copy(to.Slice(0, to.Size-1), from.Slice(0, to.Size-1))
	}
	return d.Device.Copy(to, from)
}

// armed is the state of a worker, by which test.arm makes test.work hang.
var armed bool

func testOps() []ops.Op {
	type step = ops.Spec[ops.None, ops.None]
	do := func(action func()) func(ops.Call, ops.None) (ops.None, error) {
		return func(ops.Call, ops.None) (ops.None, error) {
			action()
			return ops.None{}, nil
		}
	}
	return []ops.Op{
		&step{Name: "test.arm", Run: do(func() { armed = true })},
		&step{Name: "test.work", Run: do(func() {
			if time.Sleep(200 * time.Millisecond); armed {
				time.Sleep(time.Hour)
			}
		})},
		&step{Name: "test.talk", Run: do(func() {
			for i := range 100 {
				fmt.Println("line", i)
			}
		})},
		&step{Name: "test.touch", Run: do(func() { _ = os.WriteFile("touched", nil, 0o666) })},
	}
}

var failingSuite = fstest.MapFS{
	"a/own.yaml":  {Data: []byte("steps:\n  - include: {file: ../_part.yaml}\n")},
	"_part.yaml":  {Data: []byte("steps:\n  - mem.alloc: {size: 2, fill: {file: a/bytes.bin}}\n    as: b\n  - compare: {actual: b, expected: zero}\n")},
	"a/bytes.bin": {Data: []byte("hi")},
}

func TestMain(m *testing.M) {
	setuptest.UseUCX()
	testscript.Main(m, map[string]func(){"runner": func() {
		p := cli.Program{Ops: append(builtin.Ops(), testOps()...), Platform: faulty{}, Suite: scenarios.Suite}
		if os.Getenv("SUITE") == "failing" {
			p.Suite = failingSuite
		}
		os.Exit(cli.Main(p))
	}})
}

// needUCX stops a test on a machine without UCX.
func needUCX(t *testing.T) {
	t.Helper()
	if output, err := exec.Command("runner", "doctor", "--device", "emulated", "--require", "ucx").CombinedOutput(); err != nil {
		setuptest.Lacks(t, string(output))
	}
}

// TestScripts adds the command `sh STATUS LINE` to the scripts: a bundle's name is known only to a pattern.
func TestScripts(t *testing.T) {
	needUCX(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("RUNNER_UCX", os.Getenv("RUNNER_UCX"))
			env.Setenv("FIXTURE", root+"/engine/internal/bundle/testdata/version-1.tar.gz")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"sh": func(ts *testscript.TestScript, _ bool, args []string) {
			status := 0
			if exit, ok := errors.AsType[*exec.ExitError](ts.Exec("sh", "-c", withoutGPU+args[1])); ok {
				status = exit.ExitCode()
			}
			if strconv.Itoa(status) != args[0] {
				ts.Fatalf("the exit status is %d, want %s", status, args[0])
			}
		}},
	})
}

// withoutGPU starts a shell script in which the runner takes the emulated device, whatever the machine has.
const withoutGPU = `runner() { c=$1; shift; command runner "$c" --device emulated "$@"; }; `
