package nixl

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// ErrNotFound means that no install was named and the machine has no NIXL.
var ErrNotFound = errors.New("no NIXL was found (run make nixl, or give --nixl DIR)")

const apiLibrary = "libnixl_capi.so"

// locate gives the path of the C API, or its bare name to leave the search to the system.
func locate(dir string) (string, error) {
	if dir != "" {
		path := apiIn(dir)
		if path == "" {
			return "", fmt.Errorf("%s has no %s "+
				"(--nixl and RUNNER_NIXL take an install prefix, or a site-packages that holds NIXL's wheel)",
				dir, apiLibrary)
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

// apiIn gives the C API of a prefix or of a site-packages, or "".
// Of two wheels it takes the wheel for the older CUDA, which every driver serves.
func apiIn(dir string) string {
	for _, folder := range []string{"lib", "lib64", "lib/*-linux-gnu", ".nixl*.mesonpy.libs"} {
		if found := globIn(dir, folder+"/"+apiLibrary); len(found) > 0 {
			return found[0]
		}
	}
	return ""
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

// pluginOf gives the file that NIXL will take for its UCX plug-in.
func pluginOf(api string) string {
	folder := cmp.Or(os.Getenv("NIXL_PLUGIN_DIR"), filepath.Join(filepath.Dir(api), "plugins"))
	path, _ := filepath.Abs(filepath.Join(folder, "libplugin_UCX.so"))
	return path
}

// runtimesBeside gives the CUDA runtimes of the site-packages whose wheel has this C API.
func runtimesBeside(api string) []string {
	site := filepath.Dir(filepath.Dir(api))
	return globIn(site, "nvidia/*/lib/libcudart.so.*")
}

var versionLine = regexp.MustCompile(`(?m)^Version: (\S+)`)

// versionOf reads the version of the libraries in a folder from their package's records.
// The C API has no call for it.
func versionOf(folder string) string {
	records := []string{filepath.Join(folder, "pkgconfig/nixl.pc")}
	// A wheel keeps its libraries in .NAME.mesonpy.libs, and its records beside that folder.
	if hidden, ok := strings.CutSuffix(filepath.Base(folder), ".mesonpy.libs"); ok {
		wheel := strings.TrimPrefix(hidden, ".")
		records = append(records, globIn(filepath.Dir(folder), wheel+"-*.dist-info/METADATA")...)
	}
	for _, record := range records {
		text, _ := os.ReadFile(record)
		if found := versionLine.FindSubmatch(text); found != nil {
			return string(found[1])
		}
	}
	return "unknown"
}
