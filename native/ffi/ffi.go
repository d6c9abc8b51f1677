// Package ffi calls C functions whose parameters are known only at run time. It
// opens libffi when it is first needed, and builds without libffi's header.
package ffi

/*
#include <stdint.h>
#include <stdio.h>
#include "floatmode.h"

// FFI_DEFAULT_ABI, which is the same in libffi.so.6 to .8.
#if defined(__x86_64__)
enum { DEFAULT_ABI = 2 };
#elif defined(__aarch64__)
enum { DEFAULT_ABI = 1 };
#else
enum { DEFAULT_ABI = -1 };
#endif

// libffi holds the addresses of ffi_prep_cif and ffi_call, and of the ffi_type of each Class.
typedef struct {
	int (*prepare)(void *cif, int abi, unsigned count, void *result, void **types);
	void (*call)(void *cif, void *function, void *result, void **values);
	void *types[3];
} libffi;

// word is Go's Word.
typedef struct {
	uint64_t bits, class;
} word;

// call_with calls a function with count words. The word after those gets the result.
static int call_with(const libffi *ffi, void *function, word *words, unsigned count, float_mode *mode) {
	void *types[count + 1];
	void *values[count + 1];
	for (unsigned i = 0; i <= count; i++) {
		types[i] = ffi->types[words[i].class];
		values[i] = &words[i].bits;
	}
	uint64_t cif[16]; // An ffi_cif takes 40 bytes at most.
	int refusal = ffi->prepare(cif, DEFAULT_ABI, count, types[count], types);
	if (refusal != 0) {
		return refusal;
	}

	swap_float_mode(mode);
	ffi->call(cif, function, values[count], values);
	swap_float_mode(mode);
	fflush(stdout); // An unfinished line would go to a later case, or be lost.
	return 0;
}
*/
import "C"

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"unsafe"

	"scenariorunner/native/dl"
)

// ErrNotFound means that the machine has no libffi.
var ErrNotFound = errors.New("it needs libffi (the package libffi8 on Debian and Ubuntu, libffi on Fedora and RHEL)")

var errProcessor = errors.New("only on x86-64 and 64-bit Arm can C functions be called")

// Class says how a value is passed.
type Class uint64

// The classes. An Integer of any width, or a pointer, is passed as 64 bits. A
// floating-point type narrower than Float lies in the low bits of one.
const (
	Integer Class = iota
	Float
	Double
)

// Word is an argument or a result.
type Word struct {
	Bits  uint64
	Class Class
}

// Library is an open libffi.
type Library struct {
	// Path is its file.
	Path    string
	symbols C.libffi
}

// Open gives the system's libffi, or else the one that a release has beside the program.
var Open = sync.OnceValues(func() (*Library, error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	ofRelease := filepath.Join(executable, "../../lib/runner/ffi/libffi.so.8")
	return openFirst("libffi.so.8", "libffi.so.7", "libffi.so.6", ofRelease)
})

// openFirst opens the first of these libraries that exists.
func openFirst(names ...string) (*Library, error) {
	for _, name := range names {
		library, err := dl.Open(name)
		if errors.Is(err, dl.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		return bind(library)
	}
	return nil, ErrNotFound
}

// bind looks up the symbols that a call needs.
func bind(library *dl.Library) (*Library, error) {
	l := &Library{Path: library.Path()}
	fields := map[string]*unsafe.Pointer{
		"ffi_prep_cif":    (*unsafe.Pointer)(unsafe.Pointer(&l.symbols.prepare)),
		"ffi_call":        (*unsafe.Pointer)(unsafe.Pointer(&l.symbols.call)),
		"ffi_type_uint64": &l.symbols.types[Integer],
		"ffi_type_float":  &l.symbols.types[Float],
		"ffi_type_double": &l.symbols.types[Double],
	}
	for name, field := range fields {
		address, err := library.Symbol(name)
		if err != nil {
			return nil, err
		}
		*field = address
	}
	return l, nil
}

// Call calls a function, which may be variadic. Of the result, only as many low bits count as the
// function's type has: none if that is void. Call appends a word to arguments, for the result.
func (l *Library) Call(function unsafe.Pointer, arguments []Word, result Class, mode *FloatMode) (uint64, error) {
	words := append(arguments, Word{Class: result})
	first := (*C.word)(unsafe.Pointer(&words[0]))
	status := C.call_with(&l.symbols, function, first, C.unsigned(len(arguments)), &mode.registers)
	if status != 0 {
		return 0, fmt.Errorf("%s refuses the call with status %d: %w", l.Path, status, errProcessor)
	}
	return words[len(arguments)].Bits, nil
}
