package cuda

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"sync"

	"scenariorunner/native/device"
	"scenariorunner/native/nvrtc"
	"scenariorunner/ops"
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

var targetPart = &ops.Part[ops.None, target]{Name: "cuda.load/target", Run: func(c ops.Call, _ ops.None) (target, error) {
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

var compilePart = &ops.Part[job, nvrtc.Build]{Name: "cuda.load/compile", Run: func(c ops.Call, j job) (nvrtc.Build, error) {
	found, err := openCompiler(c)
	if err != nil {
		return nvrtc.Build{}, err
	}
	b, err := found.Compile(j.Source, j.Target.Capability)
	if b.Image != nil && b.Log != "" {
		fmt.Fprintln(os.Stderr, b.Log)
	}
	return b, err
}}

// builds holds a [*memo] for each job of the run, by its digest.
var builds sync.Map

// memo is the compiler's answer to one job, once there is one. A crash or a timeout is none.
type memo struct {
	sync.Mutex
	build *nvrtc.Build
}

// compileOnce has the step's process compile, unless another has done so or is doing it.
func compileOnce(co ops.Coordinator, j job) (nvrtc.Build, error) {
	held, _ := builds.LoadOrStore(sha256.Sum256(fmt.Appendf(nil, "%#v", j)), new(memo))
	m := held.(*memo)
	m.Lock()
	defer m.Unlock()
	if m.build == nil {
		b, err := compilePart.Call(co, ownProc, j)
		if err != nil {
			return b, err
		}
		m.build = &b
	}
	return *m.build, nil
}

var firstError = regexp.MustCompile(`(?m)^\S.*\berror\b.*:`)

func build(co ops.Coordinator, a loadArgs) (image, error) {
	t, err := targetPart.Call(co, ownProc, ops.None{})
	if err != nil {
		return image{}, err
	}
	source, firstLine := gather(ops.FilesOf(co), a)
	b, err := compileOnce(co, job{source, t})
	if err != nil || b.Image != nil {
		return image{source.Name, b.Image}, err
	}
	const mostBytes = 4 << 10
	log := b.Log
	if at := firstError.FindStringIndex(log); at != nil && len(log) > mostBytes {
		log = log[at[0]:]
	}
	failed := invalid("file", "the source does not build:\n%.*s", mostBytes, log)
	if a.Source.Set {
		failed.Argument = "source"
		if at := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(source.Name) + `\((\d+)\): (?:catastrophic )?error`).FindStringSubmatch(b.Log); at != nil {
			line, _ := strconv.Atoi(at[1])
			failed.Line = line - firstLine + 1
		}
	}
	return image{}, failed
}
