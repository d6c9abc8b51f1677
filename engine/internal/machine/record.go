package machine

import (
	"cmp"
	"maps"
	"os"
	"regexp"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"scenariorunner/native/host"
	"scenariorunner/ops"
)

// Host gives the machine's record, complete as far as it concerns n.
// With an error, it still gives what it could find out.
func (s *Survey) Host(n ops.Needs) (ops.Host, error) {
	h := hardware()
	h.Runner = s.choice.Version
	h.DescribeWith(s.choice.Backends)
	h.Record = s.decidedRecord()
	d, firstErr := s.choice.demandOf(n)

	// Each probe has a worker of its own, so they run together. The second loop takes their remembered answers.
	var probed ops.Backends
	var probing sync.WaitGroup
	for _, b := range s.choice.deviceFirst() {
		if s.probes(d, b) {
			probed = append(probed, b)
			probing.Go(func() { _, _ = s.find(d, b) })
		}
	}
	probing.Wait()

	defaults := map[string]string{}
	for _, b := range probed {
		found, err := s.find(d, b)
		firstErr = cmp.Or(firstErr, err)
		present := err == nil && found.Absent == ""
		maps.Copy(h.Record, entriesOf(b, found, present))
		h.Config = append(h.Config, found.Config...)
		// A broken library got its defaults too, and they may be what broke it.
		if found.Absent == "" && b.Defaults != nil {
			maps.Copy(defaults, b.Defaults(s.settingsFor(d)))
		}
	}
	h.Env = s.variables(defaults)
	return h, firstErr
}

// Version gives the version that a back end's probe finds, or "".
func (s *Survey) Version(b *ops.Backend) string {
	d, err := s.choice.demandOf(ops.Using(b))
	if err != nil || !s.probes(d, b) {
		return ""
	}
	found, err := s.find(d, b)
	present := err == nil && found.Absent == ""
	return entriesOf(b, found, present).Text(b.Name)
}

// withoutDefaults gives a record whose variables are only those that the user
// has set: in the shell, or in the files of a library that n concerns.
func (s *Survey) withoutDefaults(n ops.Needs) ops.Host {
	// A record without probes has no defaults, but it lacks the files too.
	record, _ := s.Host(ops.Needs{})
	probed, _ := s.Host(n)
	record.Config = probed.Config
	return record
}

// decidedRecord gives the entries that need no probe.
func (s *Survey) decidedRecord() ops.Record {
	record := s.choice.BlankRecord()
	for _, b := range s.choice.Backends {
		maps.Copy(record, s.decisions[b].Record)
	}
	if device := s.choice.Device(); device != nil {
		record[ops.DeviceKey] = device.Name
		if s.settings.EmulatedDevice {
			record[ops.DeviceKey] = ops.Emulated
		}
	}
	return record
}

// entriesOf gives what a probe adds to the record.
func entriesOf(b *ops.Backend, found ops.Finding, present bool) ops.Record {
	if b.Keys != nil {
		return found.Record
	}
	if !present {
		return ops.Record{b.Name: ""}
	}
	entries := ops.Record{b.Name: cmp.Or(found.Version, "unknown")}
	for key, value := range found.Facts {
		entries[b.Name+"_"+key] = value
	}
	return entries
}

// variables gives the back ends' variables that are in force in a worker: the defaults,
// then those of the runner's own environment, and then the choice's.
func (s *Survey) variables(defaults map[string]string) map[string]string {
	inForce := maps.Clone(defaults)
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if _, hasDefault := defaults[name]; hasDefault || s.choice.Records(name) {
			inForce[name] = value
		}
	}
	for name, value := range s.choice.Env {
		if value == nil {
			delete(inForce, name)
		} else {
			inForce[name] = *value
		}
	}
	return inForce
}

// hardware gives the part of the record that needs no library. What cannot be read stays empty.
var hardware = sync.OnceValue(func() ops.Host {
	memory, _ := host.Total()
	var shm unix.Statfs_t
	_ = unix.Statfs("/dev/shm", &shm)
	var memLock unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_MEMLOCK, &memLock)
	return ops.Host{
		Memory:       memory,
		Cores:        runtime.NumCPU(),
		SharedMemory: new(int64(shm.Blocks) * int64(shm.Bsize)),
		MemLock:      new(int64(memLock.Cur)),
		CPU:          firstMatch("/proc/cpuinfo", `(?m)^model name\s*: (.*)$`),
		OS:           operatingSystem(),
	}
})

func operatingSystem() string {
	var names unix.Utsname
	_ = unix.Uname(&names)
	kernel := "Linux " + unix.ByteSliceToString(names.Release[:]) + " " + unix.ByteSliceToString(names.Machine[:])
	if distribution := firstMatch("/etc/os-release", `(?m)^PRETTY_NAME="?([^"\n]*)`); distribution != "" {
		return distribution + ", " + kernel
	}
	return kernel
}

// firstMatch gives the first group of a pattern's first match in a file, or "".
func firstMatch(path, pattern string) string {
	text, _ := os.ReadFile(path)
	if found := regexp.MustCompile(pattern).FindSubmatch(text); found != nil {
		return string(found[1])
	}
	return ""
}
