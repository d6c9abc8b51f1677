package workertest

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/ops/optest"
)

// The places of the fields of /proc/PID/stat, after the command's name.
const (
	stateField    = 0
	parentField   = 1
	userTimeField = 11
	residentField = 21
)

// statField gives "" for a process that is gone.
func statField(pid, field int) string {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return ""
	}
	return strings.Fields(string(text[strings.LastIndexByte(string(text), ')')+1:]))[field]
}

func alive(pid int) bool { return !slices.Contains([]string{"", "Z", "X"}, statField(pid, stateField)) }

func isChild(pid, parent int) bool { return statField(pid, parentField) == strconv.Itoa(parent) }

func children(parent int) []int {
	var pids []int
	all, _ := os.ReadDir("/proc")
	for _, process := range all {
		if pid, err := strconv.Atoi(process.Name()); err == nil && isChild(pid, parent) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func residentBytes(pid int) int {
	pages, _ := strconv.Atoi(statField(pid, residentField))
	return pages * os.Getpagesize()
}

// column gives one field of each line of a table in /proc.
func column(path string, field int) []string {
	var words []string
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); field < len(fields) {
			words = append(words, fields[field])
		}
	}
	return words
}

// belongings lists the TCP sockets and the shared memory of a process, which other processes can see.
// Each comes with a test of whether it is still there.
func belongings(pid int) map[string]func() bool {
	// The columns of /proc/net/tcp, /proc/sysvipc/shm and /proc/PID/maps.
	const (
		socketInode    = 9
		segmentCreator = 4
		mappedPath     = 5
	)
	held := map[string]func() bool{}
	mapped := column(fmt.Sprintf("/proc/%d/maps", pid), mappedPath)
	for _, target := range append(optest.Descriptors(pid), mapped...) {
		switch {
		case strings.HasPrefix(target, "socket:["):
			inode := strings.TrimSuffix(strings.TrimPrefix(target, "socket:["), "]")
			held[target] = func() bool { return slices.Contains(column("/proc/net/tcp", socketInode), inode) }
		case strings.HasPrefix(target, "/dev/shm/"):
			path := strings.TrimSuffix(target, " (deleted)")
			held[path] = func() bool { return exists(path) }
		case strings.HasPrefix(target, "/SYSV"):
			held[fmt.Sprint("a System V segment of ", pid)] = func() bool {
				return slices.Contains(column("/proc/sysvipc/shm", segmentCreator), strconv.Itoa(pid))
			}
		}
	}
	return held
}

// killChild kills a process only if it is that parent's. FindProcess holds the
// process itself, so the signal cannot reach another that has taken its id.
func killChild(pid, parent int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	return isChild(pid, parent) && process.Kill() == nil
}
