package nixl

import (
	"cmp"
	"os"
	"path/filepath"

	"scenariorunner/native/ucx"
)

const (
	// pluginVariable names the folder that NIXL takes its plug-ins from, in place of its own.
	pluginVariable = "NIXL_PLUGIN_DIR"
	ucxPlugin      = "libplugin_UCX.so"
)

// ignoredPlugins is the value of [pluginVariable] that [KeepOwnPlugins] has unset, or "".
var ignoredPlugins string

// KeepOwnPlugins unsets NIXL_PLUGIN_DIR if it would replace the UCX plug-in of the install that dir selects, as
// for [Load]. NIXL's own container image exports it. The system's NIXL, and one with no plug-in, still follow it.
// Call it when the process starts, so that it covers the user's code and programs too.
func KeepOwnPlugins(dir string) {
	given := os.Getenv(pluginVariable)
	if given == "" {
		return
	}
	api, err := locate(dir)
	if err != nil || api == apiLibrary {
		return // Load reports the error.
	}
	own, err := os.Stat(filepath.Join(ownPlugins(api), ucxPlugin))
	if err != nil {
		return
	}
	if other, err := os.Stat(filepath.Join(given, ucxPlugin)); err == nil && os.SameFile(own, other) {
		return
	}
	ignoredPlugins = given
	_ = os.Unsetenv(pluginVariable) // The name is valid.
}

// warnOfIgnoredPlugins tells the user what [KeepOwnPlugins] has done.
func warnOfIgnoredPlugins(api string) {
	if ignoredPlugins != "" {
		ucx.Warnf("%s=%s is ignored: NIXL takes its own plug-in, from %s",
			pluginVariable, ignoredPlugins, ownPlugins(api))
	}
}

// ownPlugins gives the folder of the plug-ins that were installed with a C API.
func ownPlugins(api string) string { return filepath.Join(filepath.Dir(api), "plugins") }

// pluginOf gives the file that NIXL will take for its UCX plug-in.
func pluginOf(api string) string {
	folder := cmp.Or(os.Getenv(pluginVariable), ownPlugins(api))
	path, _ := filepath.Abs(filepath.Join(folder, ucxPlugin))
	return path
}
