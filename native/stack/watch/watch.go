// Package watch has a process print its [stack.Trace] when it crashes in native code, or is found to hang.
//
// The process only halts its threads and starts its own program again as the
// reporter, which reads their stacks from outside and names the frames. Until
// then nothing is loaded, started or read.
package watch

/*
#cgo LDFLAGS: -ldl
#include <stdlib.h>
#include "watch.h"
*/
import "C"

import (
	"os"
	"reflect"
	"runtime"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"scenariorunner/native/stack"
)

// Start watches the process from now on. The main goroutine calls it, locked to
// the thread on which it will do its work. The reporter is this program, started
// with args and one more argument, which it must pass to [Report].
//
// A crash leaves a core only under GOTRACEBACK=crash, as in any Go program.
func Start(args ...string) {
	start, end := goCode()
	argv := slices.Concat([]string{os.Args[0]}, args, []string{strconv.Itoa(unix.Gettid())})
	config := C.watch_config{
		go_start: C.uintptr_t(start),
		go_end:   C.uintptr_t(end),
		argv:     cStrings(argv...),
		envp:     cStrings("LD_LIBRARY_PATH="+os.Getenv("LD_LIBRARY_PATH"), "GOTRACEBACK=none"),
		marker:   C.CString(stack.Marker),
		limit_s:  C.int(stack.Limit.Seconds()),
	}
	if os.Getenv("GOTRACEBACK") == "crash" {
		config.core = 1
	}
	C.watch_start(config)
}

// Hang prints where the main goroutine is stuck, and exits.
func Hang(status int) {
	// Each trace replaces the last: first a bare notice, then Go's frames, then any native frames.
	stack.Trace{}.Print()
	buffer := make([]byte, 1<<20)
	const allGoroutines = true
	traceback := string(buffer[:runtime.Stack(buffer, allGoroutines)])
	if _, mainGoroutine, found := strings.Cut(traceback, "\n\ngoroutine 1 "); found {
		stack.Trace{Frames: stack.GoFrames("goroutine 1 " + mainGoroutine)}.Print()
	}
	C.watch_hang(C.int(status))
}

// goCode gives the bounds of the code that Go compiled.
func goCode() (start, end uintptr) {
	// The runtime does not export the bounds, so search outwards from an address that is known to be inside.
	inside := reflect.ValueOf(goCode).Pointer()
	reach := int(min(inside, 1<<30))
	before := sort.Search(reach, func(n int) bool { return runtime.FuncForPC(inside-uintptr(n)) == nil })
	after := sort.Search(1<<30, func(n int) bool { return runtime.FuncForPC(inside+uintptr(n)) == nil })
	return inside - uintptr(before) + 1, inside + uintptr(after)
}

// cStrings gives a list that ends in NULL, and is never freed.
func cStrings(texts ...string) **C.char {
	list := (**C.char)(C.calloc(C.size_t(len(texts)+1), C.size_t(unsafe.Sizeof(uintptr(0)))))
	for i, text := range texts {
		unsafe.Slice(list, len(texts))[i] = C.CString(text)
	}
	return list
}
