// Package c holds the ops that load and call the user's own C functions, and their back ends:
// libffi and the compilers of C and C++.
package c

import (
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
	Name:    "ffi",
	Title:   "libffi",
	Related: []*ops.Backend{compilerBackends[cc.C], compilerBackends[cc.CXX]},
	Probe:   probeFFI,
	Start:   func(s ops.Settings, _ func(name, value string) bool) { callsC = s.Uses("ffi") },
	Inspect: inspect,
}

var compilerBackends = map[cc.Language]*ops.Backend{
	cc.C:   newCompilerBackend("cc", cc.C),
	cc.CXX: newCompilerBackend("cxx", cc.CXX),
}

func newCompilerBackend(name string, language cc.Language) *ops.Backend {
	probe := func(ops.Call) (ops.Finding, error) {
		compiler, err := language.Find()
		if err != nil {
			return absentIf(err, cc.ErrNotFound)
		}
		version, banner := compiler.Version()
		return ops.Finding{Version: version, Facts: map[string]string{"banner": banner}}, nil
	}
	return &ops.Backend{Name: name, Title: string(language) + " compiler", Probe: probe}
}

func probeFFI(ops.Call) (ops.Finding, error) {
	libffi, err := ffi.Open()
	if err != nil {
		return absentIf(err, ffi.ErrNotFound)
	}
	return ops.Finding{Version: strings.TrimPrefix(filepath.Ext(libffi.Path), ".")}, nil
}

// inspect looks at what the user's code has done since the last request, also in its threads and its children.
func inspect(c ops.Call, _ ops.Moment) error {
	if !callsC {
		return nil
	}
	// A wrong install comes first, since no step may expect it.
	if err := keepDefaultsApart(c); err != nil {
		return err
	}
	if err := children.check(); err != nil {
		return err
	}
	return undefinedBehavior(c)
}

// absentIf gives a probe's answer for an error: the thing is absent if the error is notFound, and else broken.
func absentIf(err, notFound error) (ops.Finding, error) {
	if errors.Is(err, notFound) {
		return ops.Finding{Absent: err.Error()}, nil
	}
	return ops.Finding{}, err
}

// skipIf turns notFound into a skip. No probe has seen the machine of a launched process.
func skipIf(err, notFound error) error {
	if errors.Is(err, notFound) {
		return ops.Lackingf("%v", err)
	}
	return err
}
