package backends

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"scenariorunner/ops"
)

// Libraries holds the versions that a case's processes loaded, by process and back end.
type Libraries map[string]map[string]string

// Note records what a process has loaded.
func (l *Libraries) Note(proc string, versions map[string]string) {
	if versions == nil {
		return
	} else if *l == nil {
		*l = Libraries{}
	}
	(*l)[proc] = versions
}

// describe gives the texts that are not "", one for each process and library, in order.
func (l Libraries) describe(text func(proc, backend, version string) string) (lines []string) {
	for _, proc := range slices.Sorted(maps.Keys(l)) {
		for _, backend := range slices.Sorted(maps.Keys(l[proc])) {
			if line := text(proc, backend, l[proc][backend]); line != "" {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// Lines says what each process loaded.
func (l Libraries) Lines() []string {
	return l.describe(func(proc, backend, version string) string {
		return fmt.Sprintf("The process %s loaded %s %s.", proc, backend, version)
	})
}

// Differences names the libraries that were neither the recorded machine's nor are this one's.
func (l Libraries) Differences(recorded, now ops.Host) []string {
	return l.describe(func(proc, backend, version string) string {
		if version == recorded.Version(backend) || version == now.Version(backend) {
			return ""
		}
		return fmt.Sprintf("process %s: had loaded %s %s, and this machine has %s", proc, backend, version, cmp.Or(now.Version(backend), ops.Absent))
	})
}

// Same reports whether no process loaded another version than in another run. Each run has its machine's record.
func (l Libraries) Same(h ops.Host, other Libraries, otherHost ops.Host) bool {
	if l == nil && other == nil {
		// A process that dies in its first step has not told what it loaded.
		return h.UCX == otherHost.UCX && maps.Equal(h.Backends, otherHost.Backends)
	}
	differs := func(proc, backend, _ string) string {
		if cmp.Or(l[proc][backend], h.Version(backend)) != cmp.Or(other[proc][backend], otherHost.Version(backend)) {
			return backend
		}
		return ""
	}
	return l.describe(differs) == nil && other.describe(differs) == nil
}

// OmitUsual drops the libraries if they all are the machine's own.
func (l *Libraries) OmitUsual(h ops.Host) {
	if *l != nil && l.Differences(h, h) == nil {
		*l = nil
	}
}

// Parts lists what [EmulatedParts] can name, in the order of reports.
var Parts = []string{"the device", "GDRCopy", "a back end"}

// EmulatedParts names what was emulated for a case on a machine, given whether anything was, and whether GDRCopy was.
func EmulatedParts(h ops.Host, anything, gdr bool) []string {
	switch device := anything && h.Device == ops.Emulated; {
	case device && gdr:
		return Parts[:2]
	case device:
		return Parts[:1]
	case gdr:
		return Parts[1:2]
	case anything:
		return Parts[2:]
	}
	return nil
}

// Emulation ranks a machine by how much of it is emulated.
func Emulation(h ops.Host) int {
	switch {
	case h.Device == ops.Emulated:
		return 2
	case h.GDR == ops.Emulated:
		return 1
	}
	return 0
}
