package nixl

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// NIXL has no call that waits, so all waiting is polling.
const (
	// spinTime is how long a wait polls without a nap.
	spinTime   = 2 * time.Millisecond
	longestNap = time.Millisecond
)

// pollUntil calls done under the process's lock until it gives true, or ctx has ended. It reports whether done did.
func pollUntil(ctx context.Context, done func() bool) bool {
	start := time.Now()
	for {
		// Looking at ctx first gives done one more chance after ctx has ended.
		late := ctx.Err() != nil
		process.Lock()
		ended := done()
		process.Unlock()
		if ended || late {
			return ended
		}
		// A nap is a small share of the time so far, so that it adds little to a transfer's measured time.
		if waited := time.Since(start); waited > spinTime {
			nap := unix.NsecToTimespec(int64(min(waited/64, longestNap)))
			_ = unix.Nanosleep(&nap, nil) // time.Sleep takes a millisecond at least.
		}
	}
}

// addPending has a transfer polled in the background until it ends. NIXL sends a transfer's
// notification only when it is asked for the transfer's status, and no step may be asking.
func (a *Agent) addPending(t *Transfer) {
	a.pending = append(a.pending, t)
	if !a.polling {
		a.polling = true
		go a.pollPending()
	}
}

// pollPending polls the agent's pending transfers until there are none.
func (a *Agent) pollPending() {
	for {
		time.Sleep(longestNap)
		process.Lock()
		a.pending = slices.DeleteFunc(a.pending, (*Transfer).poll)
		more := len(a.pending) > 0
		a.polling = more
		process.Unlock()
		if !more {
			return
		}
	}
}
