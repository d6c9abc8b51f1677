package proctree

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	pollInterval = 100 * time.Microsecond
	// kernelPatience is how long a process that sleeps inside the kernel gets to obey a signal.
	// Some never do: the parent of a vfork waits for its child, which may have been stopped.
	kernelPatience = time.Second
)

// Stopped lists the processes that [Stop] has stopped, each after its parent.
type Stopped []Process

// Stop stops root and its descendants, and returns when none of them runs.
// It passes over the caller, helpers, and processes that were stopped already.
func Stop(root int) (Stopped, error) {
	first, exists := readStat(fmt.Sprintf("/proc/%d/stat", root))
	if !exists {
		return nil, fmt.Errorf("stop the process %d: %w", root, os.ErrProcessDone)
	}
	return stopFrom(root, []Process{first})
}

// StopDescendants is [Stop] without root itself.
func StopDescendants(root int) (Stopped, error) {
	return stopFrom(root, slices.DeleteFunc(targets(root), func(p Process) bool { return p.State == 'T' }))
}

// stopFrom stops a first batch of processes, and then the other descendants of root.
func stopFrom(root int, batch []Process) (Stopped, error) {
	var stopped Stopped
	seen := map[int]bool{}
	// A process may fork just before it stops, so look again until no new one turns up.
	for len(batch) > 0 {
		for _, p := range batch {
			seen[p.ID] = true
			if err := p.signal(unix.SIGSTOP); err != nil {
				return stopped, err
			}
			stopped = append(stopped, p)
		}
		for _, p := range batch {
			p.awaitStop()
		}
		batch = slices.DeleteFunc(targets(root), func(p Process) bool { return seen[p.ID] || p.State == 'T' })
	}
	return stopped, nil
}

// Continue lets the processes go on. Children go first, so that no parent finds its child stopped.
func (s Stopped) Continue() error {
	var errs []error
	for _, p := range slices.Backward(s) {
		errs = append(errs, p.signal(unix.SIGCONT))
	}
	return errors.Join(errs...)
}

// Kill kills the processes, children first.
func (s Stopped) Kill() {
	for _, p := range slices.Backward(s) {
		_ = p.signal(unix.SIGKILL) // It has taken a signal from this process before.
	}
}

// KillDescendants kills the descendants of root but for the caller and helpers, and returns when they have ended.
func KillDescendants(root int) {
	seen := map[int]bool{}
	for {
		batch := slices.DeleteFunc(targets(root), func(p Process) bool { return seen[p.ID] })
		if len(batch) == 0 {
			return
		}
		for _, p := range batch {
			seen[p.ID] = true
			_ = p.signal(unix.SIGKILL) // Nothing can be done about a process that has become another user's.
		}
		deadline := time.Now().Add(kernelPatience)
		for slices.ContainsFunc(batch, Process.lives) && time.Now().Before(deadline) {
			time.Sleep(pollInterval)
		}
	}
}

// targets lists the descendants that a signal is meant for.
func targets(root int) []Process {
	return slices.DeleteFunc(Descendants(root), func(p Process) bool {
		return p.ID == os.Getpid() || p.Ended() || p.IsHelper()
	})
}

// lives reports whether the process has yet to end. It is false if another has taken its id.
func (p Process) lives() bool {
	now, exists := readStat(p.Path("stat"))
	return exists && now.Started == p.Started && !now.Ended()
}

// signal does nothing to a process that has ended.
func (p Process) signal(signal unix.Signal) error {
	if !p.lives() {
		return nil
	}
	err := unix.Kill(p.ID, signal)
	if err != nil && !errors.Is(err, unix.ESRCH) {
		return fmt.Errorf("send %s to the process %d: %w", unix.SignalName(signal), p.ID, err)
	}
	return nil
}

// awaitStop waits until no thread of a process that has been sent SIGSTOP can run.
func (p Process) awaitStop() {
	start := time.Now()
	for p.mayRun(time.Since(start) < kernelPatience) {
		time.Sleep(pollInterval)
	}
}

// mayRun reports whether a thread of the process has yet to stop.
// A thread that sleeps inside the kernel counts only if patient is set.
func (p Process) mayRun(patient bool) bool {
	threads, _ := filepath.Glob(p.Path("task/*/stat"))
	for _, path := range threads {
		thread, _ := readStat(path)
		awakeOrWakeable := thread.State == 'R' || thread.State == 'S'
		inKernel := thread.State == 'D'
		if awakeOrWakeable || inKernel && patient {
			return true
		}
	}
	return false
}
