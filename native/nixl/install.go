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
		if path := apiIn(dir); path != "" {
			return path, nil
		}
		return "", fmt.Errorf("%s has no %s (--nixl and RUNNER_NIXL take an install prefix, or a site-packages that holds NIXL's wheel)", dir, apiLibrary)
	}
	executable, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("look for NIXL beside the runner: %w", err)
	}
	return cmp.Or(apiIn(filepath.Join(filepath.Dir(executable), "../.deps/wheel/nixl")), apiLibrary), nil
}

// apiIn gives the C API of a prefix or of a site-packages, or "". Of two wheels
// it takes the one for the older CUDA, which every driver serves.
func apiIn(dir string) string {
	for _, folder := range []string{"lib", "lib64", "lib/*-linux-gnu", ".nixl*.mesonpy.libs"} {
		if found, _ := fs.Glob(os.DirFS(dir), folder+"/"+apiLibrary); found != nil {
			return filepath.Join(dir, found[0])
		}
	}
	return ""
}

// pluginOf gives the file that NIXL will take for its UCX plug-in.
func pluginOf(api string) string {
	path, _ := filepath.Abs(filepath.Join(cmp.Or(os.Getenv("NIXL_PLUGIN_DIR"), filepath.Join(filepath.Dir(api), "plugins")), "libplugin_UCX.so"))
	return path
}

// runtimesBeside gives the CUDA runtimes of the site-packages whose wheel has this C API.
func runtimesBeside(api string) (paths []string) {
	site := filepath.Dir(filepath.Dir(api))
	found, _ := fs.Glob(os.DirFS(site), "nvidia/*/lib/libcudart.so.*")
	for _, name := range found {
		paths = append(paths, filepath.Join(site, name))
	}
	return paths
}

var versionLine = regexp.MustCompile(`(?m)^Version: (\S+)`)

// versionOf reads the version of the libraries in a folder from their package's records, since the C API has no call for it.
func versionOf(folder string) string {
	records := []string{filepath.Join(folder, "pkgconfig/nixl.pc")}
	if wheel, ok := strings.CutSuffix(filepath.Base(folder), ".mesonpy.libs"); ok {
		site := filepath.Dir(folder)
		found, _ := fs.Glob(os.DirFS(site), strings.TrimPrefix(wheel, ".")+"-*.dist-info/METADATA")
		for _, name := range found {
			records = append(records, filepath.Join(site, name))
		}
	}
	for _, record := range records {
		text, _ := os.ReadFile(record)
		if found := versionLine.FindSubmatch(text); found != nil {
			return string(found[1])
		}
	}
	return "unknown"
}
