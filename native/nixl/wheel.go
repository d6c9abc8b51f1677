package nixl

import (
	"path/filepath"
	"regexp"

	"scenariorunner/native/dl"
)

// `pip install nixl` brings a wheel for each major version of CUDA. On a GPU, each needs the CUDA runtime of its own.

// wheelFolder matches the folder of a wheel's libraries. Its group is the major version of the wheel's CUDA.
var wheelFolder = regexp.MustCompile(`^\.nixl_cu(\d+)\.mesonpy\.libs$`)

// chooseWheel takes the C API whose CUDA runtime is in the same site-packages, or else on the system.
// Among equals it takes the first, which is for the older CUDA and so suits more drivers.
func chooseWheel(apis []string) string {
	for _, api := range apis {
		if runtimeBeside(api) != "" {
			return api
		}
	}
	for _, api := range apis {
		if systemHasRuntime(api) {
			return api
		}
	}
	return apis[0]
}

// runtimeName gives the name of the CUDA runtime that goes with a wheel's C API, or "" if that is not a wheel's.
func runtimeName(api string) string {
	found := wheelFolder.FindStringSubmatch(filepath.Base(filepath.Dir(api)))
	if found == nil {
		return ""
	}
	return "libcudart.so." + found[1]
}

// runtimeBeside gives the path of a wheel's CUDA runtime in the wheel's own site-packages, or "".
func runtimeBeside(api string) string {
	name := runtimeName(api)
	if name == "" {
		return ""
	}
	site := filepath.Dir(filepath.Dir(api))
	if found := globIn(site, "nvidia/*/lib/"+name); len(found) > 0 {
		return found[0]
	}
	return ""
}

// systemHasRuntime reports whether the loader finds a wheel's CUDA runtime by its name.
func systemHasRuntime(api string) bool {
	name := runtimeName(api)
	if name == "" {
		return false
	}
	found, err := dl.Search(name)
	return err == nil && found[name] != ""
}
