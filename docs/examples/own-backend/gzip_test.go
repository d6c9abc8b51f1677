package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"scenariorunner/ops/optest"
)

func TestMain(m *testing.M) { optest.Main(m, program(), bugs) }

// TestScripts runs the scripts in testdata.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			env.Setenv("RUNNER_UCX", os.Getenv("RUNNER_UCX"))
			return nil
		},
	})
}

// exits is the scripts' command `exits STATUS LINE`. It runs a line of the shell, and checks its exit status.
func exits(script *testscript.TestScript, _ bool, args []string) {
	want, line := args[0], args[1]
	err := script.Exec("/bin/sh", "-c", line)
	status := 0
	if exit, exited := errors.AsType[*exec.ExitError](err); exited {
		status = exit.ExitCode()
	} else {
		script.Check(err)
	}
	if strconv.Itoa(status) != want {
		script.Fatalf("the exit status is %d, want %s", status, want)
	}
}
