package cuda

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/native/kernelfile"
	"scenariorunner/native/nvrtc"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/build"
)

var compilerBackend = &ops.Backend{
	Name:  "nvrtc",
	Title: "NVRTC",
	Flags: []ops.Flag{{
		Name:     "nvrtc",
		Help:     "build kernels with the NVRTC under `DIR`",
		Variable: "RUNNER_NVRTC",
		Path:     true,
	}},
	Probe: probeCompiler,
}

func probeCompiler(c ops.Call) (ops.Finding, error) {
	compiler, err := openCompiler(c)
	if errors.Is(err, nvrtc.ErrNotFound) {
		return ops.Finding{Absent: err.Error()}, nil
	}
	if err != nil {
		return ops.Finding{}, err
	}
	return ops.Finding{Version: compiler.Version, Facts: map[string]string{"path": compiler.Path}}, nil
}

// openedCompiler is this worker's compiler, once it has opened one.
var openedCompiler *nvrtc.Compiler

func openCompiler(c ops.Call) (*nvrtc.Compiler, error) {
	if openedCompiler != nil {
		return openedCompiler, nil
	}
	var err error
	openedCompiler, err = nvrtc.Open(c.Settings().Flag("nvrtc"))
	return openedCompiler, err
}

// buildTarget holds the facts that a build depends on besides its source. Launched processes may differ in it.
type buildTarget struct {
	Capability int
	Compiler   string
}

// compileRequest is all that decides the outcome of a build.
type compileRequest struct {
	Source nvrtc.Source
	Target buildTarget
}

// compileResult is the compiler's answer to a request.
type compileResult struct {
	nvrtc.Build
	// Described lists the same kernels with what a cubin does not tell:
	// the types of their parameters, and whether they call grid.sync().
	Described []kernelfile.Kernel
}

var (
	targetPart  = &ops.Part[ops.None, buildTarget]{Name: "cuda.load/target", Run: findTarget}
	compilePart = &ops.Part[compileRequest, compileResult]{Name: "cuda.load/compile", Run: runCompiler}
)

// capabilityWithoutGPU is the newest compute capability that every NVRTC 12 knows, and so refuses the fewest sources.
const capabilityWithoutGPU = 90

func findTarget(c ops.Call, _ ops.None) (buildTarget, error) {
	compiler, err := openCompiler(c)
	if err != nil {
		return buildTarget{}, err
	}
	opened, err := c.Device()
	if err != nil {
		return buildTarget{}, err
	}
	target := buildTarget{Capability: capabilityWithoutGPU, Compiler: compiler.Version + " " + compiler.Path}
	if gpu, ok := opened.(device.Loader); ok {
		target.Capability = gpu.Capability()
	}
	return target, nil
}

func runCompiler(c ops.Call, request compileRequest) (compileResult, error) {
	compiler, err := openCompiler(c)
	if err != nil {
		return compileResult{}, err
	}
	built, err := compiler.Compile(request.Source, request.Target.Capability)
	if err != nil || built.Image == nil {
		return compileResult{Build: built}, err
	}
	// The log of a build that succeeded holds warnings.
	if built.Log != "" {
		fmt.Fprintln(os.Stderr, built.Log)
	}
	described, err := describeKernels(compiler, request, built.PTX)
	built.PTX = nil // It need not travel to the runner.
	return compileResult{Build: built, Described: described}, err
}

// describeKernels reads the PTX of a source's build. It builds the source
// again, with debug information, to learn the types of the kernels' parameters.
func describeKernels(compiler *nvrtc.Compiler, request compileRequest, ptx []byte) ([]kernelfile.Kernel, error) {
	kernels, err := kernelfile.Read(ptx)
	if err != nil {
		return nil, err
	}
	built, err := compiler.CompileForDebugging(request.Source, request.Target.Capability)
	if err != nil || built.Image == nil {
		const warning = "WARN %s does not build with -G, so its kernels' arguments are checked only as for PTX\n"
		fmt.Fprintf(os.Stderr, warning, request.Source.Name)
		return kernels, nil
	}
	debugged, err := kernelfile.Read(built.Image)
	for i, kernel := range kernels {
		if same := findSame(debugged, kernel); same != nil {
			kernels[i].Types = same.Types
		}
	}
	return kernels, err
}

// findSame finds a kernel among the kernels of another build of its source, or gives nil.
// The sizes of the parameters must match too, since a source may declare other parameters under -G.
func findSame(kernels []kernelfile.Kernel, kernel kernelfile.Kernel) *kernelfile.Kernel {
	for i, other := range kernels {
		if other.Symbol == kernel.Symbol && slices.Equal(other.Parameters, kernel.Parameters) {
			return &kernels[i]
		}
	}
	return nil
}

// compile has the step's process build a source. It runs in the runner, which reads the files.
func compile(co ops.Coordinator, a loadArgs) (image, error) {
	target, err := targetPart.Call(co, ownProc, ops.None{})
	if err != nil {
		return image{}, err
	}
	src := gather(ops.FilesOf(co), a)
	// A failed build may name a header that is still missing, and is then tried again with that header.
	for {
		built, err := build.Once(co, compilePart, compileRequest{Source: src.Source, Target: target})
		if err != nil {
			return image{}, err
		}
		if built.Image != nil {
			return image{Name: src.Name, Data: built.Image, Described: built.Described}, nil
		}
		if !src.supply(built.Missing()) {
			src.refusal.Log = built.Log
			return image{}, buildFailure(src.refusal)
		}
	}
}

// needsNewerGPU matches the compiler's words for an instruction or an attribute that the target lacks.
var needsNewerGPU = regexp.MustCompile(
	`requires \.target sm_\d+|not supported on \.target|not supported for this GPU architecture`)

// buildFailure gives the failure of a source that does not build.
func buildFailure(refusal build.Refusal) error {
	failed := refusal.Failure()
	if needsNewerGPU.MatchString(refusal.Log) {
		failed.Code = ops.Unsupported
	}
	return failed
}
