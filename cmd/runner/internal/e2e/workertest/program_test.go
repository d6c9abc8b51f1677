package workertest

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"scenariorunner/ops"
)

const (
	twoBuildsBug = "two builds"
	gpuBuildName = "gpu-build"
)

// pretendTwoBuilds has each worker with a device become a copy of the program, as one with a GPU becomes runner-cuda.
func pretendTwoBuilds(device *ops.Backend) {
	device.Executable = func(ops.Settings) (string, error) {
		if self, _ := os.Executable(); strings.HasSuffix(self, gpuBuildName) {
			return "", nil
		}
		return filepath.Abs(gpuBuildName)
	}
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
