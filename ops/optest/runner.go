package optest

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"scenariorunner/engine"
	"scenariorunner/native/setup/setuptest"
)

// Runner is one command line, which a test may change, start and signal before it calls End.
type Runner struct {
	*exec.Cmd
	// Console is all that it printed. Read it only after End.
	Console bytes.Buffer
	t       testing.TB
}

// Command prepares a command line, such as "runner", "check", "a.yaml". It is killed if the test ends first.
func Command(t testing.TB, words ...string) *Runner {
	r := &Runner{Cmd: exec.CommandContext(t.Context(), words[0], words[1:]...), t: t}
	r.Env = os.Environ()
	r.Stdout = &r.Console
	r.Stderr = &r.Console
	r.WaitDelay = grace
	t.Cleanup(func() {
		if r.Process != nil && r.ProcessState == nil {
			_ = r.Wait() // The test gave up on it.
		}
	})
	return r
}

// Plant chooses one of the program's [Bugs], or none for "".
func (r *Runner) Plant(bug string) *Runner {
	r.Env = append(r.Env, BugVariable+"="+bug)
	return r
}

// End starts the command unless it has started, waits for it, and gives its exit status.
func (r *Runner) End() int {
	r.t.Helper()
	wait := r.Wait
	if r.Process == nil {
		wait = r.Run
	}
	if err := wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		r.t.Fatalf("%q: %v\n%.8000s", r.Args, err, &r.Console)
	}
	return r.ProcessState.ExitCode()
}

// EndWith is End, and fails the test on any other status.
func (r *Runner) EndWith(status int) *Runner {
	r.t.Helper()
	if got := r.End(); got != status {
		r.t.Fatalf("%q: exit status %d, want %d:\n%.8000s", r.Args, got, status, &r.Console)
	}
	return r
}

// Outcome is how a command ended.
type Outcome struct {
	engine.Results
	Exit int
	// Console is all that the runner printed for people.
	Console string
	// Out is the --out of a [Run].
	Out string
}

// Outcome ends the command unless it has ended, and reads the file that follows
// its --json. Only a command that was refused, with the status 2, may lack that.
func (r *Runner) Outcome() Outcome {
	r.t.Helper()
	if r.ProcessState == nil {
		r.End()
	}
	o := Outcome{Exit: r.ProcessState.ExitCode(), Console: r.Console.String()}
	flag := slices.Index(r.Args, "--json")
	if flag < 0 {
		r.t.Fatalf("%q has no --json", r.Args)
	}
	path := r.Args[flag+1]
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.Dir, path)
	}
	if results, err := engine.ReadResults(path); err == nil {
		o.Results = *results
	} else if o.Exit != 2 {
		r.t.Fatalf("exit status %d: %v\n%.8000s", o.Exit, err, o.Console)
	}
	return o
}

// Failed gives the cases with the status fail.
func (o Outcome) Failed() []engine.Case {
	return slices.DeleteFunc(slices.Clone(o.Cases), func(c engine.Case) bool { return c.Status != "fail" })
}

// lacks holds, for each word of --require, a function that gives why the machine lacks it, or "".
var lacks sync.Map

// Need skips the test, or fails it under RUNNER_TEST_STRICT, unless the machine offers this word of `requires`.
func Need(t testing.TB, word string) {
	t.Helper()
	ask, _ := lacks.LoadOrStore(word, sync.OnceValue(func() string {
		doctor := exec.Command(runnerName, append([]string{"doctor", "--require", word}, emulateDevice...)...)
		if output, err := doctor.CombinedOutput(); err != nil {
			return string(output) + err.Error()
		}
		return ""
	}))
	if cause := ask.(func() string)(); cause != "" {
		setuptest.Lacks(t, cause)
	}
}

// Eventually fails the test unless the condition comes true, within a time that only a hang exceeds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for this: %s", what)
		}
	}
}
