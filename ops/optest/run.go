package optest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"scenariorunner/engine"
	"scenariorunner/ops"
)

// Suite is the folder of the built-in scenarios, as the tests of a built-in family see it.
const Suite = "../../scenarios/"

// Scenario gives the file in [Suite] of a scenario such as "gdr/raw".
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

// Run runs `runner run` with the arguments, on the emulated device, with the named bug or with none for "".
func Run(t testing.TB, bug string, args ...string) Outcome {
	t.Helper()
	out := t.TempDir()
	results := filepath.Join(t.TempDir(), "results.json")
	words := slices.Concat([]string{runnerName, "run", "--json", results, "--out", out}, emulateDevice, args)
	o := Command(t, words...).Plant(bug).Outcome()
	o.Out = out
	return o
}

// Pass is Run with no bug. It fails the test unless every case ran and none failed.
func Pass(t testing.TB, args ...string) Outcome {
	t.Helper()
	o := Run(t, "", append([]string{"--fail-on-skip"}, args...)...)
	if o.Exit != 0 {
		t.Fatalf("exit status %d:\n%s", o.Exit, o.Console)
	}
	return o
}

// Refuse is Run with no bug. It fails the test unless the file is refused before the run, in all these words.
func Refuse(t testing.TB, file string, says ...string) {
	t.Helper()
	o := Run(t, "", file)
	unsaid := func(words string) bool { return !strings.Contains(o.Console, words) }
	if o.Exit != 2 || slices.ContainsFunc(says, unsaid) {
		t.Errorf("exit status %d, want 2 and %q:\n%s", o.Exit, says, o.Console)
	}
}

// Want is the failure by which a bug shows. It needs Code, and Line or At:
// a test that takes any failure is passed by a busy machine.
type Want struct {
	Code ops.Code
	Line int
	// At is a part of the line's text. Unlike Line, it holds when others edit the file above it.
	At string
	// Says is a part of the message.
	Says string
}

// check gives how the failure differs from the wanted one, or nil.
func (w Want) check(f *engine.Failure) error {
	var text string
	if i := slices.IndexFunc(f.Source, func(line engine.SourceLine) bool { return line.Number == f.Line }); i >= 0 {
		text = f.Source[i].Text
	}
	got := fmt.Sprintf("got %s at line %d, %q", f.Code, f.Line, strings.TrimSpace(text))
	atWantedLine := (w.Line == 0 || f.Line == w.Line) && strings.Contains(text, w.At)
	switch {
	case w.Code == "" || w.Line == 0 && w.At == "":
		return fmt.Errorf("%s, and the test does not say which code and line it wants", got)
	case f.Mistake:
		return fmt.Errorf("%s, which is a mistake in the scenario", got)
	case f.Code != w.Code || !atWantedLine || !strings.Contains(f.Message, w.Says):
		return fmt.Errorf("%s; want %+v", got, w)
	}
	return nil
}

// Catch is Run with a bug, and then [Outcome.Caught].
// With --fail-fast give -j1, so that the first failure is always the same.
func Catch(t testing.TB, bug string, want Want, args ...string) Outcome {
	t.Helper()
	o := Run(t, bug, args...)
	o.Caught(t, want)
	return o
}

// Caught fails the test unless the run failed, and its first failure is the wanted one.
func (o Outcome) Caught(t testing.TB, want Want) {
	t.Helper()
	failed := o.Failed()
	if o.Exit != 1 || len(failed) == 0 {
		t.Fatalf("the bug was not caught: exit status %d\n%.8000s", o.Exit, o.Console)
	}
	if err := want.check(failed[0].Failure); err != nil {
		t.Fatalf("%s: %v\n%.8000s", failed[0].ID, err, o.Console)
	}
}
