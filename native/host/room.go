package host

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"sync/atomic"

	"scenariorunner/native/device"
)

const (
	// checkEvery is how many bytes a process may take between two looks at what is left.
	checkEvery = 16 << 20
	// maxReserve bounds the memory that is left alone, for what other processes
	// take between their own looks.
	maxReserve = 1 << 30
)

// system holds the kernel's files, which tests replace.
var system = os.DirFS("/")

// unchecked counts the bytes admitted since the last look that found room.
var unchecked atomic.Int64

// admit lets the process take size bytes now, out of wanted bytes in all.
func admit(size, wanted int64) error {
	if unchecked.Add(min(size, checkEvery)) < checkEvery {
		return nil
	}
	r, err := measureRoom(system)
	if err != nil {
		return err
	}
	if wanted > r.free {
		return device.Errorf(device.NoMemory, "%d bytes of host memory are needed, and %s can give only %d", wanted, r.limiter, r.free)
	}
	unchecked.Store(0)
	return nil
}

// Total gives the bytes of memory that the machine has, or that the process's cgroup allows.
func Total() (int64, error) {
	r, err := measureRoom(system)
	return r.total, err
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

// room is the memory that a process has to live in.
type room struct {
	total, free int64
	// limiter names what sets free.
	limiter string
}

func (r *room) narrow(limiter string, total, available int64) {
	r.total = min(r.total, total)
	if free := max(0, available-min(total/8, maxReserve)); free < r.free {
		r.free, r.limiter = free, limiter
	}
}

// cgroupFiles names the memory controller's files in one version of cgroups.
type cgroupFiles struct {
	mount, limit, usage string
	// statPrefix starts the counters of memory.stat that include the groups below.
	statPrefix string
}

var (
	cgroupV1 = cgroupFiles{"sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"}
	cgroupV2 = cgroupFiles{"sys/fs/cgroup", "memory.max", "memory.current", ""}
)

func measureRoom(root fs.FS) (room, error) {
	meminfo, err := fs.ReadFile(root, "proc/meminfo")
	if err != nil {
		return room{}, fmt.Errorf("measure free memory: %w", err)
	}
	total := counter(meminfo, "MemTotal:") << 10
	r := room{total: total, free: total}
	r.narrow("the machine", total, counter(meminfo, "MemAvailable:")<<10)

	// A kernel without cgroups has no such file, and sets no further limit.
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(rest, ":")
		switch {
		case controllers == "":
			cgroupV2.narrow(&r, root, group, total)
		case strings.Contains(controllers, "memory"):
			cgroupV1.narrow(&r, root, group, total)
		}
	}
	return r, nil
}

// narrow applies the limits of a group and of all above it. A container sees
// its own group at the mount's top, and none of the folders between.
func (f cgroupFiles) narrow(r *room, root fs.FS, group string, machine int64) {
	for group = path.Join("/", group); ; group = path.Dir(group) {
		folder := path.Join(f.mount, group)
		if limit, ok := number(root, path.Join(folder, f.limit)); ok && limit < machine {
			usage, _ := number(root, path.Join(folder, f.usage))
			stat, _ := fs.ReadFile(root, path.Join(folder, "memory.stat"))
			reclaimable := counter(stat, f.statPrefix+"inactive_file") + counter(stat, f.statPrefix+"active_file")
			r.narrow("the cgroup "+group, limit, limit-usage+reclaimable)
		}
		if group == "/" {
			return
		}
	}
}

// number reads a file that holds one number. It is not ok for "max".
func number(root fs.FS, name string) (n int64, ok bool) {
	text, err := fs.ReadFile(root, name)
	if err != nil {
		return 0, false
	}
	n, err = strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	return n, err == nil
}

// counter gives the number after name in a table of the kernel's, or 0.
func counter(table []byte, name string) int64 {
	for line := range strings.Lines(string(table)) {
		if rest, ok := strings.CutPrefix(line, name+" "); ok {
			n, _ := strconv.ParseInt(strings.Trim(rest, " kB\n"), 10, 64)
			return n
		}
	}
	return 0
}
