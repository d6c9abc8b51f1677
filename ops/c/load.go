package c

import (
	"path"
	"regexp"
	"strings"

	"scenariorunner/native/cc"
	"scenariorunner/ops"
)

type loadArgs struct {
	File    ops.Opt[ops.InputFile]     `arg:"file" either:"file" trust:"builds or loads that file's code" help:"A .c, .cc, .cpp, .cxx or .so file."`
	Name    ops.Opt[string]            `arg:"name" either:"name" trust:"loads that library's code" help:"An installed library, such as libm.so.6, or its absolute path. No bundle carries it."`
	Source  ops.Opt[string]            `arg:"source" either:"source" trust:"builds that code" help:"C source. Write it as a YAML literal block."`
	Defines ops.Opt[map[string]string] `arg:"defines" help:"Macros for the source, by name."`
	Options ops.Opt[[]string]          `arg:"options" help:"Further options of the compiler, such as -O0, -Iinclude, -lz or a further source. Paths are relative to the scenario's folder."`
	Files   ops.Opt[[]string]          `arg:"files" is:"path,needed" help:"Further files for a bundle to carry, such as the libraries that this one needs."`
}

type loadResult struct {
	Self ops.Ref[*library] `result:"self" help:"The library."`
}

// sharedObject matches the name of a shared library, with or without a version.
var sharedObject = regexp.MustCompile(`(?i)\.so(\.[^/]*)?$`)

// language gives the language of the step's source, or "" for a library that has been built.
func (a loadArgs) language() cc.Language {
	if a.Source.Set {
		return cc.C
	}
	return cc.LanguageOf(a.File.Value.Name)
}

func (a loadArgs) isSource() bool { return a.language() != "" }

var loadOp = &ops.Spec[loadArgs, loadResult]{
	Name: "c.load",
	Help: "Loads C functions of your own, from C or C++ source or a shared library.",
	Notes: "Source is built once in a run, with `-O2 -g`: C by `$CC` or `cc`, and C++ by `$CXX` or `c++`. A failed " +
		"build is `invalid`, and the message has the compiler's output. The library's global variables are reset " +
		"for each case.",
	Streams: true,
	Uses:    []*ops.Backend{ffiBackend},
	Traits: func(a loadArgs) ops.Traits {
		if a.isSource() {
			return ops.Traits{Uses: []*ops.Backend{compilerBackends[a.language()]}}
		}
		return ops.Traits{}
	},
	Check:      loadArgs.check,
	Parts:      []ops.Handler{targetPart, compilePart, imagePart, filePart, namePart},
	Coordinate: load,
}

func (a loadArgs) check() error {
	fileName := a.File.Value.Name
	switch {
	case a.isSource():
		return nil
	case a.File.Set && !sharedObject.MatchString(fileName):
		return ops.Mistakef("file",
			"%s must end in .c, .cc, .cpp, .cxx or .so (build anything else into a shared library first)", fileName)
	case strings.Contains(a.Name.Value, "/") && !path.IsAbs(a.Name.Value):
		return ops.Mistakef("name", "%s is a relative path: give it as file", a.Name.Value)
	case len(a.Defines.Value) > 0 || len(a.Options.Value) > 0:
		return ops.Mistakef("", "the library has been built already, so defines and options would do nothing")
	}
	return nil
}

// ownProc is the step's process.
const ownProc = ""

// load runs in the runner, which reads the scenario's files. The step's process loads the library.
func load(co ops.Coordinator, a loadArgs) (loadResult, error) {
	if a.Name.Set {
		return namePart.Call(co, ownProc, a.Name.Value)
	}
	if a.isSource() {
		built, err := compile(co, a)
		if err != nil {
			return loadResult{}, err
		}
		return imagePart.Call(co, ownProc, built)
	}
	file, err := locate(ops.FilesOf(co), a.File.Value)
	if err != nil {
		return loadResult{}, err
	}
	return filePart.Call(co, ownProc, file)
}
