// Package launchtest tests the runner under real launchers, between two hosts
// that are network namespaces of its own.
package launchtest

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"scenariorunner/engine/cli"
	"scenariorunner/engine/internal/results"
	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops/builtin"
	"scenariorunner/ops/platform"
	"scenariorunner/scenarios"
)

// patience is far above what anything here takes, so to pass it is to hang.
const patience = 2 * time.Minute

// TestMain is the runner when given a command. No variable could say so, since ssh passes none on.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-") {
		os.Exit(cli.Main(cli.Program{Ops: builtin.Ops(), Platform: platform.Native{}, Suite: scenarios.Suite}))
	}
	setuptest.UseUCX()
	os.Exit(m.Run())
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
type outcome struct {
	*results.Run
	exit    int
	console string
}

// start starts a command on the host. wait gives its exit status and its output.
func (h host) start(t *testing.T, words ...string) (wait func() (int, string)) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "ip", append([]string{"netns", "exec", h.namespace}, words...)...)
	// The hosts share memory, which UCX would prefer to the link.
	cmd.Env = append(os.Environ(), "UCX_TLS=tcp", "GITHUB_ACTIONS=", "TMPDIR="+t.TempDir(),
		"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1")
	var console strings.Builder
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &console, &console, 10*time.Second
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return func() (int, string) {
		t.Helper()
		err := cmd.Wait()
		if ctx.Err() != nil || err != nil && !errors.As(err, new(*exec.ExitError)) {
			t.Fatalf("%q hung, or left a process holding its output: %v\n%s", words, err, console.String())
		}
		return cmd.ProcessState.ExitCode(), console.String()
	}
}

// record is start for a command of the runner's that takes --json.
func (h host) record(t *testing.T, words ...string) (wait func() outcome) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "results.json")
	ended := h.start(t, append(slices.Clip(words), "--json", path)...)
	return func() outcome {
		t.Helper()
		exit, console := ended()
		run, err := results.Read(path)
		if err != nil {
			t.Fatalf("exit status %d: %v\n%s", exit, err, console)
		}
		return outcome{run, exit, console}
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
	if o.exit != 0 || o.Summary.Pass == 0 {
		t.Fatalf("exit status %d:\n%s", o.exit, o.console)
	}
}

// mustFail gives the failure of the run's first case, whose message holds each of the texts.
func (o outcome) mustFail(t *testing.T, texts ...string) *results.Failure {
	t.Helper()
	if o.exit != 1 || o.Cases[0].Status != results.Fail {
		t.Fatalf("exit status %d, want 1 and a failed case:\n%s", o.exit, o.console)
	}
	failure := o.Cases[0].Failure
	for _, text := range texts {
		if !strings.Contains(failure.Message, text) {
			t.Errorf("the failure does not say %q:\n%s", text, o.console)
		}
	}
	return failure
}
