package worker

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// freeze stops the worker until its parent lets it go on. A stopped process
// cannot hear that, and behind a launcher the parent cannot signal it, so a
// child takes over the protocol's streams for the while. One byte says that the worker is back.
func freeze(in, out *os.File) error {
	holder := imageCommand(ownImage, os.Args[0], Command, holdArg, strconv.Itoa(os.Getpid()))
	holder.Stdin, holder.Stdout, holder.Stderr = in, out, os.Stderr
	if err := holder.Run(); err != nil {
		return err
	}
	_, err := out.Write([]byte{0})
	return err
}

// hold is that child. It writes one byte when the worker has stopped, and lets
// it go on when one byte comes back. If the stream ends first, it kills the worker.
func hold(worker string) error {
	pid, err := strconv.Atoi(worker)
	if err != nil || pid != os.Getppid() {
		return fmt.Errorf("the process %s is not this one's parent", worker)
	}
	if err := unix.Kill(pid, unix.SIGSTOP); err != nil {
		return err
	}
	for isRunning(pid) {
		time.Sleep(100 * time.Microsecond)
	}
	token := []byte{0}
	if _, err = os.Stdout.Write(token); err == nil {
		_, err = os.Stdin.Read(token)
	}
	switch {
	case os.Getppid() != pid:
		return nil
	case err != nil:
		return unix.Kill(pid, unix.SIGKILL)
	default:
		return unix.Kill(pid, unix.SIGCONT)
	}
}

// isRunning reports whether any thread of a process has yet to stop.
func isRunning(pid int) bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", pid))
	return slices.ContainsFunc(threads, func(path string) bool {
		stat, _ := os.ReadFile(path)
		state := bytes.TrimSpace(stat[bytes.LastIndexByte(stat, ')')+1:])
		return len(state) > 0 && bytes.ContainsAny(state[:1], "RSD")
	})
}
