package cuda

import (
	"path"
	"slices"
	"strings"

	"scenariorunner/native/device"
	"scenariorunner/native/kernelfile"
	"scenariorunner/ops"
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
	Notes: "Source needs NVRTC, and is built once in a run, for the GPU at hand. A failed build is `invalid`, with the compiler's words. " +
		"Without a GPU the source is built and the file is read, but nothing is loaded.",
	Uses: usesCUDA,
	Traits: func(a loadArgs) ops.Traits {
		if a.isSource() {
			return ops.Traits{Uses: []*ops.Backend{compilerBackend}}
		}
		return ops.Traits{}
	},
	Check: func(a loadArgs) error {
		switch {
		case a.isSource():
		case a.extension() != ".ptx" && a.extension() != ".cubin":
			return ops.Mistakef("file", "%s must end in .cu, .ptx or .cubin", a.File.Value.Name)
		case len(a.Defines.Value)+len(a.Options.Value) > 0:
			return ops.Mistakef("file", "%s has been built already, so defines and options would do nothing", a.File.Value.Name)
		}
		return nil
	},
	Precheck: func(a loadArgs) error {
		if a.isSource() || a.File.Value.Data == nil {
			return nil
		}
		_, err := a.image().read()
		return err
	},
	Foresee: func(a loadArgs) ops.Resource {
		if a.isSource() {
			return nil
		} else if m, err := a.image().read(); err == nil {
			return m
		}
		return nil
	},
	Parts: []ops.Handler{targetPart, compilePart, loadPart},
	Coordinate: func(co ops.Coordinator, a loadArgs) (_ loadResult, err error) {
		i := a.image()
		if a.isSource() {
			if i, err = compile(co, a); err != nil {
				return loadResult{}, err
			}
		}
		return loadPart.Call(co, ownProc, i)
	},
}

// ownProc is the step's process.
const ownProc = ""

// image is PTX or a cubin.
type image struct {
	Name string
	Data []byte
	// Described is as in [built], if the image has been built from source.
	Described []kernelfile.Kernel
}

func (a loadArgs) image() image {
	return image{Name: a.File.Value.Name, Data: build.Text(a.File.Value.Data)}
}

func (i image) read() (*module, error) {
	kernels, err := kernelfile.Read(i.Data)
	if err != nil {
		return nil, invalid("file", "%s cannot be loaded: %v", i.Name, err)
	}
	for _, described := range i.Described {
		at := slices.IndexFunc(kernels, func(k kernelfile.Kernel) bool { return k.Symbol == described.Symbol })
		// A source may declare other parameters for a debugger.
		if at >= 0 && slices.Equal(kernels[at].Parameters, described.Parameters) {
			kernels[at] = described
		}
	}
	return &module{kernels: kernels}, nil
}

var loadPart = &ops.Part[image, loadResult]{Name: "cuda.load/load", Run: func(c ops.Call, i image) (loadResult, error) {
	m, err := i.read()
	if err != nil {
		return loadResult{}, err
	}
	d, err := c.Device()
	if gpu, ok := d.(device.Loader); ok {
		m.loaded, err = gpu.Load(i.Data)
	}
	if err != nil {
		return loadResult{}, err
	}
	return loadResult{ops.Hold(c, m, ops.Lifetime{})}, nil
}}
