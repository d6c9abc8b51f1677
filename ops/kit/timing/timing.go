// Package timing holds what every bench needs, so that p50_us means the same in every family:
// how to warm up, how many rounds to time, and how the times become figures.
package timing

import (
	"slices"
	"time"
)

// Percentiles sorts the times, which must not be empty, and gives the 50th and the 99th
// percentile by nearest rank. Neither is 0, so a caller can divide by them.
func Percentiles(times []time.Duration) (p50, p99 time.Duration) {
	slices.Sort(times)
	return percentile(times, 50), percentile(times, 99)
}

func percentile(sorted []time.Duration, percent int) time.Duration {
	rank := (len(sorted)*percent + 99) / 100 // It is rounded up, and counts from 1.
	return max(sorted[rank-1], time.Nanosecond)
}

// Microseconds converts a time to the unit of the fields named *_us.
func Microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// Rate gives the rate in 10^9 bytes a second, which equals bytes a nanosecond.
func Rate(bytes float64, d time.Duration) float64 { return bytes / float64(d.Nanoseconds()) }
