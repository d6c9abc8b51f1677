package ops

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Host is the record of a machine. Its fields hold what any machine has, and Record all that concerns a back end.
type Host struct {
	// Memory is the size of the machine's main memory, in bytes.
	Memory int64 `json:"memory"`
	// Runner is the version of the runner.
	Runner string `json:"runner"`
	OS     string `json:"os"`
	CPU    string `json:"cpu"`
	Cores  int    `json:"cores"`
	// Env holds the back ends' variables in force, such as UCX_*, and no others.
	Env map[string]string `json:"env,omitempty"`
	// Config lists the libraries' configuration files that are in force, the weakest first.
	Config []ConfigFile `json:"config,omitempty"`
	// SharedMemory is the size of /dev/shm, and MemLock the limit on locked memory
	// or -1 for none, in bytes. Both are unset in the records of earlier runners.
	SharedMemory *int64 `json:"shm,omitempty"`
	MemLock      *int64 `json:"memlock,omitempty"`

	// Record holds the back ends' entries. In JSON they stand beside the fields above.
	Record Record `json:"-"`
	// backends gives the labels and summaries of those entries: see [Host.DescribeWith].
	backends Backends
}

// DescribeWith sets the back ends that label and summarize the entries of Record in reports.
// An entry that none of them describes is shown by its key.
func (h *Host) DescribeWith(backends Backends) { h.backends = backends }

// ConfigFile is a file from which a library takes variables.
type ConfigFile struct {
	Path string `json:"path"`
	// Settings holds the variables that the file sets on this machine. The environment wins over them.
	Settings map[string]string `json:"settings,omitempty"`
	// Refused names the variables that were left out for want of --trust.
	Refused []string `json:"refused,omitempty"`
}

// String gives the file's path, with the variables that it sets.
func (f ConfigFile) String() string {
	settings := strings.Join(Assignments(f.Settings), " ")
	text := fmt.Sprintf("%s (%s)", f.Path, cmp.Or(settings, "sets nothing here"))
	if len(f.Refused) > 0 {
		text += ", left out without --trust: " + strings.Join(f.Refused, " ")
	}
	return text
}

// Version gives the version of a back end's library, or "" if there is none.
func (h Host) Version(backend string) string { return h.Record.Text(backend) }

// SameLibraries reports whether two machines have the same version of each library that a process can load.
func (h Host) SameLibraries(other Host) bool {
	for _, b := range slices.Concat(h.backends, other.backends) {
		if b.Loaded != nil && h.Version(b.Name) != other.Version(b.Name) {
			return false
		}
	}
	return true
}

// EmulatesDevice reports whether host memory stands in for a GPU.
func (h Host) EmulatesDevice() bool { return h.Record.Text(DeviceKey) == Emulated }

// Variables gives the libraries' variables that are in force, from their files and from the environment.
func (h Host) Variables() map[string]string {
	all := map[string]string{}
	for _, file := range h.Config {
		maps.Copy(all, file.Settings)
	}
	maps.Copy(all, h.Env)
	return all
}

// Assignments lists variables as NAME=value, by name.
func Assignments(variables map[string]string) []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		list = append(list, name+"="+variables[name])
	}
	return list
}

// hostFields is a [Host] without its JSON methods.
type hostFields Host

// isHostField reports whether one of [Host]'s own fields has this name in JSON.
func isHostField(name string) bool {
	for field := range reflect.TypeFor[Host]().Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key == name {
			return true
		}
	}
	return false
}

// MarshalJSON writes the entries of Record beside the other fields.
func (h Host) MarshalJSON() ([]byte, error) {
	fields, err := json.Marshal(hostFields(h))
	if err != nil || len(h.Record) == 0 {
		return fields, err
	}
	entries, err := json.Marshal(h.Record)
	if err != nil {
		return nil, err
	}
	// Join the two JSON objects: {entries} and {fields} become {entries,fields}.
	return slices.Concat(entries[:len(entries)-len("}")], []byte(","), fields[len("{"):]), nil
}

// UnmarshalJSON reads the fields, and puts every other key into Record.
func (h *Host) UnmarshalJSON(text []byte) error {
	if err := json.Unmarshal(text, (*hostFields)(h)); err != nil {
		return err
	}
	var entries map[string]json.RawMessage
	if err := json.Unmarshal(text, &entries); err != nil {
		return err
	}
	for key, text := range entries {
		if isHostField(key) {
			continue
		}
		if h.Record == nil {
			h.Record = Record{}
		}
		h.Record[key] = decodeEntry(text)
	}
	return nil
}

// decodeEntry gives a value of one of the types that a [Record] holds.
// Any other value, which a later runner may write, stays JSON.
func decodeEntry(text json.RawMessage) any {
	for _, value := range []any{new(string), new(bool), new(int64), new([]string)} {
		if json.Unmarshal(text, value) == nil {
			return reflect.ValueOf(value).Elem().Interface()
		}
	}
	return text
}
