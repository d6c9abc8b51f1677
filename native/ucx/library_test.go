package ucx

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"scenariorunner/native/setup/setuptest"
)

func TestMain(m *testing.M) {
	for name, value := range DefaultEnv(false) {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	if os.Getenv("UCX_TEST_PROBE") != "" {
		info, err := Version(os.Args[1])
		fmt.Print(info.Path, " ", err, " ", errors.Is(err, ErrNotFound))
		return
	}
	setuptest.UseUCX()
	m.Run()
}

func open(t *testing.T) *Context {
	t.Helper()
	c, err := Open("")
	if errors.Is(err, ErrNotFound) {
		setuptest.Lacks(t, err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestProbe(t *testing.T) {
	open(t)
	info, err := Probe("")
	if err != nil || !regexp.MustCompile(`^1\.\d+\.\d+$`).MatchString(info.Version) ||
		filepath.Base(info.Path) != libucp || !slices.Contains(info.Transports, "tcp") {
		t.Errorf("Probe = %+v, %v", info, err)
	}
	if _, err := Version("/another"); err == nil {
		t.Error("a second UCX was loaded into one process")
	}
}

// TestSearch runs a copy of the test binary, since a process loads UCX once and looks beside itself.
func TestSearch(t *testing.T) {
	folder := filepath.Dir(open(t).Info().Path)
	root := t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	self, err := os.ReadFile("/proc/self/exe")
	must(err)
	binary := filepath.Join(root, "bin/runner")
	must(os.Mkdir(filepath.Dir(binary), 0o700))
	must(os.WriteFile(binary, self, 0o700))
	install := func(lib string) {
		must(os.MkdirAll(filepath.Dir(filepath.Join(root, lib)), 0o700))
		must(os.Symlink(folder, filepath.Join(root, lib)))
	}
	expect := func(prefix, variable, want string) {
		t.Helper()
		cmd := exec.Command(binary, prefix)
		cmd.Dir = root
		cmd.Env = append(os.Environ(), "UCX_TEST_PROBE=1", "RUNNER_UCX="+variable)
		if out, err := cmd.CombinedOutput(); err != nil || !regexp.MustCompile(want).Match(out) {
			t.Errorf("prefix %q, RUNNER_UCX %q: got %q, %v; want %s", prefix, variable, out, err, want)
		}
	}

	install(".deps/ucx/lib/" + triplet())
	expect("", "", `/\.deps/ucx/lib/.*/libucp.so.0 <nil>`)
	install("lib/runner/ucx/lib")
	expect("", "", `/lib/runner/ucx/lib/libucp.so.0 <nil>`)
	install("named/lib64")
	expect("", "named", `/named/lib64/libucp.so.0 <nil>`)
	expect(".deps/ucx", "named", `/\.deps/ucx/`)

	expect("bin", "", `bin has no libucp.* false$`)
	expect("", "bin", `bin has no libucp.* false$`)
	must(os.MkdirAll(filepath.Join(root, "broken/lib"), 0o700))
	must(os.WriteFile(filepath.Join(root, "broken/lib", libucp), nil, 0o600))
	expect("broken", "", `load .*/broken/lib/.* false$`)
}

func TestDeclarationsMatchTheHeaders(t *testing.T) {
	prefixes := filepath.SplitList(cmp.Or(os.Getenv("RUNNER_TEST_UCX"), os.Getenv("RUNNER_UCX"), "/usr"))
	declarations, err := os.ReadFile("abi.h")
	if err != nil {
		t.Fatal(err)
	}
	// All edits but the first plant a bug, which the check must catch.
	edits := []struct{ from, to string }{
		{},
		{"(UCP_FEATURE_WAKEUP, 1 << 4)", "(UCP_FEATURE_WAKEUP, 1 << 3)"},
		{"cpu_mask[16]", "cpu_mask[8]"},
		{"ucp_request_cancel, UX_WORKER,", "ucp_request_cancel,"},
	}
	for _, prefix := range prefixes {
		include := filepath.Join(prefix, "include")
		if _, err := os.Stat(filepath.Join(include, "ucp/api/ucp.h")); err != nil {
			setuptest.Lacks(t, fmt.Sprintf("%s has no UCX headers (RUNNER_TEST_UCX lists prefixes that have)", prefix))
		}
		for _, edit := range edits {
			ours := t.TempDir()
			edited := strings.Replace(string(declarations), edit.from, edit.to, 1)
			if err := os.WriteFile(filepath.Join(ours, "abi.h"), []byte(edited), 0o600); err != nil {
				t.Fatal(err)
			}
			compile := exec.Command("cc", "-fsyntax-only", "-I", ours, "-I", include, "testdata/abi_check.c")
			out, err := compile.CombinedOutput()
			if planted := edit.from != ""; (err != nil) != planted {
				t.Errorf("%s, with the edit %q: %v\n%s", prefix, edit, err, out)
			}
		}
	}
}
