package nixl

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// ErrNotFound means that no install was named and the machine has no NIXL.
var ErrNotFound = errors.New("no NIXL " + oldestVersion + " or later was found " +
	"(pip install --no-deps --target DIR nixl-cu12 nvidia-cuda-runtime-cu12, then give --nixl DIR)")

const (
	apiLibrary  = "libnixl_capi.so"
	coreLibrary = "libnixl.so"
)

// locate gives the path of the C API, or its bare name to leave the search to the system.
func locate(dir string) (string, error) {
	if dir != "" {
		path := apiIn(dir)
		if path == "" {
			return "", explainMissingAPI(dir)
		}
		return path, nil
	}
	executable, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("look for NIXL beside the runner: %w", err)
	}
	if path := apiIn(filepath.Join(filepath.Dir(executable), "../.deps/wheel/nixl")); path != "" {
		return path, nil
	}
	return apiLibrary, nil
}

// explainMissingAPI gives the error for a named folder that has no C API.
func explainMissingAPI(dir string) error {
	for _, core := range librariesIn(dir, coreLibrary) {
		if version := versionOf(filepath.Dir(core)); isTooOld(version) {
			return fmt.Errorf("%s has NIXL %s, which is too old (%s)", dir, version, versionNeeded)
		}
	}
	return fmt.Errorf("%s has no %s "+
		"(--nixl and RUNNER_NIXL take an install prefix, or a site-packages that holds NIXL's wheel)",
		dir, apiLibrary)
}

// apiIn gives the C API of a prefix or of a site-packages, or "".
func apiIn(dir string) string {
	apis := librariesIn(dir, apiLibrary)
	switch len(apis) {
	case 0:
		return ""
	case 1:
		return apis[0]
	}
	return chooseWheel(apis)
}

// librariesIn gives the copies of a library under a prefix, or else those of the wheels in a site-packages.
func librariesIn(dir, library string) []string {
	for _, folder := range []string{"lib", "lib64", "lib/*-linux-gnu", ".nixl*.mesonpy.libs"} {
		if found := globIn(dir, folder+"/"+library); len(found) > 0 {
			return found
		}
	}
	return nil
}

// globIn gives the paths under dir that match the pattern, sorted. The name of dir is not taken as a pattern.
func globIn(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern)
	var paths []string
	for _, name := range names {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}
