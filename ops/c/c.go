// Package c holds the ops that load and call the user's own C functions, and their back ends: libffi and the C compiler.
package c

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"

	"scenariorunner/native/cc"
	"scenariorunner/native/ffi"
	"scenariorunner/ops"
)

// Ops lists the family.
func Ops() []ops.Op { return []ops.Op{loadOp, callOp} }

// callsC says that this worker's cases load the user's C.
var callsC bool

var ffiBackend = &ops.Backend{
	Name: "ffi", Title: "libffi",
	Related: []*ops.Backend{compilerBackend},
	Probe: func(ops.Call) (ops.Finding, error) {
		found, err := ffi.Open()
		if err != nil {
			return absent(err, ffi.ErrNotFound)
		}
		return ops.Finding{Version: strings.TrimPrefix(filepath.Ext(found.Path), ".")}, nil
	},
	Inspect: func(c ops.Call, _ ops.Moment) error {
		if !callsC {
			return nil
		}
		return cmp.Or(undefinedBehavior(), keepUCXApart(c))
	},
	Start: func(s ops.Settings, _ func(name, value string) bool) { callsC = s.Uses("ffi") },
}

var compilerBackend = &ops.Backend{
	Name: "cc", Title: "C compiler",
	Probe: func(ops.Call) (ops.Finding, error) {
		found, err := cc.Find()
		if err != nil {
			return absent(err, cc.ErrNotFound)
		}
		version, banner := found.Version()
		return ops.Finding{Version: version, Facts: map[string]string{"banner": banner}}, nil
	},
}

func absent(err, notFound error) (ops.Finding, error) {
	if errors.Is(err, notFound) {
		return ops.Finding{Absent: err.Error()}, nil
	}
	return ops.Finding{}, err
}

// lacking skips the case on a launched process's machine, which no probe has seen.
func lacking(err, notFound error) error {
	if errors.Is(err, notFound) {
		return ops.Lackingf("%v", err)
	}
	return err
}

// invalid is a failure at an argument. Unlike a mistake, a step may expect it.
func invalid(argument, format string, args ...any) *ops.Error {
	failed := ops.Errorf(ops.Invalid, format, args...)
	failed.Argument = argument
	return failed
}
