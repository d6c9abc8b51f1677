package workertest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

const floodLines = 300_000

func flood(text string) string {
	var all strings.Builder
	for i := range floodLines {
		fmt.Fprintln(&all, text, i)
	}
	return all.String()
}

var floodOp = &ops.Spec[textArgs, ops.None]{
	Name: "test.flood", Help: "Prints several MiB.",
	Run: func(_ ops.Call, args textArgs) (ops.None, error) {
		_, err := os.Stdout.WriteString(flood(args.Text))
		return ops.None{}, err
	},
}

func TestLogsHoldEachCasesWholeOutput(t *testing.T) {
	r := newRun(t, `procs: {peer: {}}
matrix: {word: [../../up, ..-..-up, "a b"]}
steps:
  - test.flood: {text: $(word)}
  - {test.print: {text: first}, proc: peer}
  - proc.kill: {name: peer}
  - {test.print: {text: $(word)}, proc: peer}`, "--logs", "-j1", "--repeat", "2")
	folders := map[string]bool{}
	for _, c := range r.endWith(0).Outcome().Cases {
		word := c.Axes[0].Value
		folders[c.Logs] = true
		if filepath.Dir(c.Logs) != "runner-out/logs" {
			t.Fatalf("%s has its logs in %q", c.ID, c.Logs)
		}
		main := r.read(c.Logs + "/main.log")
		peer := r.read(c.Logs + "/peer.log")
		if main != flood(word) || peer != "first\n"+word+"\n" {
			t.Errorf("%s: main has %d bytes of %d, and peer %q", c.ID, len(main), len(flood(word)), peer)
		}
	}
	if len(folders) != 6 {
		t.Errorf("6 cases share %v", folders)
	}
}

func TestLogsKeepEachAttemptAndAReplay(t *testing.T) {
	r := newRun(t, "steps: [test.break: {by: abort}]", "--logs", "--retries", "1")
	c := r.endWith(1).Outcome().Cases[0]
	replay := r.again("replay", "--logs", "--out", "again", "--json", "replay.json", c.Bundle)
	replayed := replay.endWith(1).Outcome().Cases[0]
	for _, name := range []string{c.Logs + "/main.log", c.Logs + "/main.attempt-2.log", replayed.Logs + "/main.log"} {
		if text := r.read(name); text != lastWords+"\n" {
			t.Errorf("%s holds %q", name, text)
		}
	}
}

func TestLogsAreWrittenAsTheyCome(t *testing.T) {
	r := newRun(t, "steps: [test.print: {text: early}, test.note: {text: printed}, test.await: {text: go}]", "--logs")
	r.startUntil("printed")
	optest.Eventually(t, "the line in the file", func() bool {
		paths, _ := filepath.Glob(r.path("runner-out/logs/*/main.log"))
		text, _ := os.ReadFile(strings.Join(paths, ""))
		return string(text) == "early\n"
	})
	r.write("go", "")
	r.endWith(0)
}

func TestLogsStayUnderOut(t *testing.T) {
	r := newRun(t, "steps: [test.print: {text: a}]", "--logs")
	elsewhere := t.TempDir()
	must(t, os.Mkdir(r.path("runner-out"), 0o777))
	must(t, os.Symlink(elsewhere, r.path("runner-out/logs")))
	text := r.endWith(0).Console.String()
	written, _ := os.ReadDir(elsewhere)
	if len(written) > 0 || !strings.Contains(text, "--logs lacks output of the process main") {
		t.Errorf("it wrote %v, and said:\n%s", written, text)
	}
}

func TestVerboseShowsOutputBeforeItsStep(t *testing.T) {
	r := newRun(t, "name: loud\n"+`steps: [test.print: {text: "red \e[31m"}, sleep: 1ms]`, "-v")
	text := r.endWith(0).Console.String()
	before, _, _ := strings.Cut(text, "test.print")
	if !strings.Contains(before, `loud  main | red \x1b[31m`) || exists(r.path("runner-out")) {
		t.Errorf("it printed:\n%s", text)
	}
}
