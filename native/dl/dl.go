// Package dl opens shared libraries at run time. Few libraries can be closed: most
// of those that we load start threads and hook the allocator.
package dl

/*
#cgo LDFLAGS: -ldl
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

// Libraries log through C's stdout, which would hold their lines back on a pipe, and lose them in a crash.
static void flush_output_by_line(void) { setvbuf(stdout, NULL, _IOLBF, 0); }

static const char *library_path(void *handle) {
	struct link_map *map;
	return dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "";
}

// Gives the difference between an address in this process and the same address in the library's file.
static uintptr_t library_bias(void *handle) {
	struct link_map *map;
	return dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 ? map->l_addr : 0;
}
*/
import "C"

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"unsafe"
)

// ErrNotFound means that the library itself is absent. A library that is there but
// lacks a dependency, or is damaged, gives another error.
var ErrNotFound = errors.New("no such library")

// Library is an open shared library. It is safe for concurrent use.
type Library struct {
	handle unsafe.Pointer
}

// Open loads a library by its path or, if name has no slash, from where the
// system keeps them. Functions are bound on first use, and stay out of the global scope.
func Open(name string) (*Library, error) {
	if name == "" || strings.ContainsRune(name, 0) {
		return nil, fmt.Errorf("load %q: %w", name, ErrNotFound)
	}
	cname := C.CString(name)
	defer C.free(unsafe.Pointer(cname))
	C.flush_output_by_line()

	// The text of the last error belongs to the thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if handle := C.dlopen(cname, C.RTLD_LAZY|C.RTLD_LOCAL); handle != nil {
		return &Library{handle: handle}, nil
	}
	// An error about a dependency starts with that dependency's name.
	cause, aboutItself := strings.CutPrefix(C.GoString(C.dlerror()), name+": ")
	if aboutItself && strings.HasSuffix(cause, "No such file or directory") {
		return nil, fmt.Errorf("load %s: %w", name, ErrNotFound)
	}
	return nil, fmt.Errorf("load %s: %s", name, cause)
}

// Path is the file that the library was loaded from.
func (l *Library) Path() string { return C.GoString(C.library_path(l.handle)) }

// Symbol gives the address of a function in the library or in one of its dependencies.
func (l *Library) Symbol(name string) (unsafe.Pointer, error) {
	cname := C.CString(name)
	defer C.free(unsafe.Pointer(cname))
	if address := C.dlsym(l.handle, cname); address != nil {
		return address, nil
	}
	return nil, fmt.Errorf("%s has no symbol %s", l.Path(), name)
}

// AddressInFile converts an address in this process to the address that the library's file gives the same place.
func (l *Library) AddressInFile(address unsafe.Pointer) uint64 {
	return uint64(uintptr(address)) - uint64(C.library_bias(l.handle))
}

// Close unloads the library, unless something else has it open.
func (l *Library) Close() error {
	if C.dlclose(l.handle) != 0 {
		return errors.New("a library could not be closed")
	}
	return nil
}
