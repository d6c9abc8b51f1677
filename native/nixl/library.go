// Package nixl drives NIXL's C API, 0.10.1 and later, which it opens at run time.
// It is safe for concurrent use: the calls of a process take turns.
package nixl

// #include "binding.h"
import "C"

import (
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"scenariorunner/native/dl"
	"scenariorunner/native/ucx"
)

// Info describes an install of NIXL.
type Info struct {
	// Version is such as "1.5.1", or "unknown". Path is the file of the C API.
	Version, Path string
	// UCX is the version of the UCX under it.
	UCX string
}

// process is the one NIXL that this process can hold. Its lock covers every call, and every agent and transfer.
var process struct {
	sync.Mutex
	info Info
}

// Loaded gives the version of the NIXL that this process holds, or "".
func Loaded() string {
	process.Lock()
	defer process.Unlock()
	return process.info.Version
}

// Load loads NIXL and its UCX plug-in, on its first call. An empty dir means the install that
// `make nixl` has set up, else the system's. ucxPrefix is as for [ucx.Version], and
// serves a NIXL that has no UCX of its own. The error is [ErrNotFound] if there is none.
func Load(dir, ucxPrefix string) (Info, error) {
	process.Lock()
	defer process.Unlock()
	var err error
	if process.info.Path == "" {
		process.info, err = load(dir, ucxPrefix)
	}
	return process.info, err
}

func load(dir, ucxPrefix string) (Info, error) {
	api, err := loadAPI(dir)
	if err != nil {
		return Info{}, err
	}
	// Without a CUDA runtime, the wheel's UCX takes GPU memory for the host's. It counts on PyTorch to load one.
	if runtime := runtimeBeside(api.Path()); runtime != "" {
		if _, err := dl.Open(runtime); err != nil {
			return Info{}, fmt.Errorf("the CUDA runtime beside NIXL: %w", err)
		}
	}
	warnOfIgnoredPlugins(api.Path())
	ucxVersion, err := loadPlugin(pluginOf(api.Path()), ucxPrefix)
	if err != nil {
		return Info{}, fmt.Errorf("NIXL's UCX plug-in: %w", err)
	}
	return Info{Version: versionOf(filepath.Dir(api.Path())), Path: api.Path(), UCX: ucxVersion}, nil
}

// loadAPI loads NIXL's C API, and fills in the table of its functions.
func loadAPI(dir string) (*dl.Library, error) {
	path, err := locate(dir)
	if err != nil {
		return nil, err
	}
	if err := isolate(); err != nil {
		return nil, err
	}
	api, err := dl.Open(path)
	if path == apiLibrary && errors.Is(err, dl.ErrNotFound) {
		return nil, ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	for i, name := range strings.Fields(C.GoString(C.nx_function_names())) {
		address, err := api.Symbol(name)
		if err != nil {
			return nil, fmt.Errorf("%w (%s)", err, versionNeeded)
		}
		C.nx_set_function(C.int(i), address)
	}
	return api, nil
}

// loadPlugin loads the UCX plug-in before NIXL does, so that its UCX reads
// ucx.conf under our rules. It gives the version of that UCX.
func loadPlugin(path, ucxPrefix string) (string, error) {
	// Of two libraries with one name, the loader binds all to the first. So our UCX goes first, and is shared whole.
	if sharesUCX(path) {
		if _, err := ucx.Version(ucxPrefix); err != nil && !errors.Is(err, ucx.ErrNotFound) {
			return "", err
		}
	}
	var plugin *dl.Library
	err := ucx.UnderRules(func() (err error) {
		overhear(func() { plugin, err = dl.Open(path) })
		return err
	})
	if err != nil {
		return "", err
	}
	version, err := plugin.Symbol("ucp_get_version_string")
	if err != nil {
		return "", err
	}
	return C.GoString(C.nx_text_of(version)), nil
}

// sharesUCX reports whether the plug-in needs libucp by its usual name. A wheel's own UCX has another name.
func sharesUCX(plugin string) bool {
	file, err := elf.Open(plugin)
	if err != nil {
		return false // The loader will say why.
	}
	defer func() { _ = file.Close() }()
	needed, _ := file.ImportedLibraries()
	return slices.Contains(needed, "libucp.so.0")
}

// isolation lists the variables by which NIXL would reach a metadata server or open a port
// for telemetry, each with the value that prevents it. A variable with no value is unset.
var isolation = []struct{ name, value string }{
	// Without this variable, NIXL would take the others from ~/.nixl.cfg or /etc/nixl.cfg.
	{"NIXL_CONFIG_FILE", os.DevNull},
	{"NIXL_TELEMETRY_ENABLE", "n"},
	{"NIXL_ETCD_ENDPOINTS", ""},
	{"NIXL_TCPSTORE_ENDPOINT", ""},
}

// isolate sets the environment that NIXL reads as it loads. It warns of each setting of the user's that it overrides.
func isolate() error {
	for _, forced := range isolation {
		if given := os.Getenv(forced.name); given != "" && given != forced.value {
			ucx.Warnf("%s is ignored: NIXL runs with no configuration file, metadata server or telemetry", forced.name)
		}
		if err := setOrUnset(forced.name, forced.value); err != nil {
			return err
		}
	}
	// Failures are told apart by the errors in the log, so those must not be hidden.
	if strings.EqualFold(os.Getenv("NIXL_LOG_LEVEL"), "fatal") {
		return os.Setenv("NIXL_LOG_LEVEL", "error")
	}
	return nil
}

func setOrUnset(name, value string) error {
	if value == "" {
		return os.Unsetenv(name)
	}
	return os.Setenv(name, value)
}
