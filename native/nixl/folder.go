package nixl

import (
	"path/filepath"

	"scenariorunner/native/dl"
)

// NamedFolder gives the folder of the libraries under a prefix or a site-packages, or "" for "".
func NamedFolder(dir string) string {
	api := apiIn(dir)
	if dir == "" || api == "" {
		return dir // Under a folder that has no NIXL, whatever a program finds is another copy.
	}
	return filepath.Dir(api)
}

// DefaultLibrary gives the path of the C API that a new process would take if no install is named, or "".
func DefaultLibrary() (string, error) {
	path, err := locate("")
	if err != nil || path != apiLibrary {
		return path, err
	}
	found, err := dl.Search(apiLibrary)
	return found[apiLibrary], err
}
