package gdr

import (
	"errors"
	"fmt"
	"slices"

	"scenariorunner/native/gdr"
	"scenariorunner/ops"
)

const (
	// backendName is the word of `requires`, the flag that chooses between the library
	// and its emulation, and the key of a record that says which of them serves.
	backendName = "gdr"
	libraryFlag = "gdr-lib"
	// versionKey holds the versions of the library and of its driver in a record.
	versionKey = "gdrcopy"
)

// Backend finds GDRCopy, or has it emulated.
var Backend = &ops.Backend{
	Name:  backendName,
	Title: "GDRCopy",
	Needs: ops.NeedDevice,
	Flags: []ops.Flag{
		{
			Name:     backendName,
			Help:     "GDRCopy: `auto`, real or emulated",
			Words:    []string{ops.Auto, ops.Real, ops.Emulated},
			Replayed: []string{ops.Emulated},
		},
		{Name: libraryFlag, Help: "load GDRCopy from this `FILE`", Path: true},
	},
	CheckFlags: func(s ops.Settings) error {
		if s.Flag(libraryFlag) != "" && emulates(s) {
			return errors.New("--gdr emulated loads no library, so --gdr-lib has no use")
		}
		return nil
	},

	Decide: decide,
	Probe:  probe,
	Offers: []ops.Offer{{Word: backendName, Needs: ops.NeedGPU, Describe: describeLibrary}},

	Prefix:  "GDRCOPY_",
	Tunable: func(name, _ string) bool { return slices.Contains(tunable, name) },

	Keys: []ops.RecordKey{
		{Name: backendName, Label: "GDR", InExpressions: true, Blank: ""},
		{Name: versionKey, Label: "GDRCopy"},
	},
	Summary: func(r ops.Record) string {
		if r.Text(backendName) == "" {
			return ""
		}
		return "GDR " + r.Text(backendName) + ops.InBrackets(r.Text(versionKey))
	},
}

var usesGDR = []*ops.Backend{Backend}

// tunable lists the variables that only tune GDRCopy, and so may be set without --trust.
var tunable = []string{"GDRCOPY_ENABLE_LOGGING", "GDRCOPY_LOG_LEVEL", "GDRCOPY_USE_DMABUF_MMAP"}

// emulates reports whether the stand-in takes the library's place.
func emulates(s ops.Settings) bool { return s.Flag(backendName) == ops.Emulated }

// decide chooses between the library and its emulation. With auto, GDRCopy
// is emulated if the device is, unless the user has named a library.
func decide(s ops.Settings) ops.Decision {
	followsEmulatedDevice := s.Flag(backendName) == ops.Auto && s.Flag(libraryFlag) == "" && s.EmulatedDevice
	if emulates(s) || followsEmulatedDevice {
		return ops.Decision{
			Flags:    map[string]string{backendName: ops.Emulated},
			Emulated: "it needs real GDRCopy, and GDR is emulated",
			Record:   ops.Record{backendName: ops.Emulated},
		}
	}
	// The record says that the library is absent until the probe has found it.
	return ops.Decision{
		Flags:  map[string]string{backendName: ops.Real},
		Record: ops.Record{backendName: ops.Absent},
	}
}

// probe loads the library, and records its version and its driver's.
func probe(c ops.Call) (ops.Finding, error) {
	info, absent, err := gdr.Probe(c.Settings().Flag(libraryFlag), c.Device)
	if absent != "" || err != nil {
		return ops.Finding{Absent: absent}, err
	}
	record := ops.Record{
		backendName: ops.Real,
		versionKey:  fmt.Sprintf("library %s, driver %s", info.Library, info.Driver),
	}
	if c.Settings().EmulatedDevice {
		record[backendName] = ops.Emulated // A library that maps host memory says nothing of a GPU.
	}
	return ops.Finding{Record: record}, nil
}

func describeLibrary(h ops.Host) (has, without string) {
	if h.Record.Text(backendName) == ops.Emulated {
		return h.Record.Text(versionKey), "GDR is emulated. The real one needs a GPU, libgdrapi and the gdrdrv module."
	}
	return h.Record.Text(versionKey), "GDR cases are skipped; --gdr emulated runs them on a stand-in."
}
