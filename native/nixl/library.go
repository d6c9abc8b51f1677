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
func Load(dir, ucxPrefix string) (info Info, err error) {
	process.Lock()
	defer process.Unlock()
	if process.info.Path == "" {
		process.info, err = load(dir, ucxPrefix)
	}
	return process.info, err
}

func load(dir, ucxPrefix string) (Info, error) {
	path, err := locate(dir)
	if err != nil {
		return Info{}, err
	}
	if err := isolate(); err != nil {
		return Info{}, err
	}
	api, err := dl.Open(path)
	if path == apiLibrary && errors.Is(err, dl.ErrNotFound) {
		return Info{}, ErrNotFound
	} else if err != nil {
		return Info{}, err
	}
	for i, name := range strings.Fields(C.GoString(C.nx_function_names())) {
		address, err := api.Symbol(name)
		if err != nil {
			return Info{}, fmt.Errorf("%w (NIXL 0.10.1 or later is needed)", err)
		}
		C.nx_set_function(C.int(i), address)
	}
	// The wheel's UCX takes GPU memory for the host's without a CUDA runtime, and counts on PyTorch to have loaded one.
	for _, runtime := range runtimesBeside(api.Path()) {
		if _, err := dl.Open(runtime); err != nil {
			return Info{}, fmt.Errorf("the CUDA runtime beside NIXL: %w", err)
		}
	}
	ucxVersion, err := loadPlugin(pluginOf(api.Path()), ucxPrefix)
	if err != nil {
		return Info{}, fmt.Errorf("NIXL's UCX plug-in: %w", err)
	}
	return Info{Version: versionOf(filepath.Dir(api.Path())), Path: api.Path(), UCX: ucxVersion}, nil
}

// loadPlugin loads it before NIXL does, so that its UCX reads ucx.conf under our rules, and gives that UCX's version.
func loadPlugin(path, ucxPrefix string) (string, error) {
	// Of two libraries with one name, the loader binds all to the first. So ours goes first, and is shared whole.
	if sharesUCX(path) {
		if _, err := ucx.Version(ucxPrefix); err != nil && !errors.Is(err, ucx.ErrNotFound) {
			return "", err
		}
	}
	var plugin *dl.Library
	if err := ucx.UnderRules(func() (err error) {
		overhear(func() { plugin, err = dl.Open(path) })
		return err
	}); err != nil {
		return "", err
	}
	version, err := plugin.Symbol("ucp_get_version_string")
	if err != nil {
		return "", err
	}
	return C.GoString(C.nx_text_of(version)), nil
}

func sharesUCX(plugin string) bool {
	file, err := elf.Open(plugin)
	if err != nil {
		return false // The loader will say why.
	}
	defer func() { _ = file.Close() }()
	needed, _ := file.ImportedLibraries()
	return slices.Contains(needed, "libucp.so.0")
}

// isolate turns off all by which NIXL would reach a metadata server or open a port for telemetry.
// Without NIXL_CONFIG_FILE it would take those from ~/.nixl.cfg or /etc/nixl.cfg.
func isolate() (err error) {
	for _, v := range [][2]string{
		{"NIXL_CONFIG_FILE", os.DevNull}, {"NIXL_TELEMETRY_ENABLE", "n"}, {"NIXL_ETCD_ENDPOINTS", ""}, {"NIXL_TCPSTORE_ENDPOINT", ""},
	} {
		name, value := v[0], v[1]
		if given := os.Getenv(name); given != "" && given != value {
			ucx.Warnf("%s is ignored: NIXL runs with no configuration file, metadata server or telemetry", name)
		}
		if err = errors.Join(err, os.Unsetenv(name)); value != "" {
			err = errors.Join(err, os.Setenv(name, value))
		}
	}
	// Failures are told apart by the errors in the log.
	if strings.EqualFold(os.Getenv("NIXL_LOG_LEVEL"), "fatal") {
		err = errors.Join(err, os.Setenv("NIXL_LOG_LEVEL", "error"))
	}
	return err
}
