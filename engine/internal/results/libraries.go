package results

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"scenariorunner/ops"
)

// Libraries holds the versions that a case's processes loaded, by process and back end.
type Libraries map[string]map[string]string

// loadedLibrary is one library in one process.
type loadedLibrary struct{ proc, backend, version string }

// sorted lists the libraries by process, then by back end.
func (l Libraries) sorted() []loadedLibrary {
	var all []loadedLibrary
	for _, proc := range slices.Sorted(maps.Keys(l)) {
		for _, backend := range slices.Sorted(maps.Keys(l[proc])) {
			all = append(all, loadedLibrary{proc, backend, l[proc][backend]})
		}
	}
	return all
}

// Note records the versions that a process has loaded.
func (l *Libraries) Note(proc string, versions map[string]string) {
	if versions == nil {
		return
	}
	if *l == nil {
		*l = Libraries{}
	}
	(*l)[proc] = versions
}

// Has reports whether some process has loaded a back end's library.
func (l Libraries) Has(backend string) bool {
	for _, versions := range l {
		if versions[backend] != "" {
			return true
		}
	}
	return false
}

// Versions lists the distinct versions of a back end's library that the processes have loaded.
func (l Libraries) Versions(backend string) []string {
	var versions []string
	for _, library := range l.sorted() {
		if library.backend == backend && !slices.Contains(versions, library.version) {
			versions = append(versions, library.version)
		}
	}
	return versions
}

// Bypass reports whether the processes have loaded only other versions of a back end's library, as when
// they name installs of their own. Their case then says nothing of this version.
func (l Libraries) Bypass(backend, version string) bool {
	used := l.Versions(backend)
	return used != nil && !slices.Contains(used, version)
}

// Lines gives a sentence for each library in each process.
func (l Libraries) Lines() []string {
	var lines []string
	for _, library := range l.sorted() {
		line := fmt.Sprintf("The process %s loaded %s %s.", library.proc, library.backend, library.version)
		lines = append(lines, line)
	}
	return lines
}

// Differences names the libraries whose version is neither the recorded machine's nor this machine's.
func (l Libraries) Differences(recorded, now ops.Host) []string {
	var lines []string
	for _, library := range l.sorted() {
		here := now.Version(library.backend)
		if library.version != recorded.Version(library.backend) && library.version != here {
			lines = append(lines, fmt.Sprintf("process %s: had loaded %s %s, and this machine has %s",
				library.proc, library.backend, library.version, cmp.Or(here, ops.Absent)))
		}
	}
	return lines
}

// Same reports whether no process loaded another version than in another run. Each run has its machine's record.
func (l Libraries) Same(h ops.Host, other Libraries, otherHost ops.Host) bool {
	if l == nil && other == nil {
		// A process that dies in its first step has not told what it loaded.
		return h.SameLibraries(otherHost)
	}
	for _, library := range slices.Concat(l.sorted(), other.sorted()) {
		version := cmp.Or(l[library.proc][library.backend], h.Version(library.backend))
		otherVersion := cmp.Or(other[library.proc][library.backend], otherHost.Version(library.backend))
		if version != otherVersion {
			return false
		}
	}
	return true
}

// OmitUsual drops the libraries if they all are the machine's own.
func (l *Libraries) OmitUsual(h ops.Host) {
	if l.Differences(h, h) == nil {
		*l = nil
	}
}
