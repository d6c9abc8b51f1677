// Package ucx drives libucp, 1.13 and later, which it opens at run time.
//
// A process has one [Context]. Each [Worker] owns an OS thread, which makes
// every call on that worker, so the methods of a worker and of what it gives
// out may be called from any goroutine.
package ucx

/*
#include "abi.h"

struct ux_functions ux;

#define UX_NAME(result, name, ...) #name " "
static const char *function_names(void) { return UX_FUNCTIONS(UX_NAME); }
static void set_function(int i, void *address) { ((void **)&ux)[i] = address; }
static void get_version(unsigned v[3]) { ux.ucp_get_version(v, v + 1, v + 2); }
*/
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"scenariorunner/native/dl"
)

// ErrNotFound means that no prefix was named and the machine has no UCX.
var ErrNotFound = errors.New("no UCX was found (run make, install libucp, or give --ucx DIR)")

// Info describes an install of UCX.
type Info struct {
	// Version is such as "1.22.0". Path is the file of libucp.
	Version, Path string
	// Transports lists those that work on this machine, by UCX's names.
	Transports []string
	// CUDA says that it can send GPU memory on this machine.
	CUDA bool
}

const (
	libucp      = "libucp.so.0"
	oldestMinor = 13
	// hookPause is how long newer versions wait before they patch each of eight
	// functions of libc, for the sake of threads that are inside it.
	hookPause = "UCX_MEM_BISTRO_GRACE_DURATION"
)

// DefaultEnv gives the variables to set before UCX loads, unless the user has.
// With remote, peers are in other networks, and [Prepare] chooses the devices.
func DefaultEnv(remote bool) map[string]string {
	env := map[string]string{
		// UCX would take SIGSEGV and SIGHUP from the Go runtime.
		"UCX_ERROR_SIGNALS": "",
		"UCX_DEBUG_SIGNO":   "0",
		// No other thread of a worker is at work while UCX loads.
		hookPause: "1ms",
	}
	if !remote {
		env[netDevices] = loopbackDevice
	}
	return env
}

// process is the one UCX that this process can hold.
var process struct {
	sync.Mutex
	prefix   string
	info     Info
	features Feature
	context  *Context
}

// Version loads UCX and gives its Version and Path, without starting it. An
// empty prefix means $RUNNER_UCX, else the UCX beside the executable, else the system's.
func Version(prefix string) (Info, error) {
	process.Lock()
	defer process.Unlock()
	if process.info.Path == "" {
		info, err := load(prefix)
		if err != nil {
			return Info{}, err
		}
		process.prefix, process.info = prefix, info
	}
	if prefix != process.prefix {
		return Info{}, fmt.Errorf("load UCX from %q: this process already holds %s", prefix, process.info.Path)
	}
	return process.info, nil
}

// Loaded gives the version of the UCX that this process holds, or "".
func Loaded() string {
	process.Lock()
	defer process.Unlock()
	return process.info.Version
}

func load(prefix string) (Info, error) {
	folder, err := locate(prefix)
	if err != nil {
		return Info{}, err
	}
	var lib *dl.Library
	err = UnderRules(func() (err error) {
		if folder != "" {
			err = loadDependencies(folder)
		}
		if err == nil {
			lib, err = dl.Open(filepath.Join(folder, libucp))
		}
		return err
	})
	if folder == "" && errors.Is(err, dl.ErrNotFound) {
		return Info{}, ErrNotFound
	} else if err != nil {
		return Info{}, err
	}

	for i, name := range strings.Fields(C.GoString(C.function_names())) {
		address, err := lib.Symbol(name)
		if err != nil {
			return Info{}, fmt.Errorf("%w (UCX 1.%d or later is needed)", err, oldestMinor)
		}
		C.set_function(C.int(i), address)
	}
	var v [3]C.unsigned
	C.get_version(&v[0])
	info := Info{Version: fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2]), Path: lib.Path()}
	if v[0] != 1 || v[1] < oldestMinor {
		return Info{}, fmt.Errorf("%s is UCX %s (1.%d or a later 1.x is needed)", info.Path, info.Version, oldestMinor)
	}
	return info, nil
}

// loadDependencies serves a build without an RPATH, which finds only what is
// already loaded or is the system's.
func loadDependencies(folder string) error {
	// These two may fail here: libnuma can be the system's, and some builds of
	// libucm load only along with libucs, which then reports a real failure.
	_, _ = dl.Open(filepath.Join(folder, "libnuma.so.1"))
	_, _ = dl.Open(filepath.Join(folder, "libucm.so.0"))
	for _, name := range []string{"libucs.so.0", "libuct.so.0"} {
		if _, err := dl.Open(filepath.Join(folder, name)); err != nil {
			return err
		}
	}
	return nil
}

// locate gives the folder that holds libucp, or "" to leave the search to the system.
func locate(prefix string) (string, error) {
	if prefix = cmp.Or(prefix, os.Getenv("RUNNER_UCX")); prefix != "" {
		if folder := libraryFolder(prefix); folder != "" {
			return filepath.Abs(folder)
		}
		return "", fmt.Errorf("%s has no %s in lib, lib64 or lib/%s (--ucx and RUNNER_UCX take an install prefix)",
			prefix, libucp, triplet())
	}
	executable, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("look for UCX beside the runner: %w", err)
	}
	root := filepath.Dir(filepath.Dir(executable))
	return cmp.Or(libraryFolder(filepath.Join(root, "lib/runner/ucx")), libraryFolder(filepath.Join(root, ".deps/ucx"))), nil
}

// libraryFolder gives the folder of the prefix that holds libucp, or "".
func libraryFolder(prefix string) string {
	for _, name := range []string{"lib", "lib64", "lib/" + triplet()} {
		folder := filepath.Join(prefix, name)
		if _, err := os.Lstat(filepath.Join(folder, libucp)); err == nil {
			return folder
		}
	}
	return ""
}

// triplet is Debian's name for this platform.
func triplet() string {
	machines := map[string]string{"amd64": "x86_64", "arm64": "aarch64", "ppc64le": "powerpc64le"}
	return cmp.Or(machines[runtime.GOARCH], runtime.GOARCH) + "-linux-gnu"
}
