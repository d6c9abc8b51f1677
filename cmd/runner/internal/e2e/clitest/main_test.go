// Package clitest tests the command line by scripts, and the examples of the manual.
package clitest

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"scenariorunner/engine/cli"
	"scenariorunner/ops/builtin"
	"scenariorunner/ops/optest"
	"scenariorunner/scenarios"
)

var update = flag.Bool("update", false, "rewrite the expected output in the scripts")

// root is the module's folder.
var root, _ = filepath.Abs("../../../../..")

func TestMain(m *testing.M) {
	optest.Main(m, cli.Program{Ops: builtin.Ops(), Suite: scenarios.Suite}, nil)
}

func TestScripts(t *testing.T) {
	installs := strings.Split(os.Getenv("RUNNER_TEST_UCX"), ":")
	testscript.Run(t, testscript.Params{
		Dir:           "testdata",
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Setenv("RUNNER_UCX", os.Getenv("RUNNER_UCX"))
			env.Setenv("OLD", installs[0])
			env.Setenv("NEW", installs[len(installs)-1])
			return nil
		},
		Condition: func(name string) (bool, error) {
			switch name {
			case "can-mount":
				err := exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "none", t.TempDir()).Run()
				return err == nil, nil
			case "two-installs":
				return len(installs) > 1, nil
			default:
				return false, nil
			}
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits is the script command `exits STATUS COMMAND…`.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("the exit status is %d, want %s", status, args[0])
	}
}

// runIn runs a command in a folder, and gives its exit status and all that it printed.
func runIn(t *testing.T, dir string, command ...string) (int, string) {
	t.Helper()
	r := optest.Command(t, command...)
	r.Dir = dir
	status := r.End()
	return status, r.Console.String()
}

// succeed is runIn for a command that must exit with 0.
func succeed(t *testing.T, dir string, command ...string) string {
	t.Helper()
	status, output := runIn(t, dir, command...)
	if status != 0 {
		t.Fatalf("%q exited with %d:\n%s", command, status, output)
	}
	return output
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}
