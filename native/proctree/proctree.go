// Package proctree finds the descendants of a process, to signal or measure them together.
package proctree

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// clockTick is the unit of the times in /proc. It is the same on every Linux that Go supports.
const clockTick = 10 * time.Millisecond

// Process describes a process as /proc showed it at one moment.
type Process struct {
	ID, Parent int
	// State is the letter that ps shows.
	State byte
	// CPU includes the time of the children that the process has waited for.
	CPU     time.Duration
	Threads int64
	// Started counts clock ticks from the boot. With ID, it tells a process from a later one.
	Started int64
}

// Ended reports whether only the exit status is left of the process.
func (p Process) Ended() bool { return (p.State == 'Z' || p.State == 'X') && p.Threads <= 1 }

// Exiting reports whether the process has, by now, given up its memory or gone.
func (p Process) Exiting() bool {
	sizes, _ := os.ReadFile(p.Path("statm"))
	return len(sizes) == 0 || bytes.HasPrefix(sizes, []byte("0 "))
}

// Path gives a file of the process under /proc.
func (p Process) Path(name string) string { return fmt.Sprintf("/proc/%d/%s", p.ID, name) }

// readStat reads the stat file of a process or a thread. It reports false if that has gone.
func readStat(path string) (Process, bool) {
	text, _ := os.ReadFile(path)
	// The second field is the program's name, which may hold spaces and brackets.
	id, _, _ := bytes.Cut(text, []byte(" "))
	afterName := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))

	// These are the numbers that proc(5) gives the fields.
	const (
		state              = 3
		parent             = 4
		userTime           = 14
		childrenSystemTime = 17
		threads            = 20
		started            = 22
	)
	if len(afterName) <= started-state {
		return Process{}, false
	}
	number := func(field int) int64 {
		value, _ := strconv.ParseInt(afterName[field-state], 10, 64)
		return value
	}
	p := Process{
		Parent:  int(number(parent)),
		State:   afterName[0][0],
		Threads: number(threads),
		Started: number(started),
	}
	p.ID, _ = strconv.Atoi(string(id))
	for field := userTime; field <= childrenSystemTime; field++ {
		p.CPU += time.Duration(number(field)) * clockTick
	}
	return p, true
}

// Descendants lists the processes below root, each after its parent.
func Descendants(root int) []Process {
	children := map[int][]Process{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if _, err := strconv.Atoi(entry.Name()); err != nil {
			continue
		}
		if p, exists := readStat("/proc/" + entry.Name() + "/stat"); exists {
			children[p.Parent] = append(children[p.Parent], p)
		}
	}

	// The list grows during the loop, one generation after another.
	found := children[root]
	delete(children, root)
	for i := 0; i < len(found); i++ {
		id := found[i].ID
		found = append(found, children[id]...)
		delete(children, id) // Ids that were reused during the listing could form a loop.
	}
	return found
}
