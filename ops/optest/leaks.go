package optest

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// grace is how long a process or a descriptor may linger after the tests have ended it.
var grace = 20 * time.Second

// lasting holds the descriptors that are no leak.
var lasting struct {
	sync.Mutex
	targets []string
}

// Lasting calls load, whose descriptors may stay open to the end, as those of a library do.
func Lasting(load func()) {
	lasting.Lock()
	defer lasting.Unlock()
	before := Descriptors(os.Getpid())
	load()
	lasting.targets = append(lasting.targets, slices.DeleteFunc(Descriptors(os.Getpid()), func(target string) bool {
		return slices.Contains(before, target)
	})...)
}

// withoutLeaks runs the tests, and gives an error that names each process and descriptor that they leave.
func withoutLeaks(tests func() int) (int, error) {
	// An orphan becomes this process's child, so none gets away.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return 0, fmt.Errorf("adopt orphans: %w", err)
	}
	lasting.targets = Descriptors(os.Getpid())
	status := tests()

	deadline := time.Now().Add(grace)
	for len(Descendants(os.Getpid()))+len(leakedDescriptors()) > 0 && time.Now().Before(deadline) {
		time.Sleep(10 * time.Millisecond)
	}
	var leaks []error
	for _, target := range leakedDescriptors() {
		leaks = append(leaks, fmt.Errorf("the tests left a descriptor open: %s", target))
	}
	for _, pid := range Descendants(os.Getpid()) {
		words, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		command := strings.ReplaceAll(string(words), "\x00", " ")
		leaks = append(leaks, fmt.Errorf("the tests left a process running: %s", command))
		_ = unix.Kill(pid, unix.SIGKILL) // It may have just ended.
	}
	return status, errors.Join(leaks...)
}

// leakedDescriptors gives the targets of the descriptors that the tests have opened, and not closed.
func leakedDescriptors() []string {
	return slices.DeleteFunc(Descriptors(os.Getpid()), func(target string) bool {
		ofGoPoller := target == "anon_inode:[eventpoll]" || target == "anon_inode:[eventfd]"
		ofGoTest := filepath.Base(target) == "testlog.txt"
		return ofGoPoller || ofGoTest || slices.Contains(lasting.targets, target)
	})
}

// Descriptors gives what each open descriptor of a process leads to.
func Descriptors(pid int) []string {
	var targets []string
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, link := range links {
		if target, err := os.Readlink(link); err == nil {
			targets = append(targets, target)
		}
	}
	return targets
}

// Descendants gives the live processes below an ancestor, each before its children.
func Descendants(ancestor int) []int {
	children := map[string][]int{}
	all, _ := os.ReadDir("/proc")
	for _, entry := range all {
		pid, notProcess := strconv.Atoi(entry.Name())
		stat, gone := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if notProcess != nil || gone != nil {
			continue
		}
		// The state and the parent follow the command's name, which may hold anything.
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) < 2 {
			continue
		}
		state, parent := fields[0], fields[1]
		if state != "Z" {
			children[parent] = append(children[parent], pid)
		}
	}
	pids := []int{ancestor}
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children[strconv.Itoa(pids[i])]...)
	}
	return pids[1:]
}
