// Package setuptest lets tests find what has been set up for them, and deal with what has not.
package setuptest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// UseUCX points this process and its children at the UCX that make has set up,
// unless RUNNER_UCX names another. A test binary is not where the runner looks for it.
func UseUCX() { use("RUNNER_UCX", ".deps/ucx") }

// UseNIXL is [UseUCX] for the NIXL of `make nixl`, and RUNNER_NIXL.
func UseNIXL() { use("RUNNER_NIXL", ".deps/wheel/nixl") }

// NVRTC is [UseUCX] for the NVRTC of `make nvrtc`, and RUNNER_NVRTC. It gives that variable's value.
func NVRTC() string {
	use("RUNNER_NVRTC", ".deps/conda/nvrtc")
	return os.Getenv("RUNNER_NVRTC")
}

func use(variable, install string) {
	if os.Getenv(variable) != "" {
		return
	}
	for dir, _ := os.Getwd(); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if prefix := filepath.Join(dir, install); exists(prefix) {
			_ = os.Setenv(variable, prefix) // The name is valid.
			return
		} else if exists(filepath.Join(dir, "go.mod")) {
			return
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Lacks skips a test that the machine lacks something for. With
// RUNNER_TEST_STRICT set, as in this project's CI, it fails the test.
func Lacks(t testing.TB, cause any) {
	t.Helper()
	if os.Getenv("RUNNER_TEST_STRICT") != "" {
		t.Fatal(cause)
	}
	t.Skip(cause)
}

// Tool gives the path of a program that the test needs.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Lacks(t, err)
	}
	return path
}
