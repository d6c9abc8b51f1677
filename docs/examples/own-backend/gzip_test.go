package main

import (
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"scenariorunner/ops/optest"
)

func TestMain(m *testing.M) { optest.Main(m, program(), bugs) }

// TestScripts adds the command `exits STATUS LINE`, for a line of the shell.
func TestScripts(t *testing.T) {
	exits := func(ts *testscript.TestScript, _ bool, args []string) {
		status := 0
		if exit, ok := ts.Exec("/bin/sh", "-c", args[1]).(*exec.ExitError); ok {
			status = exit.ExitCode()
		}
		if strconv.Itoa(status) != args[0] {
			ts.Fatalf("the exit status is %d, want %s", status, args[0])
		}
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata", Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			env.Setenv("RUNNER_UCX", os.Getenv("RUNNER_UCX"))
			return nil
		},
	})
}
