package proof

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"scenariorunner/engine/cli"
	"scenariorunner/engine/internal/results"
	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops/builtin"
)

const (
	runnerVariable = "PROOF_RUNNER"
	// faultVariable names a fault to plant in the ops.
	faultVariable = "PROOF_FAULT"
)

func TestMain(m *testing.M) {
	if os.Getenv(runnerVariable) == "" {
		setuptest.UseUCX()
		os.Exit(m.Run())
	}
	list := planted(os.Getenv(faultVariable), append(builtin.Ops(), append(testOps(), fileOp)...))
	os.Exit(cli.Main(cli.Program{Ops: list, Platform: testPlatform()}))
}

// runner is one call of the command line, in a folder of its own that holds test.yaml.
type runner struct {
	*exec.Cmd
	t       *testing.T
	console bytes.Buffer
}

func newRunner(t *testing.T, scenario string, args ...string) *runner {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	r := &runner{Cmd: exec.CommandContext(t.Context(), self, append(args, "test.yaml")...), t: t}
	r.Dir, r.Stdout, r.Stderr = t.TempDir(), &r.console, &r.console
	r.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(t, os.Mkdir(r.path("tmp"), 0o777))
	r.Env = append(os.Environ(), runnerVariable+"=1", "GITHUB_ACTIONS=", "TMPDIR="+r.path("tmp"))
	r.write("test.yaml", scenario)
	return r
}

// newRun prepares `runner run`, on the emulated device.
func newRun(t *testing.T, scenario string, flags ...string) *runner {
	t.Helper()
	return newRunner(t, scenario, append([]string{"run", "--device", "emulated", "--json", "results.json"}, flags...)...)
}

func (r *runner) path(name string) string { return filepath.Join(r.Dir, name) }

func (r *runner) write(name, text string) { must(r.t, os.WriteFile(r.path(name), []byte(text), 0o666)) }

// end starts the runner unless it has started, waits for it, and gives its exit status.
func (r *runner) end() int {
	r.t.Helper()
	if r.Process == nil {
		must(r.t, r.Start())
	}
	if err := r.Wait(); !errors.As(err, new(*exec.ExitError)) {
		must(r.t, err)
	}
	return r.ProcessState.ExitCode()
}

// endWith is end, and fails the test on any other status.
func (r *runner) endWith(status int) *runner {
	r.t.Helper()
	if got := r.end(); got != status {
		r.t.Fatalf("exit status %d, want %d:\n%.8000s", got, status, &r.console)
	}
	return r
}

func (r *runner) results() (record results.Run) {
	r.t.Helper()
	text, err := os.ReadFile(r.path("results.json"))
	if err = cmp.Or(err, json.Unmarshal(text, &record)); err != nil {
		r.t.Fatalf("%v:\n%.8000s", err, &r.console)
	}
	return record
}

// entry is one line of the journal.
type entry struct {
	pid  int
	text string
}

func (r *runner) journal() (entries []entry) {
	text, _ := os.ReadFile(r.path(journalName)) // The first note makes it.
	for line := range strings.Lines(string(text)) {
		number, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		pid, _ := strconv.Atoi(number)
		entries = append(entries, entry{pid, text})
	}
	return entries
}

// startUntil starts the runner, and waits for a note.
func (r *runner) startUntil(text string) {
	r.t.Helper()
	must(r.t, r.Start())
	eventually(r.t, "the note "+text, func() bool {
		if !alive(r.Process.Pid) {
			r.t.Fatalf("exit status %d before the note %q:\n%s", r.end(), text, &r.console)
		}
		return slices.ContainsFunc(r.journal(), func(e entry) bool { return e.text == text })
	})
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func needUCX(t *testing.T) {
	t.Helper()
	r := newRun(t, "steps: [assert: true]", "--require", "ucx")
	if r.end() != 0 {
		setuptest.Lacks(t, &r.console)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
