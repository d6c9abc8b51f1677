package ucx

// #include "worker.h"
import "C"

import (
	"slices"
	"time"
)

// An idle worker sleeps on its descriptor, but never for long: shared memory
// cannot wake a peer in another network namespace. Its naps double from the
// shortest to the longest.
const (
	shortestNap = time.Millisecond
	longestNap  = 64 * time.Millisecond
)

const (
	// A message may arrive in the microseconds between the end of a nap and the look
	// for work: about one in 300 does. It takes missesInARow to rule that out.
	missesInARow = 3
	// lateWakeUp is how long a sender on a busy machine gets to follow its message with the wake-up.
	lateWakeUp = 250 * time.Millisecond
)

// wakeUps keeps count of the naps that found work without a wake-up.
type wakeUps struct {
	// lasting says that a wake-up still shows after its work is done, so that one miss is proof.
	lasting bool
	misses  int
	warned  bool
}

// wakeUpsLast holds for shared memory, which signals apart from the message. With TCP the message is the signal.
func wakeUpsLast(transports []string) bool {
	return !slices.ContainsFunc(transports, func(name string) bool {
		return !slices.Contains([]string{"self", "sysv", "posix", "cma"}, name)
	})
}

// nap sleeps on the thread, and reports whether it did work as it ended. A program
// that trusts UCX's wake-up would have slept on, so that is a warning once it is sure.
func (w *Worker) nap(limit time.Duration) (worked bool) {
	u := &w.wakeUps
	switch C.ux_sleep(w.c, C.int(w.wake), C.long(limit.Microseconds())) {
	case C.UX_NAP_PLAIN:
		return false
	case C.UX_NAP_WOKEN:
		u.misses = 0
		return false
	}
	u.misses++
	if !u.warned && (u.misses >= missesInARow ||
		u.lasting && bool(C.ux_stays_quiet(w.c, C.int(w.wake), C.int(lateWakeUp.Milliseconds())))) {
		u.warned = true
		Warnf("UCX had work for a sleeping manager and gave no wake-up: the runner looks again by itself, " +
			"but a program that waits on the worker's descriptor would hang")
	}
	return true
}
