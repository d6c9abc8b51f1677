package ucx

import (
	"cmp"
	"os"
	"path/filepath"

	"scenariorunner/native/dl"
)

// NamedFolder gives the folder of the libraries under a prefix, or for "" under $RUNNER_UCX.
// It gives "" if neither names an install.
func NamedFolder(prefix string) string {
	prefix = cmp.Or(prefix, os.Getenv("RUNNER_UCX"))
	if prefix == "" {
		return ""
	}
	// Under a prefix that has no UCX, whatever a program finds is another copy.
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
