// Package ucx drives libucp, 1.13 and later, which it opens at run time.
//
// A process has one [Context]. Each [Worker] owns an OS thread, which makes
// every call on that worker, so the methods of a worker and of its
// endpoints, keys and requests may be called from any goroutine.
package ucx

/*
#include "abi.h"

struct ux_functions ux;

// Go fills ux by position, in the order of these names.
#define UX_NAME(result, name, ...) #name " "
static const char *function_names(void) { return UX_FUNCTIONS(UX_NAME); }
static void set_function(int i, void *address) { ((void **)&ux)[i] = address; }
static void get_version(unsigned *major, unsigned *minor, unsigned *patch) { ux.ucp_get_version(major, minor, patch); }
*/
import "C"

import (
	"errors"
	"fmt"
	"path/filepath"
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
	// Transports lists the transports that work on this machine, by UCX's names.
	Transports []string
	// CUDA says that it can send GPU memory on this machine.
	CUDA bool
}

const (
	libucp      = "libucp.so.0"
	libucs      = "libucs.so.0"
	oldestMinor = 13
	// hookPause is the variable that says how long newer versions wait before they patch
	// each of eight functions of libc, for the sake of threads that are inside the function.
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
		process.prefix = prefix
		process.info = info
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

// load loads libucp, and fills in the table of its functions.
func load(prefix string) (Info, error) {
	library, err := openLibucp(prefix)
	if err != nil {
		return Info{}, err
	}
	for i, name := range strings.Fields(C.GoString(C.function_names())) {
		address, err := library.Symbol(name)
		if err != nil {
			return Info{}, fmt.Errorf("%w (UCX 1.%d or later is needed)", err, oldestMinor)
		}
		C.set_function(C.int(i), address)
	}

	var major, minor, patch C.unsigned
	C.get_version(&major, &minor, &patch)
	info := Info{Version: fmt.Sprintf("%d.%d.%d", major, minor, patch), Path: library.Path()}
	if major != 1 || minor < oldestMinor {
		return Info{}, fmt.Errorf("%s is UCX %s (1.%d or a later 1.x is needed)", info.Path, info.Version, oldestMinor)
	}
	return info, nil
}

// openLibucp finds libucp and opens it, under the rules for ucx.conf.
func openLibucp(prefix string) (*dl.Library, error) {
	folder, err := locate(prefix)
	if err != nil {
		return nil, err
	}
	var library *dl.Library
	err = UnderRules(func() (err error) {
		if folder != "" {
			if err := loadDependencies(folder); err != nil {
				return err
			}
		}
		library, err = dl.Open(filepath.Join(folder, libucp))
		return err
	})
	if folder == "" && errors.Is(err, dl.ErrNotFound) {
		return nil, ErrNotFound
	}
	return library, err
}

// loadDependencies loads the libraries that libucp needs from its own folder.
// A build without an RPATH finds only libraries that are loaded already or are the system's.
func loadDependencies(folder string) error {
	// These two loads may fail: libnuma can be the system's, and some builds of
	// libucm load only along with libucs, which then reports a real failure.
	_, _ = dl.Open(filepath.Join(folder, "libnuma.so.1"))
	_, _ = dl.Open(filepath.Join(folder, "libucm.so.0"))
	for _, name := range []string{libucs, "libuct.so.0"} {
		if _, err := dl.Open(filepath.Join(folder, name)); err != nil {
			return err
		}
	}
	return loadProviders(folder)
}
