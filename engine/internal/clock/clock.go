// Package clock is the time that timeouts count. It stands still while the
// process does, as after Ctrl-Z or in a suspended job.
//
// The times of this clock can be compared only with each other.
package clock

import (
	"sync"
	"time"
)

// Neither SIGSTOP nor a frozen cgroup can be caught, so the clock is read at
// every beat, and a gap of more than longestGap between readings counts as one beat.
const (
	beat       = 20 * time.Millisecond
	longestGap = 100 * time.Millisecond
)

var (
	mu sync.Mutex
	// lastReading is the real time of the latest call of Now.
	lastReading time.Time
	// paused is the sum of all pauses so far.
	paused time.Duration
)

// Now gives the time, less all pauses so far.
func Now() time.Time {
	mu.Lock()
	defer mu.Unlock()
	now := time.Now()
	if lastReading.IsZero() {
		lastReading = now
		go readAtEveryBeat()
	}
	if gap := now.Sub(lastReading); gap > longestGap {
		paused += gap - beat
	}
	lastReading = now
	return now.Add(-paused)
}

func readAtEveryBeat() {
	for range time.Tick(beat) {
		Now()
	}
}

// Paused gives the length of all pauses so far.
func Paused() time.Duration { return time.Since(Now()) }

// Until gives the time that is left before a deadline.
func Until(deadline time.Time) time.Duration { return deadline.Sub(Now()) }

// Await waits for done or the deadline, and reports whether done came first.
func Await(done <-chan struct{}, deadline time.Time) bool {
	// A timer counts real time, so after a pause it fires before the deadline.
	for left := Until(deadline); left > 0; left = Until(deadline) {
		select {
		case <-done:
			return true
		case <-time.After(left):
		}
	}
	return false
}
