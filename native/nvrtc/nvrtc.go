// Package nvrtc builds CUDA source with NVIDIA's run-time compiler, which it
// opens by dlopen. It needs no GPU and no driver.
package nvrtc

/*
#include <stdlib.h>

// NVRTC's functions give 0 for success.
static int version(void *f, int *major, int *minor) { return ((int (*)(int *, int *))f)(major, minor); }
static int create(void *f, void **program, char *source, char *name, int count, char **headers, char **names) {
	return ((int (*)(void **, char *, char *, int, char **, char **))f)(program, source, name, count, headers, names);
}
static int compile(void *f, void *program, int count, char **options) { return ((int (*)(void *, int, char **))f)(program, count, options); }
static int get(void *f, void *program, void *into) { return ((int (*)(void *, void *))f)(program, into); }
static int destroy(void *f, void **program) { return ((int (*)(void **))f)(program); }
static const char *describe(void *f, int result) { return ((const char *(*)(int))f)(result); }
*/
import "C"

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unsafe"

	"scenariorunner/native/dl"
)

// Compiler is an NVRTC that has been opened.
type Compiler struct {
	// Version is as "12.9", and Path is the library's.
	Version, Path string
	// Headers is the folder of cuda_fp16.h and its kin, or "" if the install has none.
	Headers   string
	functions map[string]unsafe.Pointer
}

func newCompiler(library *dl.Library) (c *Compiler, err error) {
	c = &Compiler{Path: library.Path(), Headers: headersNear(library.Path()), functions: map[string]unsafe.Pointer{}}
	for name := range strings.FieldsSeq("Version GetErrorString CreateProgram CompileProgram DestroyProgram GetProgramLogSize GetProgramLog GetCUBINSize GetCUBIN GetPTXSize GetPTX") {
		if c.functions[name], err = library.Symbol("nvrtc" + name); err != nil {
			return nil, err
		}
	}
	var major, minor C.int
	err = c.check(C.version(c.functions["Version"], &major, &minor))
	c.Version = fmt.Sprintf("%d.%d", major, minor)
	return c, err
}

// Source is all that a build reads, apart from CUDA's own headers.
type Source struct {
	// Name is what the compiler calls Text.
	Name, Text string
	// Headers holds texts by the names under which they are included.
	Headers map[string]string
	// Aliases holds keys of Headers by further names, which come of a macro or an option.
	Aliases map[string]string
	Options []string
}

// Build is what came of a source.
type Build struct {
	// Image is a cubin, or PTX if the options name a virtual architecture. It is empty if the build failed.
	Image []byte
	// Log holds the compiler's errors and warnings.
	Log string
}

// Compile builds a source for a compute capability such as 90, unless its
// options name another. A source that does not build is no error.
func (c *Compiler) Compile(s Source, capability int) (b Build, err error) {
	var texts []unsafe.Pointer
	defer func() {
		for _, text := range texts {
			C.free(text)
		}
	}()
	list := func(items ...string) **C.char {
		pointers := make([]*C.char, len(items))
		for i, item := range items {
			pointers[i] = C.CString(item)
			texts = append(texts, unsafe.Pointer(pointers[i]))
		}
		return unsafe.SliceData(pointers)
	}
	s = s.prepared()
	var names, contents []string
	for name, content := range s.Headers {
		names, contents = append(names, name), append(contents, content)
	}
	var program unsafe.Pointer
	if err := c.check(C.create(c.functions["CreateProgram"], &program, *list(s.Text), *list(s.Name), C.int(len(names)), list(contents...), list(names...))); err != nil {
		return b, err
	}
	defer C.destroy(c.functions["DestroyProgram"], &program)

	options := c.complete(s.Options, capability)
	failure := c.check(C.compile(c.functions["CompileProgram"], program, C.int(len(options)), list(options...)))
	log, err := c.output(program, "ProgramLog")
	if b.Log = strings.ReplaceAll(strings.Trim(string(log), "\x00\n "), nowhere, ""); failure != nil && b.Log == "" {
		return b, failure
	} else if failure != nil || err != nil {
		return b, err
	}
	if b.Image, err = c.output(program, "CUBIN"); err == nil && len(b.Image) == 0 {
		b.Image, err = c.output(program, "PTX")
	}
	return b, err
}

// CompileForDebugging gives a source's PTX with debug information, which tells the types of the kernels' parameters.
// It leaves out the slow half of a build, from PTX to a cubin.
func (c *Compiler) CompileForDebugging(s Source, capability int) (Build, error) {
	options := withArchitecture(s.Options, capability)
	for i, option := range options {
		options[i] = realArchitecture.ReplaceAllString(option, "${1}compute_")
	}
	if !hasOption(options, debugOptions...) {
		options = append(options, debugOptions[0])
	}
	s.Options = options
	return c.Compile(s, capability)
}

var (
	realArchitecture = regexp.MustCompile(`^(-arch=|--gpu-architecture=|)sm_`)
	debugOptions     = []string{"-G", "--device-debug"}
)

func hasOption(options []string, names ...string) bool {
	return slices.ContainsFunc(options, func(o string) bool { return slices.Contains(names, strings.Split(o, "=")[0]) })
}

// withArchitecture gives a copy of the user's options that names an architecture.
func withArchitecture(given []string, capability int) []string {
	options := slices.Clone(given)
	if hasOption(given, "-arch", "--gpu-architecture") {
		return options
	}
	// A cubin, since a driver refuses PTX that is newer than itself. It serves one GPU, so it may use all that this one has.
	architecture := fmt.Sprint("-arch=sm_", capability)
	if capability >= 90 {
		architecture += "a"
	}
	return append(options, architecture)
}

// complete adds our options to the user's, where those do not say otherwise.
func (c *Compiler) complete(given []string, capability int) []string {
	options := withArchitecture(given, capability)
	if !hasOption(given, "-lineinfo", "--generate-line-info") && !hasOption(given, debugOptions...) {
		options = append(options, "-lineinfo")
	}
	if c.Headers != "" {
		options = append(options, "-I"+c.Headers, "-I"+c.Headers+"/cccl")
	}
	return options
}

// output gives one of a program's products.
func (c *Compiler) output(program unsafe.Pointer, what string) ([]byte, error) {
	var size C.size_t
	if err := c.check(C.get(c.functions["Get"+what+"Size"], program, unsafe.Pointer(&size))); err != nil || size == 0 {
		return nil, err
	}
	data := make([]byte, size)
	return data, c.check(C.get(c.functions["Get"+what], program, unsafe.Pointer(&data[0])))
}

func (c *Compiler) check(result C.int) error {
	if result == 0 {
		return nil
	}
	return fmt.Errorf("NVRTC failed with %s", C.GoString(C.describe(c.functions["GetErrorString"], result)))
}
