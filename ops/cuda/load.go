package cuda

import (
	"path"
	"strings"

	"scenariorunner/native/device"
	"scenariorunner/native/kernelfile"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/argument"
	"scenariorunner/ops/kit/build"
)

type loadArgs struct {
	File    ops.Opt[ops.InputFile]     `arg:"file" either:"file" trust:"builds or loads that file's code" help:"A .cu, .ptx or .cubin file."`
	Source  ops.Opt[string]            `arg:"source" either:"source" trust:"builds that code" help:"CUDA source, best as a block that starts with a bar."`
	Defines ops.Opt[map[string]string] `arg:"defines" help:"Macros for the source, by name."`
	Options ops.Opt[[]string]          `arg:"options" help:"Further options of NVRTC, such as --use_fast_math or -Iinclude. A relative folder counts from the scenario's."`
}

type loadResult struct {
	Self ops.Ref[*module] `result:"self" help:"The module."`
}

func (a loadArgs) extension() string { return strings.ToLower(path.Ext(a.File.Value.Name)) }

func (a loadArgs) isSource() bool { return a.Source.Set || a.extension() == ".cu" }

var loadOp = &ops.Spec[loadArgs, loadResult]{
	Name: "cuda.load",
	Help: "Loads kernels of your own, from source, PTX or a cubin.",
	Notes: "Source needs NVRTC, and is built once in a run, for the GPU at hand. " +
		"A failed build is `invalid`, with the compiler's words. Code that needs another GPU is `unsupported`. " +
		"Without a GPU the source is built and the file is read, but nothing is loaded.",
	Uses: usesCUDA,
	Traits: func(a loadArgs) ops.Traits {
		if a.isSource() {
			return ops.Traits{Uses: []*ops.Backend{compilerBackend}}
		}
		return ops.Traits{}
	},
	Check:      loadArgs.check,
	Precheck:   loadArgs.precheck,
	Foresee:    loadArgs.foresee,
	Parts:      []ops.Handler{targetPart, compilePart, loadPart},
	Coordinate: load,
}

func (a loadArgs) check() error {
	fileName := a.File.Value.Name
	switch {
	case a.isSource():
		return nil
	case a.extension() != ".ptx" && a.extension() != ".cubin":
		return ops.Mistakef("file", "%s must end in .cu, .ptx or .cubin", fileName)
	case len(a.Defines.Value) > 0 || len(a.Options.Value) > 0:
		return ops.Mistakef("file", "%s has been built already, so defines and options would do nothing", fileName)
	}
	return nil
}

// precheck refuses a built file that cannot be read, before any run.
func (a loadArgs) precheck() error {
	if a.isSource() || a.File.Value.Data == nil {
		return nil
	}
	_, err := a.image().read()
	return err
}

// foresee tells the check the kernels of a built file. The check builds no source.
func (a loadArgs) foresee() ops.Resource {
	if a.isSource() {
		return nil
	}
	kernels, err := a.image().read()
	if err != nil {
		return nil
	}
	return kernels
}

// load runs in the runner, which reads the scenario's files. The step's process loads the module.
func load(co ops.Coordinator, a loadArgs) (loadResult, error) {
	if !a.isSource() {
		return loadPart.Call(co, ownProc, a.image())
	}
	built, err := compile(co, a)
	if err != nil {
		return loadResult{}, err
	}
	return loadPart.Call(co, ownProc, built)
}

// ownProc is the step's process.
const ownProc = ""

// image is PTX or a cubin.
type image struct {
	Name string
	Data []byte
	// Described is as in [compileResult], if the image has been built from source.
	Described []kernelfile.Kernel
}

func (a loadArgs) image() image {
	return image{Name: a.File.Value.Name, Data: build.Text(a.File.Value.Data)}
}

// read gives the image's kernels as a module that is not loaded yet.
func (i image) read() (*module, error) {
	kernels, err := kernelfile.Read(i.Data)
	if err != nil {
		return nil, argument.Invalid("file", "%s cannot be loaded: %v", i.Name, err)
	}
	for at, kernel := range kernels {
		if described := findSame(i.Described, kernel); described != nil {
			kernels[at] = *described
		}
	}
	return &module{kernels: kernels}, nil
}

var loadPart = &ops.Part[image, loadResult]{Name: "cuda.load/load", Run: loadImage}

func loadImage(c ops.Call, built image) (loadResult, error) {
	kernels, err := built.read()
	if err != nil {
		return loadResult{}, err
	}
	opened, err := c.Device()
	if err != nil {
		return loadResult{}, err
	}
	// The emulated device loads nothing.
	if gpu, ok := opened.(device.Loader); ok {
		if kernels.loaded, err = gpu.Load(built.Data); err != nil {
			return loadResult{}, err
		}
	}
	return loadResult{ops.Hold(c, kernels, ops.Lifetime{})}, nil
}
