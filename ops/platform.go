package ops

import "scenariorunner/native/device"

// Need is a set of things required of the [Platform]. Any other [Backend] is named in an op's Uses.
type Need uint8

// Emulation can meet NeedDevice and NeedGDR. Only the real thing meets the others.
const (
	NeedUCX Need = 1 << iota
	NeedDevice
	NeedGDR
	NeedUCXCUDA
	NeedRealDevice
	NeedRealGDR
)

// The words for back ends, in [Settings] and [Host].
const (
	Auto     = "auto"
	CUDA     = "cuda"
	Real     = "real"
	Emulated = "emulated"
	Absent   = "none"
)

// Settings choose a process's back ends. In a worker, none that its case needs is [Auto].
type Settings struct {
	// Device is Auto, CUDA or Emulated.
	Device string
	// GPU is the ordinal of the process's GPU.
	GPU int
	// GDR is Auto, Real or Emulated.
	GDR string
	// GDRLib is the GDRCopy library to load, or "" for the system's.
	GDRLib string
	// UCX is an install prefix, or "" for the one beside the runner, else the system's.
	UCX string
	// Remote says that the case's processes are in several networks. Without it, nothing should listen beyond loopback.
	Remote bool
	// EncodedLinks says how this process reaches the others: see [Settings.Links].
	EncodedLinks string
	// Trust says that --trust was given.
	Trust bool
	// Untuned says that the libraries are to take no tunable variable from the
	// user's configuration files, since the scenario holds those that it needs.
	Untuned bool
	// Options holds the rest, encoded: see [Settings.Flag] and [Settings.Uses].
	Options string
}

// Host is the record of a machine.
type Host struct {
	// Device is CUDA or Emulated; GDR is Real, Emulated or Absent.
	Device string `json:"device"`
	GDR    string `json:"gdr"`
	// UCX is the version, or "" if none loads.
	UCX           string   `json:"ucx"`
	UCXPath       string   `json:"ucx_path,omitempty"`
	UCXTransports []string `json:"ucx_transports,omitempty"`
	UCXCUDA       bool     `json:"ucx_cuda"`
	GDRCopy       string   `json:"gdrcopy,omitempty"`
	GPUs          int      `json:"gpus"`
	GPU           string   `json:"gpu,omitempty"`
	GPUMemory     int64    `json:"gpu_memory,omitempty"`
	Driver        string   `json:"driver,omitempty"`
	// Memory is the host's, in bytes.
	Memory int64  `json:"memory"`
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
	// Backends holds what the probes of further back ends found: each one's version,
	// or "", under its name, and its facts under NAME_KEY. In JSON they are fields like the others.
	Backends map[string]string `json:"-"`
}

// ConfigFile is a file from which a library takes variables.
type ConfigFile struct {
	Path string `json:"path"`
	// Settings holds the variables that it sets on this machine. The environment wins over them.
	Settings map[string]string `json:"settings,omitempty"`
	// Refused names those that were left out for want of --trust.
	Refused []string `json:"refused,omitempty"`
}

// Platform finds and opens UCX, the device and GDRCopy.
type Platform interface {
	// Survey starts a look at the machine, in the runner's own process. It
	// loads no library there: ask runs one of Probes in a worker.
	Survey(s Settings, ask Prober) Survey
	// Probes lists the handlers that a Survey asks for.
	Probes() []Handler
	// Tunable reports whether a scenario may set the variable without --trust.
	Tunable(name, value string) bool
	// Boot runs first in a worker, once it has its environment.
	Boot(s Settings) (Boot, error)
	// OpenDevice runs in a worker, at most once.
	OpenDevice(s Settings) (device.Device, error)
}

// Prober runs a handler in a worker that has the given settings.
type Prober func(s Settings, h Handler, args, result any) error

// Boot is what a worker must do before it loads any library.
type Boot struct {
	// Defaults are variables to set, unless the user has set or unset them.
	Defaults map[string]string
	// Exec is another build of the program for the worker to become, or "".
	Exec string
}

// Survey finds out what a machine offers, each thing once and only when asked.
// It is safe for concurrent use. An error means that it could not tell, or that
// what is there is broken, and gives the remedy.
type Survey interface {
	// Meet gives the settings for a worker with these needs, or the cause why they cannot be met.
	Meet(n Need) (s Settings, lacking string, err error)
	// Host gives the machine's record, complete as far as it concerns n.
	Host(n Need) (Host, error)
}

// ObstacleFinder is a [Survey] that can also try the libraries out, for `runner doctor`.
type ObstacleFinder interface {
	// Obstacles says what a library that is present cannot do on this machine, and why.
	Obstacles() []string
}
