package supervisor

import (
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"scenariorunner/native/proctree"
)

// A family has no say in a program's main, so the supervisor takes over before it.
func init() { proctree.Supervisor.Serve(supervise) }

func supervise() {
	reports := gob.NewEncoder(os.Stdout)
	process, path, err := begin()
	if err != nil {
		_ = reports.Encode(started{Refusal: err.Error()})
		return
	}
	program := process.Pid
	_ = reports.Encode(started{Path: path})
	var reaped, killed atomic.Bool
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		// The program goes first, or it might end badly for the loss of a descendant.
		killed.Store(true)
		if !reaped.Load() {
			_ = unix.Kill(program, unix.SIGKILL)
		}
		for ; ; time.Sleep(time.Millisecond) {
			killChildren()
		}
	}()
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, 0, nil); {
		case pid == program && !reaped.Swap(true):
			_ = reports.Encode(End{status, killed.Load() && status.Signal() == unix.SIGKILL})
		case errors.Is(err, syscall.ECHILD):
			return
		}
	}
}

// begin reads the order, starts its program, and gives that with the absolute path of its file.
func begin() (process *os.Process, path string, err error) {
	var o order
	if err := gob.NewDecoder(os.Stdin).Decode(&o); err != nil {
		return nil, "", err
	}
	output := os.NewFile(3, "output")
	defer func() { _ = output.Close() }()
	unix.CloseOnExec(3)
	for _, entry := range o.Env {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			err = os.Setenv("PATH", path)
		}
	}
	if err := errors.Join(err, os.Chdir(o.Folder), unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)); err != nil {
		return nil, "", err
	}
	cmd := exec.Command(o.Command[0], o.Command[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(o.Env, "PWD="+o.Folder), output, output
	// In a group of its own, a program that signals its group does not reach the supervisor.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return nil, "", err
	}
	if !filepath.IsAbs(cmd.Path) {
		return cmd.Process, filepath.Join(o.Folder, cmd.Path), nil
	}
	return cmd.Process, cmd.Path, nil
}

// killChildren kills this process's children, whose own then take their place.
func killChildren() {
	for _, p := range proctree.Descendants(os.Getpid()) {
		if p.Parent == os.Getpid() {
			_ = unix.Kill(-p.ID, unix.SIGKILL) // It may lead a group.
			_ = unix.Kill(p.ID, unix.SIGKILL)
		}
	}
}
