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

// wakeUps tells when UCX fails to wake a sleeping worker. A miss is a nap after which there was work, but no wake-up.
type wakeUps struct {
	// lasting says that a wake-up still shows after its work is done, so that one miss is proof.
	lasting bool
	// misses counts the misses since the last wake-up.
	misses int
	warned bool
}

// wakeUpsLast reports whether all the transports are local ones, which signal
// apart from the message. With TCP the message itself is the signal.
func wakeUpsLast(transports []string) bool {
	local := []string{"self", "sysv", "posix", "cma"}
	for _, name := range transports {
		if !slices.Contains(local, name) {
			return false
		}
	}
	return true
}

// nap sleeps on the worker's thread, and reports whether it found and did work as it woke.
func (w *Worker) nap(limit time.Duration) (worked bool) {
	switch C.ux_sleep(w.c, C.int(w.wake), C.long(limit.Microseconds())) {
	case C.UX_NAP_FOUND_WORK:
		w.noteMiss()
		return true
	case C.UX_NAP_WOKEN:
		w.wakeUps.misses = 0
	}
	return false
}

// noteMiss warns, once it is sure that UCX loses wake-ups. A program that trusts them would have slept on.
func (w *Worker) noteMiss() {
	w.wakeUps.misses++
	if w.wakeUps.warned {
		return
	}
	sure := w.wakeUps.misses >= missesInARow
	if !sure && w.wakeUps.lasting {
		sure = bool(C.ux_stays_quiet(w.c, C.int(w.wake), C.int(lateWakeUp.Milliseconds())))
	}
	if sure {
		w.wakeUps.warned = true
		Warnf("UCX had work for a sleeping manager and gave no wake-up: the runner looks again by itself, " +
			"but a program that waits on the worker's descriptor would hang")
	}
}
