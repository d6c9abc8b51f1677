package host

import (
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync/atomic"

	"scenariorunner/native/device"
)

const (
	// checkEvery is how many bytes a process may take between two measurements of the free memory.
	checkEvery = 16 << 20
	// maxReserve bounds the memory that is kept free for other processes, which
	// take some between their own measurements.
	maxReserve = 1 << 30
)

// systemFiles holds the kernel's files. Tests replace it.
var systemFiles = os.DirFS("/")

// uncheckedBytes counts the bytes admitted since the last measurement that found room.
var uncheckedBytes atomic.Int64

// admit lets the process take size bytes now, out of wanted bytes in all.
func admit(size, wanted int64) error {
	// The cap keeps a huge size from overflowing the counter.
	if uncheckedBytes.Add(min(size, checkEvery)) < checkEvery {
		return nil
	}
	r, err := measureRoom(systemFiles)
	if err != nil {
		return err
	}
	if wanted > r.free {
		return device.Errorf(device.NoMemory,
			"%d bytes of host memory are needed, and %s can give only %d", wanted, r.limiter, r.free)
	}
	uncheckedBytes.Store(0)
	return nil
}

// Total gives the bytes of memory that the machine has, or that the process's cgroup allows.
func Total() (int64, error) {
	r, err := measureRoom(systemFiles)
	return r.total, err
}

// room is the memory that a process may use, in bytes.
type room struct {
	total, free int64
	// limiter names the machine or the cgroup that has the least memory free.
	limiter string
}

// applyLimit narrows the room to the memory of a machine or a cgroup, less a reserve.
func (r *room) applyLimit(limiter string, total, available int64) {
	r.total = min(r.total, total)
	reserve := min(total/8, maxReserve)
	free := max(0, available-reserve)
	if free < r.free {
		r.free = free
		r.limiter = limiter
	}
}

func measureRoom(root fs.FS) (room, error) {
	meminfo, err := fs.ReadFile(root, "proc/meminfo")
	if err != nil {
		return room{}, fmt.Errorf("measure free memory: %w", err)
	}
	total := counter(meminfo, "MemTotal:") << 10
	available := counter(meminfo, "MemAvailable:") << 10
	r := room{total: total, free: total}
	r.applyLimit("the machine", total, available)
	r.applyCgroups(root, total)
	return r, nil
}

// counter gives the number after name in a table such as /proc/meminfo, or 0.
func counter(table []byte, name string) int64 {
	for line := range strings.Lines(string(table)) {
		if rest, ok := strings.CutPrefix(line, name+" "); ok {
			n, _ := strconv.ParseInt(strings.Trim(rest, " kB\n"), 10, 64)
			return n
		}
	}
	return 0
}
