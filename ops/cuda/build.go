package cuda

import (
	"errors"
	"fmt"
	"os"

	"scenariorunner/native/device"
	"scenariorunner/native/kernelfile"
	"scenariorunner/native/nvrtc"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/build"
)

var compilerBackend = &ops.Backend{
	Name: "nvrtc", Title: "NVRTC",
	Flags: []ops.Flag{{Name: "nvrtc", Help: "build kernels with the NVRTC under `DIR`", Variable: "RUNNER_NVRTC", Path: true}},
	Probe: func(c ops.Call) (ops.Finding, error) {
		found, err := openCompiler(c)
		if errors.Is(err, nvrtc.ErrNotFound) {
			return ops.Finding{Absent: err.Error()}, nil
		} else if err != nil {
			return ops.Finding{}, err
		}
		return ops.Finding{Version: found.Version, Facts: map[string]string{"path": found.Path}}, nil
	},
}

// compiler is this worker's, once it has opened one.
var compiler *nvrtc.Compiler

func openCompiler(c ops.Call) (_ *nvrtc.Compiler, err error) {
	if compiler == nil {
		compiler, err = nvrtc.Open(c.Settings().Flag("nvrtc"))
	}
	return compiler, err
}

// target is what a build depends on besides its source. Launched processes may differ in it.
type target struct {
	Capability int
	Compiler   string
}

var targetPart = &ops.Part[ops.None, target]{Name: "cuda.load/target",
	Run: func(c ops.Call, _ ops.None) (target, error) {
		found, err := openCompiler(c)
		if err != nil {
			return target{}, err
		}
		// With no GPU to say, the newest that every NVRTC 12 knows refuses the fewest sources.
		t := target{Capability: 90, Compiler: found.Version + " " + found.Path}
		d, err := c.Device()
		if gpu, ok := d.(device.Loader); ok {
			t.Capability = gpu.Capability()
		}
		return t, err
	}}

type job struct {
	Source nvrtc.Source
	Target target
}

// built is the compiler's answer to a job.
type built struct {
	nvrtc.Build
	// Described lists the same kernels with the types of their parameters, which an optimized image does not tell.
	Described []kernelfile.Kernel
}

var compilePart = &ops.Part[job, built]{Name: "cuda.load/compile", Run: func(c ops.Call, j job) (b built, err error) {
	found, err := openCompiler(c)
	if err != nil {
		return b, err
	}
	b.Build, err = found.Compile(j.Source, j.Target.Capability)
	if err != nil || b.Image == nil {
		return b, err
	}
	if b.Log != "" {
		fmt.Fprintln(os.Stderr, b.Log)
	}
	debugging, err := found.CompileForDebugging(j.Source, j.Target.Capability)
	if err != nil || debugging.Image == nil {
		fmt.Fprintf(os.Stderr,
			"WARN %s does not build with -G, so only the sizes of its kernels' arguments are checked\n", j.Source.Name)
		return b, nil
	}
	b.Described, err = kernelfile.Read(debugging.Image)
	return b, err
}}

func compile(co ops.Coordinator, a loadArgs) (image, error) {
	t, err := targetPart.Call(co, ownProc, ops.None{})
	if err != nil {
		return image{}, err
	}
	s := gather(ops.FilesOf(co), a)
	for {
		b, err := build.Once(co, compilePart, job{s.Source, t})
		if err != nil || b.Image != nil {
			return image{Name: s.Name, Data: b.Image, Described: b.Described}, err
		} else if !s.supply(b.Missing()) {
			s.refusal.Log = b.Log
			return image{}, s.refusal.Failure()
		}
	}
}
