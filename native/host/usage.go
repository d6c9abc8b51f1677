package host

import (
	"errors"
	"os"
	"runtime/debug"
	"syscall"
	"time"
)

// Usage is what this process has taken of the machine.
type Usage struct {
	CPU                            time.Duration
	Resident, Descriptors, Threads int64
}

// OwnUsage measures this process. It first gives Go's garbage back, which would look like a leak.
func OwnUsage() (Usage, error) {
	debug.FreeOSMemory()
	var times syscall.Rusage
	timesErr := syscall.Getrusage(syscall.RUSAGE_SELF, &times)
	resident, residentErr := Used()
	descriptors, descriptorsErr := os.ReadDir("/proc/self/fd")
	threads, threadsErr := os.ReadDir("/proc/self/task")
	return Usage{
		CPU: time.Duration(times.Utime.Nano() + times.Stime.Nano()), Resident: resident,
		Descriptors: int64(len(descriptors) - 1), // One is the listing's own.
		Threads:     int64(len(threads)),
	}, errors.Join(timesErr, residentErr, descriptorsErr, threadsErr)
}
