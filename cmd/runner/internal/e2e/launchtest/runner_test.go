// Package launchtest tests the runner under real launchers, between two hosts
// that are network namespaces of its own.
package launchtest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"scenariorunner/engine"
	"scenariorunner/engine/cli"
	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops/builtin"
	"scenariorunner/ops/optest"
	"scenariorunner/scenarios"
)

// patience is far longer than any command here takes, so a command that takes longer hangs.
const patience = 2 * time.Minute

func TestMain(m *testing.M) {
	setuptest.UseNIXL()
	optest.Main(m, cli.Program{Ops: builtin.Ops(), Suite: scenarios.Suite}, nil)
}

func self(t *testing.T) string {
	t.Helper()
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// backEnds gives the flags that choose the emulated device, and the UCX that make set up, if it did.
func backEnds(t *testing.T) []string {
	t.Helper()
	flags := []string{"--device", "emulated", "--out", t.TempDir()}
	if prefix := os.Getenv("RUNNER_UCX"); prefix != "" {
		return append(flags, "--ucx", prefix)
	}
	return flags
}

// outcome is how a command that writes results ended.
type outcome struct{ optest.Outcome }

// start starts a command on the host. wait gives it once it has ended.
func (h host) start(t *testing.T, words ...string) (wait func() *optest.Runner) {
	t.Helper()
	r := optest.Command(t, append([]string{"ip", "netns", "exec", h.namespace}, words...)...)
	// The hosts share memory, which UCX would prefer to the link.
	r.Env = append(r.Env, "UCX_TLS=tcp")
	r.Env = append(r.Env, "TMPDIR="+t.TempDir(), "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1")
	if err := r.Start(); err != nil {
		t.Fatal(err)
	}
	watchdog := time.AfterFunc(patience, func() { _ = r.Process.Kill() })
	return func() *optest.Runner {
		t.Helper()
		r.End()
		if !watchdog.Stop() {
			t.Fatalf("%q hung:\n%s", words, &r.Console)
		}
		return r
	}
}

// record is start for a command of the runner's that takes --json.
func (h host) record(t *testing.T, words ...string) (wait func() outcome) {
	t.Helper()
	ended := h.start(t, append(slices.Clip(words), "--json", filepath.Join(t.TempDir(), "results.json"))...)
	return func() outcome {
		t.Helper()
		return outcome{ended().Outcome()}
	}
}

// launch starts a run on the host, with the process named peer behind the launcher.
func (h host) launch(t *testing.T, runner, launcher string, args ...string) (wait func() outcome) {
	t.Helper()
	words := append([]string{runner, "run", "--fail-on-skip", "--launch", "peer=" + launcher}, backEnds(t)...)
	return h.record(t, append(words, args...)...)
}

func (o outcome) mustPass(t *testing.T) {
	t.Helper()
	if o.Exit != 0 || o.Summary.Pass == 0 {
		t.Fatalf("exit status %d:\n%s", o.Exit, o.Console)
	}
}

// mustFail gives the failure of the run's first case, whose message holds each of the texts.
func (o outcome) mustFail(t *testing.T, texts ...string) *engine.Failure {
	t.Helper()
	if o.Exit != 1 || o.Cases[0].Status != "fail" {
		t.Fatalf("exit status %d, want 1 and a failed case:\n%s", o.Exit, o.Console)
	}
	failure := o.Cases[0].Failure
	for _, text := range texts {
		if !strings.Contains(failure.Message, text) {
			t.Errorf("the failure does not say %q:\n%s", text, o.Console)
		}
	}
	return failure
}
