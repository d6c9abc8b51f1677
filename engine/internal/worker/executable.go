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

// imageOf is [ownImage] for any process, in a form that other processes can use.
func imageOf(pid int) string {
	return fmt.Sprintf("/proc/%d/exe", pid)
}

// heldPath is how other processes reach a file that this process has open.
func heldPath(file *os.File) string {
	return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), file.Fd())
}

// imageCommand runs an image under the name of its file.
func imageCommand(image, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(image, args...)
	cmd.Args[0] = name
	return cmd
}

// takeName has ps and top show the program's name in place of "exe".
func takeName() {
	_ = os.WriteFile("/proc/self/comm", []byte(filepath.Base(os.Args[0])), 0) // The name is only a courtesy.
}

// ownFileIsReplaced reports whether [ownPath] no longer leads to the running program.
func ownFileIsReplaced() bool {
	running, _ := os.Stat(ownImage)
	atPath, _ := os.Stat(ownPath)
	return !os.SameFile(running, atPath)
}

// withStandIn calls use with a path to the running program, if it can make one. The path has
// a random part, so that on another machine it leads nowhere, and not to some other program.
func withStandIn(use func(path string)) {
	folderPath, err := scratch.Folder("runner-")
	if err != nil {
		return
	}
	defer func() { _ = scratch.Remove(folderPath) }()
	folder, err := os.Open(folderPath)
	if err != nil {
		return
	}
	defer closeAll(folder)

	link := filepath.Join(heldPath(folder), filepath.Base(folderPath))
	if err := os.Symlink(imageOf(os.Getpid()), link); err == nil {
		use(link)
	}
}

// otherBuilds keeps open each program that a local worker has become at a back end's request,
// so that later workers of that back end start as that program, whatever happens to its file.
type otherBuilds struct {
	// files holds an *os.File by the name of the back end.
	files sync.Map
}

// keep opens the program of a worker that is ready, if that is another build.
func (b *otherBuilds) keep(spec Spec, g greeting) {
	if g.BuildFor == "" || spec.Launcher != nil {
		return
	}
	file, err := os.Open(imageOf(g.PID))
	if err != nil {
		return
	}
	if _, keptBefore := b.files.LoadOrStore(g.BuildFor, file); keptBefore {
		closeAll(file)
	}
}

// command gives the command that starts a worker on this machine.
func (b *otherBuilds) command(spec Spec) *exec.Cmd {
	for backend, file := range b.files.Range {
		if spec.Settings.Uses(backend.(string)) {
			image := heldPath(file.(*os.File))
			name, _ := os.Readlink(image)
			return imageCommand(image, name, Command)
		}
	}
	return imageCommand(ownImage, ownPath, Command)
}
