package ucx

import (
	"cmp"
	"os"
	"path/filepath"

	"scenariorunner/native/dl"
	"scenariorunner/native/redirect"
)

// NamedInstall describes the UCX under a prefix, or for "" under $RUNNER_UCX. It reports false if neither names one.
func NamedInstall(prefix string) (redirect.Install, bool) {
	prefix = cmp.Or(prefix, os.Getenv("RUNNER_UCX"))
	if prefix == "" {
		return redirect.Install{}, false
	}
	// Under a prefix that has no UCX, whatever a program finds is another copy.
	folder := cmp.Or(libraryFolder(prefix), prefix)
	if absolute, err := filepath.Abs(folder); err == nil {
		folder = absolute
	}
	return redirect.Install{
		Title:     "UCX",
		Folder:    folder,
		Libraries: []string{libucp, "libuct.so.0", "libucs.so.0", "libucm.so.0", "libucs_signal.so.0"},
		Mark:      "UCP API version is incompatible: required >= %d.%d, actual %s",
	}, true
}

// DefaultLibrary gives the path of the libucp that a new process would take if no install is named, or "".
func DefaultLibrary() (string, error) {
	folder, err := locate("")
	if folder != "" || err != nil {
		return filepath.Join(folder, libucp), err
	}
	found, err := dl.Search(libucp)
	return found[libucp], err
}
