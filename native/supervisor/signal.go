package supervisor

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"

	"scenariorunner/native/proctree"
)

// Running reports whether the program has not begun to end, so that a signal can still be the cause of its end.
func (p *Process) Running() bool {
	// The search among the supervisor's children keeps out a later process with the program's id.
	return slices.ContainsFunc(proctree.Descendants(p.supervisor.Process.Pid), func(found proctree.Process) bool {
		// A program whose first thread has ended shows no memory, although its other threads run.
		hasOnlyOtherThreads := found.State == 'Z' && !found.Ended()
		return found.ID == p.id && (hasOnlyOtherThreads || !found.Exiting())
	})
}

// Signal sends a signal to the program alone. Call it only if the program is [Process.Running].
func (p *Process) Signal(signal unix.Signal) error { return send(p.id, signal) }

// SignalGroup is [Process.Signal] for the program's process group, which a terminal's Ctrl-C would reach.
func (p *Process) SignalGroup(signal unix.Signal) error { return send(-p.id, signal) }

func send(target int, signal unix.Signal) error {
	err := unix.Kill(target, signal)
	if errors.Is(err, unix.ESRCH) {
		return nil // It has just ended.
	}
	return err
}

// KillAll kills the program and its descendants. Unlike after [Process.Kill], the end does not count as Killed.
func (p *Process) KillAll() { proctree.KillDescendants(p.supervisor.Process.Pid) }

// StopAll stops the program and its descendants.
func (p *Process) StopAll() (proctree.Stopped, error) {
	return proctree.StopDescendants(p.supervisor.Process.Pid)
}
