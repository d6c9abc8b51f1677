package ops

import (
	"time"

	"scenariorunner/native/device"
)

// Call is a handler's view of its worker process and of the running step.
// A worker runs its handlers one at a time, all on one OS thread. A Call must
// not be kept after the handler returns.
type Call interface {
	// Settings gives the back ends chosen for this process.
	Settings() Settings
	// Installs gives this process's install of each back end that declares one, whether the case uses it or not.
	Installs() []Install
	// Deadline is when the step's time is up. Once it has passed, it moves on by
	// the time that the run was suspended: ask again, or use [StepContext].
	Deadline() time.Time
	// Device opens this process's device on first use. The step must declare
	// [NeedDevice] or take a handle that came from one that did. Asking for an
	// emulated device marks the case as emulated.
	Device() (device.Device, error)
	// MarkEmulated records that the case has touched an emulated back end.
	MarkEmulated()
	// Note leaves a note with the case, for [Coordinator.Notes].
	Note(n Note)
	// Seed gives a new seed on every call. The sequence follows from --seed and the case.
	Seed() uint64
	// SetElapsed replaces the handler's own running time in the result's elapsed_us.
	SetElapsed(d time.Duration)

	// Register gives a resource its handle. Use [Hold], which is typed.
	Register(r Resource, l Lifetime) Handle
	// Release ends a held resource now, after all that lives within it, newest
	// first. It fails with [Busy], and ends nothing, while something else uses
	// any of them.
	Release(r Resource) error
	// ForceRelease is Release as a buggy program would do it: it goes ahead
	// although something uses r. The process then serves no later case. The
	// argument that asks for it is tagged `is:"force"`, and needs --trust.
	ForceRelease(r Resource) error
	// Watch registers a check for damage that no step is looking for, such as an overwritten guard.
	// A case that fails releases nothing, so it runs the checks that have not been stopped, and keeps
	// each error as a failure of the step that called Watch. check must not block or change anything.
	Watch(check func() error) Watcher
	// ServeNoLaterCase has the process end with its case, since it holds something that cannot be undone.
	ServeNoLaterCase()
}

// ServeNoLaterCase has the process of a call end with its case.
func ServeNoLaterCase(c Call) { c.ServeNoLaterCase() }
