// Package optest tests ops end to end. The test binary is the runner and its
// workers, so scenarios run in real processes, where a test can plant a fault.
//
//	func TestMain(m *testing.M) {
//		optest.Main(m, slices.Concat(mem.Ops(), Ops()), optest.Faults{
//			"drops its tag": func(*optest.Plot) { … swap send.Run … },
//		})
//	}
package optest

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"scenariorunner/engine/cli"
	"scenariorunner/native/device"
	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
	"scenariorunner/ops/platform"
)

const (
	runnerVariable = "OPTEST_RUNNER"
	faultVariable  = "OPTEST_FAULT"
)

// Faults holds the ways to spoil the ops, by name. The chosen one is called at
// the start of the runner and of each worker.
type Faults map[string]func(*Plot)

// Plot is the platform, open to a fault.
type Plot struct {
	platform.Native
	// WrapDevice, if set, stands between the ops and the device.
	WrapDevice func(device.Device) device.Device
}

// OpenDevice implements [ops.Platform].
func (p *Plot) OpenDevice(s ops.Settings) (device.Device, error) {
	d, err := p.Native.OpenDevice(s)
	if err == nil && p.WrapDevice != nil {
		d = p.WrapDevice(d)
	}
	return d, err
}

// Main is the body of TestMain.
func Main(m *testing.M, list []ops.Op, faults Faults) {
	if os.Getenv(runnerVariable) == "" {
		setuptest.UseUCX()
		os.Exit(m.Run())
	}
	plot := &Plot{}
	if name := os.Getenv(faultVariable); name != "" {
		faults[name](plot)
	}
	os.Exit(cli.Main(cli.Program{Ops: list, Platform: plot}))
}

// Outcome is how a run ended.
type Outcome struct {
	Exit int
	// Console is all that the runner printed for people.
	Console string
	Cases   []Case
	// Out is the run's --out.
	Out string
}

// Case is one case of the JSON results.
type Case struct {
	ID, Status, Reason string
	Emulated           bool
	Warnings           []string
	Metrics            map[string]map[string]float64
	Failure            struct {
		Line        int
		Code        ops.Code
		Op, Message string
		Mistake     bool
	}
}

// Failed gives the cases with the status fail.
func (o Outcome) Failed() []Case {
	return slices.DeleteFunc(slices.Clone(o.Cases), func(c Case) bool { return c.Status != "fail" })
}

// Suite is the folder of the built-in scenarios, as a family's tests see it.
const Suite = "../../scenarios/"

// Scenario gives the file of a built-in scenario, such as "gdr/raw".
func Scenario(name string) string { return Suite + name + ".yaml" }

// File writes scenario text to a temporary file, and gives its path.
func File(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "test.yaml")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// Run runs `runner run` with the arguments, on the emulated device, with the named fault or with none for "".
func Run(t testing.TB, fault string, args ...string) Outcome {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	o := Outcome{Out: t.TempDir()}
	cmd := exec.Command(self, append([]string{"run", "--device", "emulated", "--json", "-", "--out", o.Out}, args...)...)
	cmd.Env = append(os.Environ(), runnerVariable+"=1", faultVariable+"="+fault, "GITHUB_ACTIONS=")
	var results, console bytes.Buffer
	cmd.Stdout, cmd.Stderr = &results, &console
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	o.Exit, o.Console = cmd.ProcessState.ExitCode(), console.String()
	if results.Len() > 0 {
		var record struct{ Cases []Case }
		if err := json.Unmarshal(results.Bytes(), &record); err != nil {
			t.Fatalf("read the results: %v\n%s", err, o.Console)
		}
		o.Cases = record.Cases
	}
	return o
}

// Pass is Run with no fault. It fails the test unless every case ran and none failed.
func Pass(t testing.TB, args ...string) Outcome {
	t.Helper()
	o := Run(t, "", append([]string{"--fail-on-skip"}, args...)...)
	if o.Exit != 0 {
		t.Fatalf("exit status %d:\n%s", o.Exit, o.Console)
	}
	return o
}

// Catch is Run with a fault. It fails the test unless some case fails, and not by a slip in its scenario.
func Catch(t testing.TB, fault string, args ...string) Outcome {
	t.Helper()
	o := Run(t, fault, args...)
	if o.Exit != 1 || !slices.ContainsFunc(o.Failed(), func(c Case) bool { return !c.Failure.Mistake }) {
		t.Fatalf("the fault %q was not caught: exit status %d\n%s", fault, o.Exit, o.Console)
	}
	return o
}

// Refuse is Run with no fault. It fails the test unless the file is refused before the run, in all these words.
func Refuse(t testing.TB, file string, says ...string) {
	t.Helper()
	o := Run(t, "", file)
	if o.Exit != 2 || slices.ContainsFunc(says, func(words string) bool { return !strings.Contains(o.Console, words) }) {
		t.Errorf("exit status %d, want 2 and %q:\n%s", o.Exit, says, o.Console)
	}
}
