// Package bundletest tests bundles, replay and shrink through the command line,
// with a runner in which bugs can be planted.
package bundletest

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
	"scenariorunner/ops"
	"scenariorunner/ops/builtin"
	"scenariorunner/ops/optest"
	"scenariorunner/scenarios"
)

var root, _ = filepath.Abs("../../../../..")

// copyBugs has the bugs of a copy within one memory. Each takes the copy's size, and gives the bytes that it moves.
var copyBugs = map[string]func(size int64) int64{
	"idle":      func(int64) int64 { return 0 },
	"sometimes": func(size int64) int64 { return size * nextToss() },
	"tail":      func(size int64) int64 { return shortIf(size > 8192, size) },
	"tuned":     func(size int64) int64 { return shortIf(os.Getenv("UCX_RNDV_THRESH") == "1k", size) },
}

// nextToss gives the next 0 or 1 of a fixed random series.
// The series must go on from one worker to the next, so the count is kept in a file: one byte for each toss.
func nextToss() int64 {
	const counter = "tosses"
	earlier, _ := os.ReadFile(counter) // The first toss makes the file.
	if err := os.WriteFile(counter, append(earlier, '.'), 0o666); err != nil {
		panic(err)
	}
	return rand.New(rand.NewPCG(uint64(len(earlier)), 1)).Int64N(2)
}

func shortIf(short bool, size int64) int64 {
	if short {
		return size - 1
	}
	return size
}

type shortCopier struct {
	device.Device
	moved func(size int64) int64
}

func (d shortCopier) Copy(to, from device.Span) error {
	if to.Memory == from.Memory {
		size := d.moved(to.Size)
		to, from = to.Slice(0, size), from.Slice(0, size)
	}
	return d.Device.Copy(to, from)
}

// armed is set in a worker by test.arm, and makes test.work hang.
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
			time.Sleep(200 * time.Millisecond)
			if armed {
				time.Sleep(time.Hour)
			}
		})},
		&step{Name: "test.talk", Run: do(func() {
			for i := range 100 {
				fmt.Println("line", i)
			}
		})},
		rowsOp,
		&step{Name: "test.touch", Run: do(func() { _ = os.WriteFile("touched", nil, 0o666) })},
	}
}

const failingPart = `steps:
  - mem.alloc: {size: 2, fill: {file: a/bytes.bin}}
    as: b
  - compare: {actual: b, expected: zero}
`

var failingSuite = fstest.MapFS{
	"a/own.yaml":  {Data: []byte("steps:\n  - include: {file: ../_part.yaml}\n")},
	"_part.yaml":  {Data: []byte(failingPart)},
	"a/bytes.bin": {Data: []byte("hi")},
}

func TestMain(m *testing.M) {
	bugs := optest.Bugs{"failing-suite": func(p *cli.Program) { p.Suite = failingSuite }}
	for name, moved := range copyBugs {
		bugs[name] = optest.WrapDevice(func(d device.Device) device.Device { return shortCopier{d, moved} })
	}
	optest.Main(m, cli.Program{Ops: append(builtin.Ops(), testOps()...), Suite: scenarios.Suite}, bugs)
}

func TestScripts(t *testing.T) {
	optest.Need(t, "ucx")
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("RUNNER_UCX", os.Getenv("RUNNER_UCX"))
			env.Setenv("FIXTURE", root+"/engine/internal/repro/bundle/testdata/version-1.tar.gz")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"sh": sh},
	})
}

// sh is the script command `sh STATUS LINE`. Scripts need a shell, since they know a bundle's name only by a pattern.
func sh(ts *testscript.TestScript, _ bool, args []string) {
	wantStatus, line := args[0], args[1]
	status := 0
	err := ts.Exec("sh", "-c", withoutGPU+line)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	}
	if strconv.Itoa(status) != wantStatus {
		ts.Fatalf("the exit status is %d, want %s", status, wantStatus)
	}
}

// withoutGPU starts a shell script in which the runner takes the emulated device, whatever the machine has.
const withoutGPU = `runner() {
	c=$1; shift
	case $c in
	new | check | report | export) command runner "$c" "$@" ;;
	*) command runner "$c" --device emulated "$@" ;;
	esac
}; `
