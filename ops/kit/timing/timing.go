// Package timing turns the times that a bench has measured into its figures,
// so that p50_us means the same in every family.
package timing

import (
	"slices"
	"time"
)

// Percentiles sorts the times, of which there is at least one, and gives the
// 50th and the 99th percentile by nearest rank. Neither is 0, so they can divide.
func Percentiles(times []time.Duration) (p50, p99 time.Duration) {
	slices.Sort(times)
	at := func(percent int) time.Duration { return max(times[(len(times)*percent+99)/100-1], time.Nanosecond) }
	return at(50), at(99)
}

// Microseconds gives a time as a field named *_us holds it.
func Microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// Rate gives 10^9 bytes a second, which is bytes a nanosecond.
func Rate(bytes float64, d time.Duration) float64 { return bytes / float64(d.Nanoseconds()) }
