// Package workertest tests the whole engine with real processes, signals and libraries.
package workertest

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"scenariorunner/engine/cli"
	"scenariorunner/ops"
	"scenariorunner/ops/builtin"
	"scenariorunner/ops/optest"
)

func TestMain(m *testing.M) {
	others := []ops.Op{fileOp, callOp, floodOp, shelfOp, sizesOp}
	list := slices.Concat(builtin.Ops(), testOps(), keyOps, excuseOps, others)
	optest.Main(m, cli.Program{Ops: list}, bugs(list))
}

// runner is one call of the command line, in a folder and a process group of its own. The folder holds test.yaml.
type runner struct {
	*optest.Runner
	t *testing.T
}

func newRunner(t *testing.T, scenario string, args ...string) *runner {
	t.Helper()
	words := slices.Concat([]string{"runner"}, args, []string{"test.yaml"})
	r := &runner{Runner: optest.Command(t, words...), t: t}
	r.Dir = t.TempDir()
	r.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(t, os.Mkdir(r.path("tmp"), 0o777))
	r.Env = append(r.Env, "TMPDIR="+r.path("tmp"))
	r.write("test.yaml", scenario)
	return r
}

// newRun prepares `runner run`, on the emulated device.
func newRun(t *testing.T, scenario string, flags ...string) *runner {
	t.Helper()
	args := append([]string{"run", "--device", "emulated", "--json", "results.json"}, flags...)
	return newRunner(t, scenario, args...)
}

func (r *runner) path(name string) string { return filepath.Join(r.Dir, name) }

func (r *runner) write(name, text string) { must(r.t, os.WriteFile(r.path(name), []byte(text), 0o666)) }

func (r *runner) read(name string) string {
	r.t.Helper()
	text, err := os.ReadFile(r.path(name))
	must(r.t, err)
	return string(text)
}

// again prepares another command in the same folder.
func (r *runner) again(args ...string) *runner {
	next := &runner{Runner: optest.Command(r.t, append([]string{"runner"}, args...)...), t: r.t}
	next.Dir = r.Dir
	next.Env = slices.Clone(r.Env)
	return next
}

// endWith is EndWith, and keeps the folder at hand.
func (r *runner) endWith(status int) *runner {
	r.t.Helper()
	r.EndWith(status)
	return r
}

// journalEntry is one line of the journal.
type journalEntry struct {
	pid  int
	text string
}

func (r *runner) journal() []journalEntry {
	var entries []journalEntry
	text, _ := os.ReadFile(r.path(journalName)) // The first note makes it.
	for line := range strings.Lines(string(text)) {
		number, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		pid, _ := strconv.Atoi(number)
		entries = append(entries, journalEntry{pid: pid, text: text})
	}
	return entries
}

// startUntil starts the runner, and waits for a note.
func (r *runner) startUntil(text string) {
	r.t.Helper()
	must(r.t, r.Start())
	optest.Eventually(r.t, "the note "+text, func() bool {
		if !alive(r.Process.Pid) {
			r.t.Fatalf("exit status %d before the note %q:\n%s", r.End(), text, &r.Console)
		}
		return slices.ContainsFunc(r.journal(), func(e journalEntry) bool { return e.text == text })
	})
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
