// Package worker runs handlers in other processes. It holds both ends of the protocol,
// the table of a case's resources, and the pool that reuses processes.
//
// The parent's end is a [Process], which it gets from a [Pool]. The worker's end is [Serve].
// They speak over the worker's standard input and output:
//
//  1. The parent writes one line of JSON, a hello. The worker answers with a line that holds
//     a marker and a greeting, after any text that a launcher printed. Hellos that only ask
//     where the worker is may come before the hello that has its settings.
//  2. From then on both speak gob. The parent sends a [Request], followed by a handler's arguments.
//     The worker sends a [Reply], followed by the result if there was no error.
//  3. Before its reply the worker may ask questions, for a piece of a file or for the time left.
package worker

import (
	"maps"
	"net/netip"
	"os"
	"time"

	"scenariorunner/native/network"
	"scenariorunner/ops"
)

// Command is the argument that makes the program a worker.
const Command = "worker"

// greetingMarker sets a greeting apart from a launcher's own text.
const greetingMarker = "runner-worker-ready "

// hello holds all that a worker must know before it loads a library.
type hello struct {
	Settings ops.Settings
	// Env holds nil for a variable to unset.
	Env map[string]*string
	// Inherited holds the variables to set, unless Env or the launcher sets them.
	Inherited map[string]string

	// Locate asks only where the worker is, with its routes to Destinations. Another hello follows the greeting.
	Locate       bool
	Destinations []netip.Addr
}

// variables gives the changes to make to this process's environment, with nil for a variable to unset.
func (h *hello) variables() map[string]*string {
	changes := map[string]*string{}
	for name, value := range h.Inherited {
		if _, isSet := os.LookupEnv(name); !isSet {
			changes[name] = &value
		}
	}
	maps.Copy(changes, h.Env)
	return changes
}

// greeting is a worker's answer to a hello.
type greeting struct {
	Version     string
	Fingerprint uint64
	// PID is the worker's own id. Under a back end's wrapper, that is not the process that was started.
	PID int
	// BuildFor names the back end for which the worker has become another build of the program, or is "".
	BuildFor string
	// Error is why the worker could not start.
	Error string
	// Place answers a hello with Locate.
	Place network.Place `json:",omitzero"`
}

// Verb says what a request asks for.
type Verb uint8

// The verbs.
const (
	// Handle runs a handler.
	Handle Verb = iota
	// EndRound releases the resources that a round made: the handles above [Request.Mark].
	EndRound
	// Settle waits for the open requests.
	Settle
	// Drain drains the original [Request.Draining], and its copies.
	Drain
	// EndCase releases everything.
	EndCase
	// Audit looks for failures that no step has seen, and releases nothing.
	Audit
	// Ping only shows that the worker lives.
	Ping
	// CheckWatches adds the damage that the checks of [ops.Call.Watch] find to [Reply.IfLost].
	// It touches no request, so the worker's peers cannot tell that it was asked.
	CheckWatches
	// The worker does Kill, Stop and Exit to itself, so they reach it through any launcher.
	Kill
	Stop
	Exit
)

// waits reports whether the worker may wait until the deadline to carry out the verb.
func (v Verb) waits() bool {
	return v == Settle || v == Drain || v == Audit
}

// Request is the header of one call.
type Request struct {
	Verb Verb
	// Handler is the number that the [Contract] has given the handler. [Process.Call] sets it.
	Handler int
	// Limit is the time that the call may take.
	Limit time.Duration
	Seed  uint64
	// Proc is the worker's name in the case.
	Proc string
	// LastID is the newest handle given out under that name, also by earlier workers.
	LastID uint64
	// Site stands for the step, and comes back if a resource that the step made fails later.
	Site Site
	// Lane is the path of the parallel item that asks.
	// A round ends only the resources of its own lane, and of the lanes within that.
	Lane string
	// Originals holds the originals that the step takes and the worker has not been sent.
	Originals []Original
	// Ended holds the originals whose copies the worker may now drop.
	Ended []ops.Handle

	// Mark is the newest handle that the verb EndRound keeps.
	Mark uint64
	// Draining is the original that the verb Drain is about.
	Draining ops.Handle
	// Waits has the verb Audit wait for the open requests.
	Waits bool
}

// Reply is the header of the answer.
type Reply struct {
	// Question, if set, is all that this holds: the reply is still to come.
	Question *question

	Error *ops.Error
	// Site stands for the step whose resource failed to settle or to be released.
	Site Site
	// Stale is the handle behind an error with that code.
	Stale uint64
	// Faults holds the failures of resources beyond Error.
	Faults []Fault
	// IfLost holds the failures that stand if the worker ends before its next reply.
	IfLost []Fault

	// LastID is the newest handle after the call.
	LastID   uint64
	Elapsed  time.Duration
	Emulated bool
	// Unfit says that something could not be released, so the worker must not serve another case.
	Unfit bool
	// Originals and Ended hold the [ops.Portable] resources that the call has made and released.
	Originals []Original
	Ended     []ops.Handle
	// Opened and Closed hold the handles of the [ops.Request] resources that the call has left open, and has closed.
	Opened, Closed []uint64
	// Notes holds the notes that the call has left.
	Notes []ops.Note
	// Loaded holds the versions of the libraries that were loaded since the last reply, by back end.
	Loaded map[string]string
	// LoadedByPrograms names each back end whose named install a program of this worker has loaded
	// since the last reply.
	LoadedByPrograms []string
}
