package workertest

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"scenariorunner/native/device"
	"scenariorunner/native/emulated"
	"scenariorunner/ops"
	"scenariorunner/ops/platform"
)

const (
	twoBuildsBug = "two builds"
	gpuBuildName = "gpu-build"
)

// twoBuilds has every worker become a copy of the program, as one with a GPU becomes runner-cuda.
type twoBuilds struct{ platform.Native }

func (p twoBuilds) Survey(s ops.Settings, ask ops.Prober) ops.Survey {
	return withGPU{p.Native.Survey(s, ask)}
}

func (twoBuilds) OpenDevice(ops.Settings) (device.Device, error) { return emulated.Open(), nil }

func (twoBuilds) Boot(s ops.Settings) (boot ops.Boot, err error) {
	if self, _ := os.Executable(); s.Device == ops.CUDA && !strings.HasSuffix(self, gpuBuildName) {
		boot.Exec, err = filepath.Abs(gpuBuildName)
	}
	return boot, err
}

type withGPU struct{ ops.Survey }

func (withGPU) Meet(ops.Need) (ops.Settings, string, error) {
	return ops.Settings{Device: ops.CUDA}, "", nil
}

func TestARunOutlivesItsBinary(t *testing.T) {
	t.Parallel()
	for name, corrupt := range map[string]func(*runner) error{
		"deleted": func(r *runner) error { return os.Remove(r.Path) },
		"replaced": func(r *runner) error {
			r.write("other", "no program")
			return os.Rename(r.path("other"), r.Path)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRun(t, `procs: {plain: {}, launched: {}, tuned: {env: {UCX_TLS: tcp}}}
steps:
  - test.note: {text: started}
  - test.await: {text: go}
  - {test.note: {text: plain}, proc: plain}
  - {test.note: {text: tuned}, proc: tuned}
  - proc.kill: {name: plain, signal: stop}
  - proc.kill: {name: plain, signal: cont}
  - {test.note: {text: launched}, proc: launched}
`, "--launch", "launched=env")
			r.copyProgram("runner")
			r.Path = r.path("runner")
			r.startUntil("started")
			must(t, corrupt(r))
			r.write("go", "")
			r.endWith(0)
		})
	}
}

func TestARunOutlivesItsGPUBuild(t *testing.T) {
	t.Parallel()
	r := newRun(t, `procs: {peer: {}}
steps:
  - mem.alloc: {size: 1, memory: device}
  - test.note: {text: started}
  - test.await: {text: go}
  - {mem.alloc: {size: 1, memory: device}, proc: peer}
`)
	r.copyProgram(gpuBuildName)
	r.Plant(twoBuildsBug)
	r.startUntil("started")
	must(t, os.Remove(r.path(gpuBuildName)))
	r.write("go", "")
	r.endWith(0)
}

func (r *runner) copyProgram(name string) {
	program, err := os.ReadFile(r.Path)
	must(r.t, err)
	// A child that another test forks meanwhile would hold the copy open for writing, and so keep it from running.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	must(r.t, os.WriteFile(r.path(name), program, 0o777))
}

func TestAGreetingOfAnyLengthIsRead(t *testing.T) {
	t.Parallel()
	newRun(t, `matrix: {n: {from: 300, to: 500}}
env: {UCX_PAD_SIZE: '$(repeat("1", n))'}
steps: [mem.alloc: {size: 1}]
`).endWith(0)
}
