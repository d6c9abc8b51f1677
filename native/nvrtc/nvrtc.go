// Package nvrtc builds CUDA source with NVIDIA's run-time compiler, which it
// opens by dlopen. It needs no GPU and no driver.
package nvrtc

/*
#include <stdlib.h>

// Go cannot call through a pointer, so each signature has a function here. f is the address of NVRTC's function,
// which gives 0 for success.

static int version(void *f, int *major, int *minor) {
	return ((int (*)(int *, int *))f)(major, minor);
}

static int create(void *f, void **program, char *source, char *name, int count, char **headers, char **names) {
	return ((int (*)(void **, char *, char *, int, char **, char **))f)(program, source, name, count, headers, names);
}

static int compile(void *f, void *program, int count, char **options) {
	return ((int (*)(void *, int, char **))f)(program, count, options);
}

static int get(void *f, void *program, void *into) {
	return ((int (*)(void *, void *))f)(program, into);
}

static int destroy(void *f, void **program) {
	return ((int (*)(void **))f)(program);
}

static const char *describe(void *f, int result) {
	return ((const char *(*)(int))f)(result);
}
*/
import "C"

import (
	"fmt"
	"strings"
	"unsafe"

	"scenariorunner/native/dl"
)

// Compiler is an NVRTC that has been opened.
type Compiler struct {
	// Version is such as "12.9". Path is the library's file.
	Version, Path string
	// Headers lists the folders of CUDA's headers. An install may have none.
	Headers   []string
	functions map[string]unsafe.Pointer
}

// functionNames lists the functions of NVRTC that are used, without their prefix.
var functionNames = []string{
	"Version", "GetErrorString", "CreateProgram", "CompileProgram", "DestroyProgram",
	"GetProgramLogSize", "GetProgramLog", "GetCUBINSize", "GetCUBIN", "GetPTXSize", "GetPTX",
}

func newCompiler(library *dl.Library) (*Compiler, error) {
	c := &Compiler{Path: library.Path(), Headers: headersNear(library.Path()), functions: map[string]unsafe.Pointer{}}
	for _, name := range functionNames {
		address, err := library.Symbol("nvrtc" + name)
		if err != nil {
			return nil, err
		}
		c.functions[name] = address
	}
	var major, minor C.int
	if err := c.check(C.version(c.functions["Version"], &major, &minor)); err != nil {
		return nil, err
	}
	c.Version = fmt.Sprintf("%d.%d", major, minor)
	return c, nil
}

// Source is all that a build reads, apart from CUDA's own headers.
type Source struct {
	// Name is the name of Text in the compiler's messages.
	Name, Text string
	// Headers holds texts by the names under which they are included.
	Headers map[string]string
	// Aliases holds keys of Headers by further names, which come of a macro or an option.
	Aliases map[string]string
	Options []string
}

// Build is the compiler's answer.
type Build struct {
	// Image is a cubin, or PTX if the options name a virtual architecture. It is empty if the build failed.
	Image []byte
	// PTX is the text from which the compiler made the Image.
	PTX []byte
	// Log holds the compiler's errors and warnings.
	Log string
}

// Compile builds a source for a compute capability such as 90, unless its
// options name another. A source that does not build is no error.
func (c *Compiler) Compile(s Source, capability int) (Build, error) {
	var texts cStrings
	defer texts.free()
	s = s.prepared()
	program, err := c.createProgram(s, &texts)
	if err != nil {
		return Build{}, err
	}
	defer C.destroy(c.functions["DestroyProgram"], &program)

	options := c.complete(s.Options, capability)
	status := C.compile(c.functions["CompileProgram"], program, C.int(len(options)), texts.list(options))
	rawLog, logErr := c.output(program, "ProgramLog")
	log := strings.ReplaceAll(strings.Trim(string(rawLog), "\x00\n "), nowhere, "")

	// A failure with a log is the source's, and a failure without one is NVRTC's own.
	failure := c.check(status)
	if failure != nil && log == "" {
		return Build{}, failure
	}
	if failure != nil || logErr != nil {
		return Build{Log: log}, logErr
	}
	return c.products(program, log)
}

// CompileForDebugging gives a source's PTX with debug information, which tells the types of the kernels' parameters.
// It leaves out the slow half of a build, from PTX to a cubin.
func (c *Compiler) CompileForDebugging(s Source, capability int) (Build, error) {
	s.Options = forDebugging(s.Options, capability)
	return c.Compile(s, capability)
}

// createProgram hands a prepared source to NVRTC. The caller destroys the program, and frees the texts.
func (c *Compiler) createProgram(s Source, texts *cStrings) (unsafe.Pointer, error) {
	var names, contents []string
	for name, content := range s.Headers {
		names = append(names, name)
		contents = append(contents, content)
	}
	var program unsafe.Pointer
	status := C.create(c.functions["CreateProgram"], &program, texts.add(s.Text), texts.add(s.Name),
		C.int(len(names)), texts.list(contents), texts.list(names))
	return program, c.check(status)
}

// products gives the outcome of a build that has succeeded.
func (c *Compiler) products(program unsafe.Pointer, log string) (Build, error) {
	ptx, err := c.output(program, "PTX")
	if err != nil {
		return Build{}, err
	}
	image, err := c.output(program, "CUBIN")
	if len(image) == 0 {
		image = ptx // The build is for a virtual architecture.
	}
	return Build{Image: image, PTX: ptx, Log: log}, err
}

// output gives a product of a program, by its name in NVRTC's functions.
func (c *Compiler) output(program unsafe.Pointer, product string) ([]byte, error) {
	var size C.size_t
	err := c.check(C.get(c.functions["Get"+product+"Size"], program, unsafe.Pointer(&size)))
	if err != nil || size == 0 {
		return nil, err
	}
	data := make([]byte, size)
	return data, c.check(C.get(c.functions["Get"+product], program, unsafe.Pointer(&data[0])))
}

// check turns the result of one of NVRTC's functions into an error.
func (c *Compiler) check(result C.int) error {
	if result == 0 {
		return nil
	}
	return fmt.Errorf("NVRTC failed with %s", C.GoString(C.describe(c.functions["GetErrorString"], result)))
}

// cStrings holds copies of texts on C's heap, to free them together.
type cStrings []*C.char

func (all *cStrings) add(text string) *C.char {
	copied := C.CString(text)
	*all = append(*all, copied)
	return copied
}

// list gives an array of copies.
func (all *cStrings) list(texts []string) **C.char {
	copies := make([]*C.char, len(texts))
	for i, text := range texts {
		copies[i] = all.add(text)
	}
	return unsafe.SliceData(copies)
}

func (all *cStrings) free() {
	for _, copied := range *all {
		C.free(unsafe.Pointer(copied))
	}
}
