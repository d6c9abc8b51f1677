// Package optest tests a runner end to end. The test binary is the runner and
// its workers, so scenarios run in real processes, where a test can plant a bug.
//
//	func TestMain(m *testing.M) {
//		optest.Main(m, cli.Program{Ops: append(builtin.Ops(), Ops()...)}, optest.Bugs{
//			"drops its tag": func(*cli.Program) { … swap send.Run … },
//		})
//	}
//
//	func TestADroppedTagIsCaught(t *testing.T) {
//		optest.Catch(t, "drops its tag", optest.Want{Code: ops.Timeout, Line: 7}, "tags.yaml")
//	}
package optest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/engine/cli"
	"scenariorunner/native/device"
	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
)

// BugVariable names the bug to plant. A script sets it, and a test calls [Runner.Plant].
const BugVariable = "OPTEST_BUG"

const runnerName = "runner"

// emulateDevice holds the flag that keeps a run off the GPU, if the program takes that flag. [Main] sets it.
var emulateDevice []string

// Bugs holds the ways to break a program, by name. The chosen one is called at
// the start of the runner and of each worker.
type Bugs map[string]func(*cli.Program)

// WrapDevice is a bug that stands between the ops and the program's device.
func WrapDevice(wrap func(device.Device) device.Device) func(*cli.Program) {
	return func(p *cli.Program) {
		backends, err := ops.CollectBackends(p.Backends, p.Ops)
		if err != nil {
			panic(err)
		}
		open := backends.Device().OpenDevice
		backends.Device().OpenDevice = func(s ops.Settings) (device.Device, error) {
			opened, err := open(s)
			if err != nil {
				return nil, err
			}
			return wrap(opened), nil
		}
	}
}

// Main is the body of TestMain. It runs the tests with the program on PATH as
// `runner`, and fails if they leave a process or a descriptor behind.
func Main(m *testing.M, p cli.Program, bugs Bugs) {
	// No variable could tell the runner from the tests, since ssh passes none on.
	if filepath.Base(os.Args[0]) == runnerName || len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-") {
		os.Exit(beRunner(p, bugs))
	}
	// A wrong declaration shows as soon as a test starts the runner.
	backends, _ := ops.CollectBackends(p.Backends, p.Ops)
	if owner := backends.WithFlag("device"); owner != nil && backends.Displaced(owner) == "" {
		emulateDevice = []string{"--device", ops.Emulated}
	}
	status, err := runTests(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		status = 1
	}
	os.Exit(status)
}

func beRunner(p cli.Program, bugs Bugs) int {
	if name := os.Getenv(BugVariable); bugs[name] != nil {
		bugs[name](&p)
	} else if name != "" {
		fmt.Fprintf(os.Stderr, "no bug is named %q\n", name)
		return 125 // The runner has no such status, so no test expects it.
	}
	return cli.Main(p)
}

func runTests(m *testing.M) (int, error) {
	setuptest.UseUCX()
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	bin, err := os.MkdirTemp("", "optest-")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(bin) }()
	if err := os.Symlink(self, filepath.Join(bin, runnerName)); err != nil {
		return 0, err
	}
	_ = os.Setenv("PATH", bin+string(filepath.ListSeparator)+os.Getenv("PATH")) // The name is valid.
	// Failures that are meant must not become a job's annotations.
	_ = os.Unsetenv("GITHUB_ACTIONS")
	return withoutLeaks(m.Run)
}
