package host

import (
	"io/fs"
	"path"
	"strconv"
	"strings"
)

// cgroupFiles names the memory controller's files in one version of cgroups.
type cgroupFiles struct {
	mount, limit, usage string
	// statPrefix starts the counters of memory.stat that include the groups below.
	statPrefix string
}

var (
	cgroupV1 = cgroupFiles{
		mount:      "sys/fs/cgroup/memory",
		limit:      "memory.limit_in_bytes",
		usage:      "memory.usage_in_bytes",
		statPrefix: "total_",
	}
	cgroupV2 = cgroupFiles{mount: "sys/fs/cgroup", limit: "memory.max", usage: "memory.current"}
)

// applyCgroups narrows the room to the limits of the process's cgroups.
func (r *room) applyCgroups(root fs.FS, machineBytes int64) {
	// A kernel without cgroups has no such file, and sets no further limit.
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		// A line is ID:CONTROLLERS:GROUP. Version 2 names no controllers.
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(rest, ":")
		switch {
		case controllers == "":
			r.applyGroup(root, cgroupV2, group, machineBytes)
		case strings.Contains(controllers, "memory"):
			r.applyGroup(root, cgroupV1, group, machineBytes)
		}
	}
}

// applyGroup applies the limits of a group and of all groups above it. A container sees
// its own group at the mount's top, and none of the folders between.
func (r *room) applyGroup(root fs.FS, files cgroupFiles, group string, machineBytes int64) {
	group = path.Join("/", group)
	for {
		folder := path.Join(files.mount, group)
		limit, limited := readNumber(root, path.Join(folder, files.limit))
		if limited && limit < machineBytes {
			r.applyLimit("the cgroup "+group, limit, limit-files.bytesHeld(root, folder))
		}
		if group == "/" {
			return
		}
		group = path.Dir(group)
	}
}

// bytesHeld gives a group's usage without its page cache, which the kernel can reclaim.
func (f cgroupFiles) bytesHeld(root fs.FS, folder string) int64 {
	usage, _ := readNumber(root, path.Join(folder, f.usage))
	stat, _ := fs.ReadFile(root, path.Join(folder, "memory.stat"))
	pageCache := counter(stat, f.statPrefix+"inactive_file") + counter(stat, f.statPrefix+"active_file")
	return usage - pageCache
}

// readNumber reads a file that holds one number. It reports false for a missing file, and for "max".
func readNumber(root fs.FS, name string) (int64, bool) {
	text, err := fs.ReadFile(root, name)
	if err != nil {
		return 0, false
	}
	n, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	return n, err == nil
}
