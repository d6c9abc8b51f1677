package worker

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"

	"scenariorunner/native/scratch"
	"scenariorunner/ops/platform/backends"
)

// ownImage is the running program, even once its file has been replaced or deleted.
const ownImage = "/proc/self/exe"

// ownPath is where the program was when it started.
var ownPath, errOwnPath = os.Executable()

// imageCommand runs an image under the name of its file.
func imageCommand(image, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(image, args...)
	cmd.Args[0] = name
	return cmd
}

// takeName has ps and top show the program's name, and not its image's.
func takeName() { _ = os.WriteFile("/proc/self/comm", []byte(filepath.Base(os.Args[0])), 0) }

// replaced reports whether the program's path no longer leads to it.
func replaced() bool {
	running, _ := os.Stat(ownImage)
	there, _ := os.Stat(ownPath)
	return !os.SameFile(running, there)
}

// withStandIn calls use with a path to the running program, which on another machine leads nowhere.
func withStandIn(use func(path string)) {
	name, err := scratch.Folder("runner-")
	if err != nil {
		return
	}
	defer func() { _ = scratch.Remove(name) }()
	folder, err := os.Open(name)
	if err != nil {
		return
	}
	defer func() { _ = folder.Close() }()
	link := filepath.Join(heldPath(folder), filepath.Base(name))
	if os.Symlink(fmt.Sprintf("/proc/%d/exe", os.Getpid()), link) == nil {
		use(link)
	}
}

// heldPath is how other processes reach a file that this one has open.
func heldPath(file *os.File) string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), file.Fd()) }

// gpuBuild keeps open the program that the first local worker with a GPU
// became, so that later ones start as it whatever happens to its file.
type gpuBuild struct{ file atomic.Pointer[os.File] }

func usesLocalGPU(spec Spec) bool { return backends.OnGPU(spec.Settings) && spec.Launcher == nil }

// keep takes the build of a worker that is ready.
func (b *gpuBuild) keep(spec Spec, pid int) {
	if !usesLocalGPU(spec) || b.file.Load() != nil {
		return
	}
	if file, err := os.Open(fmt.Sprintf("/proc/%d/exe", pid)); err == nil && !b.file.CompareAndSwap(nil, file) {
		_ = file.Close()
	}
}

// command starts a worker on this machine.
func (b *gpuBuild) command(spec Spec) *exec.Cmd {
	file := b.file.Load()
	if file == nil || !usesLocalGPU(spec) {
		return imageCommand(ownImage, ownPath, Command)
	}
	image := heldPath(file)
	name, _ := os.Readlink(image)
	return imageCommand(image, name, Command)
}
