package ops

import "time"

// Presence says whether a process can take a call.
type Presence int

// The presences, from the best to the worst.
const (
	// Present is a process that runs and is free.
	Present Presence = iota
	// Away is a process that is stopped, or at work for another item of a parallel step.
	Away
	// Gone is a process that has ended since it gave out the handle.
	Gone
)

// Pacer is for a coordinator that drives several processes for a while, of which some may be frozen or killed.
// Only the coordinator's own goroutine may call its methods.
type Pacer interface {
	// Poll calls round until it reports that it is done, or fails, or the step's time is up.
	// A round that has begun may overrun the step, so that a short timeout kills no process.
	Poll(round func() (done bool, err error)) (done bool, err error)
	// Aside calls work with a time limit of its own. The time that it takes does not count against the step's.
	Aside(limit time.Duration, work func())
	// Borrow calls work if the processes of all these handles are present. It gives their worst presence.
	Borrow(handles []Handle, work func()) Presence
}
