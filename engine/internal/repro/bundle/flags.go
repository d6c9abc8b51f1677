package bundle

import (
	"maps"
	"slices"

	"scenariorunner/engine/internal/machine"
)

// Flags is the part of a command line that bears on one case.
type Flags struct {
	Seed    uint64   `json:"seed"`
	Set     []string `json:"set,omitempty"`
	Timeout string   `json:"timeout"`
	Isolate bool     `json:"isolate"`
	BackendFlags
	// Trust is only reported. A replay never takes it over.
	Trust bool `json:"trust"`
	// Launched names the processes that had a launcher. The launchers' commands are not kept.
	Launched []string `json:"launched,omitempty"`
}

// BackendFlags holds the back ends' flags that a bundle keeps.
// The format has keys of their own for three of them, and maps for all others.
type BackendFlags struct {
	Device string `json:"device"`
	GDR    string `json:"gdr"`
	// Others holds the other flags that take words, by name.
	Others map[string]string `json:"backends,omitempty"`

	UCXAxis []string `json:"ucx_axis,omitempty"`
	// OtherAxes holds the labels of the other axes of installs, by the name of their flag.
	OtherAxes map[string][]string `json:"axes,omitempty"`
}

// NewBackendFlags records the values of the flags that take words, and the axes that installs have added.
func NewBackendFlags(words map[string]string, axes []machine.Axis) BackendFlags {
	f := BackendFlags{
		Device:    words["device"],
		GDR:       words["gdr"],
		Others:    maps.Clone(words),
		OtherAxes: map[string][]string{},
	}
	delete(f.Others, "device")
	delete(f.Others, "gdr")
	for _, axis := range axes {
		if axis.Name == "ucx" {
			f.UCXAxis = axis.Labels
		} else {
			f.OtherAxes[axis.Name] = axis.Labels
		}
	}
	return f
}

// Words gives the values of the flags that take words, by name.
func (f BackendFlags) Words() map[string]string {
	words := map[string]string{"device": f.Device, "gdr": f.GDR}
	maps.Copy(words, f.Others)
	return words
}

// Axes gives the recorded axes of installs, in the order in which a program with these back ends adds them.
func (f BackendFlags) Axes(backends *machine.Set) []machine.Axis {
	labels := map[string][]string{"ucx": f.UCXAxis}
	maps.Copy(labels, f.OtherAxes)
	var axes []machine.Axis
	for _, flag := range backends.InstallFlags() {
		if len(labels[flag.Name]) > 0 {
			axes = append(axes, machine.Axis{Name: flag.Name, Labels: slices.Clone(labels[flag.Name])})
		}
	}
	return axes
}
