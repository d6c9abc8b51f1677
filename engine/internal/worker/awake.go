package worker

import (
	"os"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"scenariorunner/ops"
)

// Waking a core that has gone idle takes over 100 µs in a virtual machine, and a step wakes at least two.
// That is as long as a GPU needs to move hundreds of megabytes. So on a GPU, where few cases run at once and
// cores are to spare, each end of the protocol polls for a while before it sleeps.

// awakeFor is how long an end polls.
const awakeFor = time.Millisecond

// staysAwake reports whether both ends poll for a worker with these settings.
func staysAwake(s ops.Settings) bool {
	const fewestCores = 8
	return s.OnGPU && runtime.GOMAXPROCS(0) >= fewestCores
}

// pollBriefly returns once a pipe has something to read, or awakeFor has passed. It gives way to any other thread.
func pollBriefly(pipe *os.File) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return // The read that follows gives the error.
	}
	_ = raw.Control(func(fd uintptr) {
		watched := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		for start := time.Now(); time.Since(start) < awakeFor; {
			const noWait = 0
			if ready, _ := unix.Poll(watched, noWait); ready > 0 {
				return
			}
			_, _, _ = syscall.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
		}
	})
}
