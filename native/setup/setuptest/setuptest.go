// Package setuptest lets tests find the libraries and tools that they need, and skip or fail without them.
package setuptest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// UseUCX points this process and its children at the UCX that make has set up,
// unless RUNNER_UCX names another. The runner finds that UCX from its own
// place in bin/, which a test binary does not share.
func UseUCX() { use("RUNNER_UCX", ".deps/ucx") }

// UseNIXL is [UseUCX] for the NIXL of `make nixl`, and RUNNER_NIXL.
func UseNIXL() { use("RUNNER_NIXL", ".deps/wheel/nixl") }

// NVRTC is [UseUCX] for the NVRTC of `make nvrtc`, and RUNNER_NVRTC. It gives that variable's value.
func NVRTC() string {
	use("RUNNER_NVRTC", ".deps/conda/nvrtc")
	return os.Getenv("RUNNER_NVRTC")
}

// Python gives the interpreter of an environment that prefix.sh sets up: python-torch or python-nixl.
func Python(t testing.TB, environment string) string {
	t.Helper()
	path := find(".deps/conda/" + environment + "/bin/python")
	if path == "" {
		Lacks(t, "it needs the Python of native/setup/prefix.sh "+environment)
	}
	return path
}

// UCXVersion gives the prefix of a minor version of UCX that prefix.sh gets from conda-forge, such as "1.17".
func UCXVersion(t testing.TB, version string) string {
	t.Helper()
	environment := "ucx-" + version
	if version == "1.22" {
		environment = "ucx" // The newest is the one that make gets.
	}
	prefix := find(".deps/conda/" + environment)
	if prefix == "" {
		Lacks(t, "it needs native/setup/prefix.sh ucx-"+version)
	}
	return prefix
}

// use sets an unset variable to an install, if the install exists.
func use(variable, install string) {
	if prefix := find(install); prefix != "" && os.Getenv(variable) == "" {
		_ = os.Setenv(variable, prefix) // The name is valid.
	}
}

// find looks for a path from the working directory upwards, as far as the module's root. It gives "" for none.
func find(path string) string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if found := filepath.Join(dir, path); exists(found) {
			return found
		}
		if exists(filepath.Join(dir, "go.mod")) {
			break
		}
		dir = filepath.Dir(dir)
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Lacks skips a test because the machine lacks something that it needs. With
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
