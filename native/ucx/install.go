package ucx

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"scenariorunner/native/dl"
)

// NamedFolder gives the folder of the libraries under a prefix, or for "" under $RUNNER_UCX.
// It gives "" if neither names an install.
func NamedFolder(prefix string) string {
	prefix = cmp.Or(prefix, os.Getenv("RUNNER_UCX"))
	if prefix == "" {
		return ""
	}
	// A prefix that has no UCX stands as the folder, so any UCX that a program finds counts as another copy.
	folder := cmp.Or(libraryFolder(prefix), prefix)
	if absolute, err := filepath.Abs(folder); err == nil {
		return absolute
	}
	return folder
}

// DefaultLibrary gives the path of the libucp that a new process would take if no install is named, or "".
func DefaultLibrary() (string, error) {
	folder, err := locate("")
	if err != nil {
		return "", err
	}
	if folder != "" {
		return filepath.Join(folder, libucp), nil
	}
	found, err := dl.Search(libucp)
	return found[libucp], err
}

// locate gives the folder that holds libucp, or "" to leave the search to the system.
func locate(prefix string) (string, error) {
	prefix = cmp.Or(prefix, os.Getenv("RUNNER_UCX"))
	if prefix == "" {
		return locateBesideRunner()
	}
	folder := libraryFolder(prefix)
	if folder == "" {
		return "", fmt.Errorf("%s has no %s in lib, lib64 or lib/%s (--ucx and RUNNER_UCX take an install prefix)",
			prefix, libucp, triplet())
	}
	return filepath.Abs(folder)
}

// locateBesideRunner gives the folder of the UCX that came with an installed runner, or with a checkout, or "".
func locateBesideRunner() (string, error) {
	executable, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("look for UCX beside the runner: %w", err)
	}
	root := filepath.Dir(filepath.Dir(executable))
	for _, prefix := range []string{"lib/runner/ucx", ".deps/ucx"} {
		if folder := libraryFolder(filepath.Join(root, prefix)); folder != "" {
			return folder, nil
		}
	}
	return "", nil
}

// libraryFolder gives the folder of the prefix that holds libucp, or "".
func libraryFolder(prefix string) string {
	for _, name := range []string{"lib", "lib64", "lib/" + triplet()} {
		folder := filepath.Join(prefix, name)
		if _, err := os.Lstat(filepath.Join(folder, libucp)); err == nil {
			return folder
		}
	}
	return ""
}

// triplet is Debian's name for this platform.
func triplet() string {
	machines := map[string]string{"amd64": "x86_64", "arm64": "aarch64", "ppc64le": "powerpc64le"}
	return cmp.Or(machines[runtime.GOARCH], runtime.GOARCH) + "-linux-gnu"
}
