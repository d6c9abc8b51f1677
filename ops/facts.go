package ops

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Fact is one line of a machine's record, as reports show it. Its Value is "" where the machine has no such thing.
type Fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Facts gives the lines of the record for a report. It leaves out Env.
func (h Host) Facts() []Fact {
	facts := h.labelledFacts()
	for _, key := range h.unlabelledKeys() {
		facts = append(facts, Fact{key, RecordKey{Name: key}.spell(h.Record)})
	}
	return facts
}

// labelledKeys lists the entries that every record is taken to have, under the labels that their back ends give them.
func (h Host) labelledKeys() []RecordKey {
	keys := []RecordKey{{Name: DeviceKey, Label: "device"}}
	for _, b := range h.backends {
		keys = append(keys, b.Keys...)
	}
	return keys
}

// unlabelledKeys lists the other entries: the versions and facts of the back ends that were probed.
func (h Host) unlabelledKeys() []string {
	rest := maps.Clone(h.Record)
	for _, key := range h.labelledKeys() {
		delete(rest, key.Name)
	}
	return slices.Sorted(maps.Keys(rest))
}

// labelledFacts gives the same lines, in the same order, for all records with the same back ends.
func (h Host) labelledFacts() []Fact {
	var facts []Fact
	for _, key := range h.labelledKeys() {
		facts = append(facts, Fact{key.Label, key.spell(h.Record)})
	}
	var files []string
	for _, file := range h.Config {
		if len(file.Settings) > 0 {
			files = append(files, ConfigFile{Path: file.Path, Settings: file.Settings}.String())
		}
	}
	return append(facts,
		Fact{"CPU", h.CPU},
		Fact{"cores", spellCount(int64(h.Cores))},
		Fact{"memory", gibibytes(h.Memory)},
		Fact{"OS", h.OS},
		Fact{"runner", h.Runner},
		Fact{"/dev/shm", spellLimit(h.SharedMemory)},
		Fact{"memlock limit", spellLimit(h.MemLock)},
		Fact{"config", strings.Join(files, "; ")},
	)
}

// Differences gives a line for each way in which now differs from h, the earlier
// machine: "UCX: was 1.13.1, now 1.22.0". The back ends of now label the lines of both.
func (h Host) Differences(now Host) []string {
	h.backends = now.backends
	if h.SharedMemory == nil {
		// An earlier runner did not record the limits or the configuration files.
		now.SharedMemory = nil
		now.MemLock = nil
		now.Config = nil
	}
	// Files that set the same variables have only moved, as when a release is unpacked into another folder.
	sameSettings := func(was, is ConfigFile) bool { return maps.Equal(was.Settings, is.Settings) }
	if slices.EqualFunc(h.Config, now.Config, sameSettings) {
		now.Config = h.Config
	}

	var lines []string
	compare := func(name, was, is string) {
		if was != is {
			lines = append(lines, fmt.Sprintf("%s: was %s, now %s", name, cmp.Or(was, Absent), cmp.Or(is, Absent)))
		}
	}

	// Both machines have the same labelled lines, in the same order.
	present := now.labelledFacts()
	for i, was := range h.labelledFacts() {
		compare(was.Name, was.Value, present[i].Value)
	}
	for _, name := range sortedUnion(h.unlabelledKeys(), now.unlabelledKeys()) {
		// A back end that the earlier run did not probe may have been there all the same.
		backend, _, _ := strings.Cut(name, "_")
		if _, probed := h.Record[backend]; probed {
			key := RecordKey{Name: name}
			compare(name, key.spell(h.Record), key.spell(now.Record))
		}
	}

	// The variables come last.
	before, after := h.Variables(), now.Variables()
	for _, name := range sortedUnion(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
		compare(name, spellVariable(before, name), spellVariable(after, name))
	}
	return lines
}

// Summary says in one line which back ends the machine has.
func (h Host) Summary() string {
	return h.SummaryWithout(nil)
}

// SummaryWithout is [Host.Summary] with some back ends left out.
func (h Host) SummaryWithout(leftOut Backends) string {
	var parts []string
	for _, b := range h.backends {
		if b.Summary != nil && leftOut.Find(b.Name) == nil {
			parts = append(parts, b.Summary(h.Record))
		}
	}
	for _, key := range h.unlabelledKeys() {
		// A version has the key NAME, and any other fact the key NAME_KEY.
		isVersion := !strings.Contains(key, "_")
		version := h.Record.Text(key)
		if isVersion && version != "" && leftOut.Find(key) == nil {
			parts = append(parts, key+" "+version)
		}
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return strings.Join(parts, ", ")
}

// Limits says how much memory may be shared and locked.
func (h Host) Limits() string {
	return fmt.Sprintf("/dev/shm %s, memlock %s", spellLimit(h.SharedMemory), spellLimit(h.MemLock))
}

func sortedUnion(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func spellVariable(variables map[string]string, name string) string {
	if value, set := variables[name]; set {
		return strconv.Quote(value)
	}
	return "unset"
}

func spellLimit(bytes *int64) string {
	switch {
	case bytes == nil:
		return ""
	case *bytes < 0:
		return "unlimited"
	case *bytes < 1<<20:
		return fmt.Sprintf("%d KiB", *bytes>>10)
	case *bytes < 1<<30:
		return fmt.Sprintf("%d MiB", *bytes>>20)
	default:
		return gibibytes(*bytes)
	}
}
