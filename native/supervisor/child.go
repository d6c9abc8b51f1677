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

// supervise is the supervisor's main function. It returns when the program and all its descendants are gone.
func supervise() {
	reports := gob.NewEncoder(os.Stdout)
	pid, path, err := begin()
	if err != nil {
		_ = reports.Encode(started{Refusal: err.Error()})
		return
	}
	_ = reports.Encode(started{ID: pid, Path: path})

	program := &supervised{pid: pid}
	go program.killWhenCallerEnds()
	program.reapAll(reports)
}

// supervised is the program, as its supervisor sees it.
type supervised struct {
	pid int
	// reaped says that the program has ended, so its id may be another process's.
	reaped atomic.Bool
	// killed says that the caller has asked for the program's end, or has died.
	killed atomic.Bool
}

// killWhenCallerEnds waits for the end of the caller's pipe, and then kills until the supervisor exits.
func (s *supervised) killWhenCallerEnds() {
	_, _ = io.Copy(io.Discard, os.Stdin)
	// The program goes first, or it might end badly for the loss of a descendant.
	s.killed.Store(true)
	if !s.reaped.Load() {
		_ = unix.Kill(s.pid, unix.SIGKILL)
	}
	for {
		killChildren()
		time.Sleep(time.Millisecond)
	}
}

// reapAll waits for the program and for its orphans, and reports the program's end.
func (s *supervised) reapAll(reports *gob.Encoder) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if errors.Is(err, syscall.ECHILD) {
			return
		}
		if pid != s.pid || s.reaped.Load() {
			continue
		}
		s.reaped.Store(true)
		_ = reports.Encode(End{WaitStatus: status, Killed: s.killed.Load() && status.Signal() == unix.SIGKILL})
	}
}

// outputDescriptor is the file that the program is to print to: the first of the supervisor's extra files.
const outputDescriptor = 3

// begin reads the order and starts its program. It gives the program's id, and the absolute path of its file.
func begin() (pid int, path string, err error) {
	var o order
	if err := gob.NewDecoder(os.Stdin).Decode(&o); err != nil {
		return 0, "", err
	}
	var files []*os.File
	for descriptor := outputDescriptor; descriptor <= outputDescriptor+o.Files; descriptor++ {
		file := os.NewFile(uintptr(descriptor), "the program's file")
		defer func() { _ = file.Close() }()
		unix.CloseOnExec(descriptor)
		files = append(files, file)
	}
	if err := prepare(o); err != nil {
		return 0, "", err
	}

	cmd := exec.Command(o.Command[0], o.Command[1:]...)
	cmd.Env = append(o.Env, "PWD="+o.Folder)
	cmd.Stdout = files[0]
	cmd.Stderr = files[0]
	cmd.ExtraFiles = files[1:]
	// In a group of its own, a program that signals its group does not reach the supervisor.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return 0, "", err
	}
	if !filepath.IsAbs(cmd.Path) {
		return cmd.Process.Pid, filepath.Join(o.Folder, cmd.Path), nil
	}
	return cmd.Process.Pid, cmd.Path, nil
}

// prepare has this process search for the program as the order's PATH and folder say, and adopt its orphans.
func prepare(o order) error {
	for _, entry := range o.Env {
		folders, isPath := strings.CutPrefix(entry, "PATH=")
		if !isPath {
			continue
		}
		if err := os.Setenv("PATH", folders); err != nil {
			return err
		}
	}
	if err := os.Chdir(o.Folder); err != nil {
		return err
	}
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// killChildren kills this process's children. Their own children then become this process's.
func killChildren() {
	for _, p := range proctree.Descendants(os.Getpid()) {
		if p.Parent == os.Getpid() {
			_ = unix.Kill(-p.ID, unix.SIGKILL) // It may lead a group.
			_ = unix.Kill(p.ID, unix.SIGKILL)
		}
	}
}
