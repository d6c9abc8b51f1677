package ops

import (
	"maps"

	"scenariorunner/native/network"
)

// Words that the flags of back ends and the record of a machine share.
const (
	// Auto leaves the choice to [Backend.Decide].
	Auto = "auto"
	// Real and Emulated tell a library from its stand-in.
	Real     = "real"
	Emulated = "emulated"
	// Absent stands for something that the machine does not have.
	Absent = "none"
)

// Settings tells a worker about its case and about the command line.
// A worker serves further cases only if their settings are the same.
type Settings struct {
	// Flags holds the value of each flag of a back end, by name. For a flag that
	// names installs, it holds the folder of the install that this process loads.
	Flags map[string]string
	// Needs holds the back ends that the case may use, with their features, and [NeedSharing].
	Needs Needs
	// EmulatedDevice says that host memory stands in for a GPU in this run.
	EmulatedDevice bool
	// OnGPU says that the case may use the device, and that the device is not emulated.
	OnGPU bool
	// GPU is the ordinal of the process's GPU.
	GPU int
	// Remote says that the case's processes are in several networks.
	// Without it, nothing should listen beyond loopback.
	Remote bool
	// Links holds the interfaces by which the process reaches the other networks of its case, the best
	// for each network first. A library should listen on nothing else but loopback and RDMA devices.
	Links []network.Link
	// Trust says that --trust was given.
	Trust bool
	// Untuned says that the libraries are to ignore the tunable variables in the user's
	// configuration files. It is set when the scenario itself holds all the variables that it needs.
	Untuned bool
	// HunterVars holds the values of [Hunter.Vars], in the worker that runs [Hunter.Ask].
	HunterVars map[string]string
}

// Flag gives the value of a back end's flag.
func (s Settings) Flag(name string) string { return s.Flags[name] }

// With gives a copy of the settings in which a flag has another value.
func (s Settings) With(flag, value string) Settings {
	flags := map[string]string{}
	maps.Copy(flags, s.Flags)
	flags[flag] = value
	s.Flags = flags
	return s
}

// Uses reports whether the worker's case may use the back end with this name.
func (s Settings) Uses(backend string) bool { return s.Needs.Uses(backend) }
