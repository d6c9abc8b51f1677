package c

import (
	"path"
	"regexp"
	"strings"

	"scenariorunner/ops"
)

type loadArgs struct {
	File    ops.Opt[ops.InputFile]     `arg:"file" either:"file" trust:"builds or loads that file's code" help:"A .c or .so file."`
	Name    ops.Opt[string]            `arg:"name" either:"name" trust:"loads that library's code" help:"A library of the machine, such as libm.so.6, or its absolute path. No bundle carries it."`
	Source  ops.Opt[string]            `arg:"source" either:"source" trust:"builds that code" help:"C source, best as a block that starts with a bar."`
	Defines ops.Opt[map[string]string] `arg:"defines" help:"Macros for the source, by name."`
	Options ops.Opt[[]string]          `arg:"options" help:"Further options of the compiler, such as -O0, -Iinclude, -lz or a further source. A relative path counts from the scenario's folder."`
	Files   ops.Opt[[]string]          `arg:"files" is:"path,needed" help:"Further files for a bundle to carry, such as the libraries that this one needs."`
}

type loadResult struct {
	Self ops.Ref[*library] `result:"self" help:"The library."`
}

var sharedObject = regexp.MustCompile(`(?i)\.so(\.[^/]*)?$`)

func (a loadArgs) isSource() bool {
	return a.Source.Set || strings.EqualFold(path.Ext(a.File.Value.Name), ".c")
}

var loadOp = &ops.Spec[loadArgs, loadResult]{
	Name: "c.load",
	Help: "Loads C functions of your own, from source or a shared library.",
	Notes: "Source is built once in a run, by `$CC` or `cc` with `-O2 -g`. A failed build is `invalid`, with the compiler's words. " +
		"The library's variables start afresh in each case.",
	Streams: true,
	Uses:    []*ops.Backend{ffiBackend},
	Traits: func(a loadArgs) ops.Traits {
		if a.isSource() {
			return ops.Traits{Uses: []*ops.Backend{compilerBackend}}
		}
		return ops.Traits{}
	},
	Check: func(a loadArgs) error {
		switch name := a.Name.Value; {
		case a.isSource():
		case a.File.Set && !sharedObject.MatchString(a.File.Value.Name):
			return ops.Mistakef("file", "%s must end in .c or .so (build anything else into a shared library first)", a.File.Value.Name)
		case strings.Contains(name, "/") && !path.IsAbs(name):
			return ops.Mistakef("name", "%s is a relative path: give it as file", name)
		case len(a.Defines.Value)+len(a.Options.Value) > 0:
			return ops.Mistakef("", "the library has been built already, so defines and options would do nothing")
		}
		return nil
	},
	Parts: []ops.Handler{targetPart, compilePart, imagePart, filePart, namePart},
	Coordinate: func(co ops.Coordinator, a loadArgs) (loadResult, error) {
		switch {
		case a.Name.Set:
			return namePart.Call(co, ownProc, a.Name.Value)
		case a.isSource():
			built, err := compile(co, a)
			if err != nil {
				return loadResult{}, err
			}
			return imagePart.Call(co, ownProc, built)
		default:
			file, err := locate(ops.FilesOf(co), a.File.Value)
			if err != nil {
				return loadResult{}, err
			}
			return filePart.Call(co, ownProc, file)
		}
	},
}

// ownProc is the step's process.
const ownProc = ""
