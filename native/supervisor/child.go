package supervisor

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A family has no say in a program's main, so the supervisor takes over before it.
func init() {
	if len(os.Args) == 1 && os.Args[0] == name {
		supervise()
		os.Exit(0)
	}
}

func supervise() {
	// It must live to clean up after a caller that is gone, or a job that is cancelled. Ignored signals would be inherited.
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE, unix.SIGTERM, unix.SIGINT, unix.SIGHUP)
	reports := gob.NewEncoder(os.Stdout)
	program, err := begin()
	if err != nil {
		_ = reports.Encode(err.Error())
		return
	}
	_ = reports.Encode("")
	var reaped, killed atomic.Bool
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		// The program goes first, or it might end badly for the loss of a descendant.
		if killed.Store(true); !reaped.Load() {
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

// begin reads the order, and starts its program.
func begin() (pid int, err error) {
	var o order
	if err := gob.NewDecoder(os.Stdin).Decode(&o); err != nil {
		return 0, err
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
		return 0, err
	}
	cmd := exec.Command(o.Command[0], o.Command[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(o.Env, "PWD="+o.Folder), output, output
	// In a group of its own, a program that signals its group does not reach the supervisor.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	return cmd.Process.Pid, nil
}

// killChildren kills this process's children, whose own then take their place.
func killChildren() {
	self := strconv.Itoa(os.Getpid())
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		stat, _ := os.ReadFile(path)
		if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) > 1 && fields[1] == self {
			if pid, err := strconv.Atoi(filepath.Base(filepath.Dir(path))); err == nil {
				_, _ = unix.Kill(-pid, unix.SIGKILL), unix.Kill(pid, unix.SIGKILL) // It may lead a group, or have ended.
			}
		}
	}
}
