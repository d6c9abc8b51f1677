package host

import (
	"errors"
	"os"
	"runtime/debug"
	"syscall"
	"time"

	"scenariorunner/native/proctree"
)

// Usage is what processes have taken of the machine.
type Usage struct {
	CPU                            time.Duration
	Resident, Descriptors, Threads int64
}

// OwnUsage measures this process together with its descendants. CPU includes those that have ended.
func OwnUsage() (Usage, error) {
	debug.FreeOSMemory() // Go's garbage would look like a leak.
	var own, ended syscall.Rusage
	ownErr := syscall.Getrusage(syscall.RUSAGE_SELF, &own)
	endedErr := syscall.Getrusage(syscall.RUSAGE_CHILDREN, &ended)
	resident, residentErr := Used()
	descriptors, descriptorsErr := os.ReadDir("/proc/self/fd")
	threads, threadsErr := os.ReadDir("/proc/self/task")
	u := Usage{
		CPU:         processorTime(own) + processorTime(ended),
		Resident:    resident,
		Descriptors: int64(len(descriptors) - 1), // One is the listing's own.
		Threads:     int64(len(threads)),
	}
	errs := []error{ownErr, endedErr, residentErr, descriptorsErr, threadsErr}
	for _, p := range proctree.Descendants(os.Getpid()) {
		errs = append(errs, u.add(p))
	}
	return u, errors.Join(errs...)
}

func processorTime(r syscall.Rusage) time.Duration {
	return time.Duration(r.Utime.Nano() + r.Stime.Nano())
}

// add counts a descendant. Of a helper only the time counts, which holds that of the programs that it has reaped.
func (u *Usage) add(p proctree.Process) error {
	u.CPU += p.CPU
	if p.Ended() || p.IsHelper() {
		return nil
	}
	bytes, residentErr := residentIn(p.Path("smaps_rollup"))
	descriptors, descriptorsErr := os.ReadDir(p.Path("fd"))
	if err := errors.Join(residentErr, descriptorsErr); err != nil {
		if p.Exiting() {
			return nil
		}
		return err
	}
	u.Resident += bytes
	u.Descriptors += int64(len(descriptors))
	u.Threads += p.Threads
	return nil
}
