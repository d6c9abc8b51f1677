package py

import (
	"path/filepath"
	"slices"
	"strings"

	"scenariorunner/native/stack"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/python"
)

type loadArgs struct {
	File   ops.Opt[ops.InputFile] `arg:"file" either:"file" trust:"runs that file's code" help:"A .py file. It can import the files beside it."`
	Module ops.Opt[string]        `arg:"module" either:"module" trust:"runs that module's code" help:"A module that is installed or is in the scenario's folder, by the name that an import statement takes."`
	Source ops.Opt[string]        `arg:"source" either:"source" trust:"runs that code" help:"Python source. Write it as a YAML literal block."`
	Arrays python.Arrays          `arg:"arrays" default:"numpy" help:"The array type in which buffers are passed to the module's functions, and to the objects that those return. raw needs no package: a memoryview on the host, and DLPack on a GPU."`
	Files  ops.Opt[[]string]      `arg:"files" is:"path,needed" help:"Further files for a bundle to carry, such as data that the code opens."`
}

type loadResult struct {
	Self ops.Ref[*python.Object] `result:"self" help:"The module."`
}

var loadOp = &ops.Spec[loadArgs, loadResult]{
	Name: "py.load",
	Help: "Loads a Python module, from a file, by its name or from source.",
	Notes: "The scenario's folder becomes the current folder, and modules can be imported from it. Modules from that " +
		"folder are reloaded for each case, and a bundle carries them. Installed packages stay imported.",
	Uses:       usesPython,
	Check:      loadArgs.check,
	Parts:      []ops.Handler{loadPart},
	Coordinate: load,
}

func (a loadArgs) check() error {
	switch fileName := a.File.Value.Name; {
	case a.File.Set && !strings.EqualFold(filepath.Ext(fileName), ".py"):
		return ops.Mistakef("file", "%s must end in .py (give a package or an extension as module)", fileName)
	case a.Module.Set && strings.HasSuffix(a.Module.Value, ".py"):
		return ops.Mistakef("module", "%s is the name of a file: give it as file", a.Module.Value)
	case a.Module.Set:
		return checkName("module", a.Module.Value)
	default:
		return nil
	}
}

// load runs in the runner, which knows where the scenario's files are.
func load(co ops.Coordinator, a loadArgs) (loadResult, error) {
	files := ops.FilesOf(co)
	folder, err := files.Folder()
	if err != nil {
		return loadResult{}, err
	}
	module := python.Module{Name: a.Module.Value, Folder: folder, Arrays: a.Arrays}
	if file := a.File.Value; a.File.Set {
		module.File = python.File{Path: file.Name, Data: file.Data}
		if !filepath.IsAbs(file.Name) {
			module.File.Path = filepath.Join(folder, file.Name)
		}
	}
	if a.Source.Set {
		module.Source.Text = a.Source.Value
		module.Source.File, module.Source.FirstLine = files.Origin("source")
	}
	return loadPart.Call(co, ownProc, module)
}

var loadPart = &ops.Part[python.Module, loadResult]{
	Name:  "py.load/load",
	Waits: true,
	Run: func(c ops.Call, m python.Module) (loadResult, error) {
		module, err := python.Load(c, m)
		if err != nil {
			return loadResult{}, placedInSource(titled(err, m.Name), m.Source)
		}
		return loadResult{Self: ops.Hold(c, module, ops.Lifetime{})}, nil
	},
}

// placedInSource moves a failure of inline source to the top-level statement that has led to it.
func placedInSource(err error, source python.Source) error {
	failed := ops.Classify(err)
	if failed.Stack == nil || source.File == "" {
		return failed
	}
	inSource := func(frame stack.Frame) bool { return frame.File == source.File && frame.Function == "<module>" }
	if i := slices.IndexFunc(failed.Stack.Frames, inSource); i >= 0 {
		failed.Argument = "source"
		failed.Line = failed.Stack.Frames[i].Line - source.FirstLine + 1
	}
	return failed
}
