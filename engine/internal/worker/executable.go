package worker

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"scenariorunner/native/scratch"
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

// otherBuild keeps open the program that a local worker has become at a back end's request,
// so that later workers of that back end start as it, whatever happens to its file.
type otherBuild struct {
	// files holds an *os.File by the name of the back end.
	files sync.Map
}

// keep takes the build of a worker that is ready.
func (b *otherBuild) keep(spec Spec, g greeting) {
	if g.BuildFor == "" || spec.Launcher != nil {
		return
	}
	file, err := os.Open(fmt.Sprintf("/proc/%d/exe", g.PID))
	if err != nil {
		return
	}
	if _, kept := b.files.LoadOrStore(g.BuildFor, file); kept {
		_ = file.Close()
	}
}

// command starts a worker on this machine.
func (b *otherBuild) command(spec Spec) *exec.Cmd {
	for backend, file := range b.files.Range {
		if spec.Settings.Uses(backend.(string)) {
			image := heldPath(file.(*os.File))
			name, _ := os.Readlink(image)
			return imageCommand(image, name, Command)
		}
	}
	return imageCommand(ownImage, ownPath, Command)
}
