package host

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"syscall"
	"time"

	"scenariorunner/native/proctree"
)

// Usage is the processor time, memory, descriptors and threads that some processes have taken.
type Usage struct {
	CPU                            time.Duration
	Resident, Descriptors, Threads int64
}

// Used gives the bytes of memory that this process has resident.
func Used() (int64, error) { return residentIn("/proc/self/smaps_rollup") }

// residentIn reads the bytes that a process has in memory from its smaps_rollup.
func residentIn(path string) (int64, error) {
	// Unlike the counters in statm, this file is exact.
	rollup, err := os.ReadFile(path)
	if err != nil {
		return 0, fmt.Errorf("measure memory use: %w", err)
	}
	return counter(rollup, "Rss:") << 10, nil
}

// OwnUsage measures this process together with its descendants. CPU includes the descendants that have ended.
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
		Descriptors: int64(len(descriptors) - 1), // ReadDir has opened a descriptor itself.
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

// add counts a descendant. Of the runner's own helper processes only the time counts,
// because it includes the time of the programs that they have reaped.
func (u *Usage) add(p proctree.Process) error {
	u.CPU += p.CPU
	if p.Ended() || p.IsHelper() {
		return nil
	}
	bytes, residentErr := residentIn(p.Path("smaps_rollup"))
	descriptors, descriptorsErr := os.ReadDir(p.Path("fd"))
	if err := errors.Join(residentErr, descriptorsErr); err != nil {
		// A process's files in /proc vanish as it exits.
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
