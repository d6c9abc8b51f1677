package ops

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Fact is one line of a machine's record. Its Value is "" where the machine has no such thing.
type Fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Facts spells out the record, Env aside.
func (h Host) Facts() []Fact {
	ucxCUDA := ""
	if h.UCXCUDA {
		ucxCUDA = "yes"
	}
	facts := []Fact{
		{"device", h.Device},
		{"GPU", h.GPU},
		{"GPUs", count(h.GPUs)},
		{"GPU memory", gibibytes(h.GPUMemory)},
		{"driver", h.Driver},
		{"GDR", h.GDR},
		{"GDRCopy", h.GDRCopy},
		{"UCX", h.UCX},
		{"UCX path", h.UCXPath},
		{"UCX transports", strings.Join(slices.Sorted(slices.Values(h.UCXTransports)), " ")},
		{"UCX CUDA support", ucxCUDA},
		{"CPU", h.CPU},
		{"cores", count(h.Cores)},
		{"memory", gibibytes(h.Memory)},
		{"OS", h.OS},
		{"runner", h.Runner},
	}
	var files []string
	for _, file := range h.Config {
		if len(file.Settings) > 0 {
			files = append(files, ConfigFile{Path: file.Path, Settings: file.Settings}.String())
		}
	}
	facts = append(facts, Fact{"/dev/shm", limit(h.SharedMemory)}, Fact{"memlock limit", limit(h.MemLock)}, Fact{"ucx.conf", strings.Join(files, "; ")})
	for _, name := range slices.Sorted(maps.Keys(h.Backends)) {
		facts = append(facts, Fact{name, h.Backends[name]})
	}
	return facts
}

// Differences gives a line for each way in which now differs from h, the earlier
// machine: "UCX: was 1.13.1, now 1.22.0".
func (h Host) Differences(now Host) []string {
	if h.SharedMemory == nil { // An earlier runner did not look at these.
		now.SharedMemory, now.MemLock, now.Config = nil, nil, nil
	}
	var lines []string
	compare := func(name, was, now string) {
		if was != now {
			lines = append(lines, fmt.Sprintf("%s: was %s, now %s", name, was, now))
		}
	}
	before, after := h.Backends, now.Backends
	h.Backends, now.Backends = nil, nil
	facts := now.Facts()
	for i, was := range h.Facts() {
		compare(was.Name, cmp.Or(was.Value, Absent), cmp.Or(facts[i].Value, Absent))
	}
	for _, name := range keysOfBoth(before, after) {
		backend, _, _ := strings.Cut(name, "_")
		if _, probed := before[backend]; probed {
			compare(name, cmp.Or(before[name], Absent), cmp.Or(after[name], Absent))
		}
	}
	a, b := h.Variables(), now.Variables()
	for _, name := range keysOfBoth(a, b) {
		compare(name, variable(a, name), variable(b, name))
	}
	return lines
}

// Variables gives the libraries' variables that are in force, from their files and from the environment.
func (h Host) Variables() map[string]string {
	all := map[string]string{}
	for _, file := range h.Config {
		maps.Copy(all, file.Settings)
	}
	maps.Copy(all, h.Env)
	return all
}

// Version gives the version of a back end's library, or "" if there is none.
func (h Host) Version(backend string) string {
	if backend == "ucx" {
		return h.UCX
	}
	return h.Backends[backend]
}

// Summary says in one line which back ends the machine has.
func (h Host) Summary() string {
	brackets := func(text string) string {
		if text == "" {
			return ""
		}
		return " (" + text + ")"
	}
	parts := []string{"no UCX loaded"}
	if h.UCX != "" {
		parts[0] = "UCX " + h.UCX + brackets(h.UCXPath)
	}
	if h.Device != "" {
		parts = append(parts, "device "+h.Device+brackets(h.GPU))
	}
	if h.GDR != "" {
		parts = append(parts, "GDR "+h.GDR+brackets(h.GDRCopy))
	}
	for _, name := range slices.Sorted(maps.Keys(h.Backends)) {
		if version := h.Backends[name]; version != "" && !strings.Contains(name, "_") {
			parts = append(parts, name+" "+version)
		}
	}
	return strings.Join(parts, ", ")
}

// Assignments lists variables as NAME=value, by name.
func Assignments(variables map[string]string) (list []string) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		list = append(list, name+"="+variables[name])
	}
	return list
}

// Limits says how much memory may be shared and locked.
func (h Host) Limits() string {
	return fmt.Sprintf("/dev/shm %s, memlock %s", limit(h.SharedMemory), limit(h.MemLock))
}

// String gives the file's path, with what it sets.
func (f ConfigFile) String() string {
	text := fmt.Sprintf("%s (%s)", f.Path, cmp.Or(strings.Join(Assignments(f.Settings), " "), "sets nothing here"))
	if len(f.Refused) > 0 {
		text += ", left out without --trust: " + strings.Join(f.Refused, " ")
	}
	return text
}

func keysOfBoth[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func variable(variables map[string]string, name string) string {
	if value, set := variables[name]; set {
		return strconv.Quote(value)
	}
	return "unset"
}

func count(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

// gibibytes rounds, since two machines of one build differ by a few pages.
func gibibytes(bytes int64) string {
	if bytes == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f GiB", float64(bytes)/(1<<30))
}

func limit(bytes *int64) string {
	switch {
	case bytes == nil:
		return ""
	case *bytes < 0:
		return "unlimited"
	case *bytes < 1<<20:
		return fmt.Sprintf("%d KiB", *bytes>>10)
	case *bytes < 1<<30:
		return fmt.Sprintf("%d MiB", *bytes>>20)
	}
	return gibibytes(*bytes)
}
