// Package python lets any family of ops work with Python objects, in its worker's interpreter.
//
// An op lists [Backend] in its Uses. Its handler gets a module from [Load], and further objects from
// [Object.Call] and [Object.Get]. Buffers among a call's arguments reach Python as arrays over the same memory.
// Errors already have the right code, such as exception, crash or timeout, so a handler returns them unchanged.
//
// A worker has one interpreter, which starts on first use and serves case after case.
package python

import (
	"errors"
	"time"

	native "scenariorunner/native/python"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

const backendName = "python"

// Backend finds the interpreter, and looks after it in each worker.
var Backend = &ops.Backend{
	Name:  backendName,
	Title: "Python",
	Needs: ops.NeedSharing,
	Flags: []ops.Flag{{
		Name:     backendName,
		Variable: "RUNNER_PYTHON",
		Installs: true,
		Help:     "use the Python interpreter at `PATH`, or at NAME=PATH, in place of python3",
	}},
	Probe: probe,
	Start: func(s ops.Settings, _ func(name, value string) bool) {
		worker.settings = s
		if s.Uses(backendName) {
			memory.WrapStores(worker.lendingStore)
		}
	},
	Inspect: func(c ops.Call, after ops.Moment) error {
		if after != ops.Tidied {
			return nil
		}
		worker.sendDrops(c)
		worker.passLateNotes(c)
		return nil
	},
	EndCase: func(c ops.Call) { worker.endCase(c) },
	Stop:    func() { worker.stop() },
}

func probe(c ops.Call) (ops.Finding, error) {
	ctx, cancel := ops.StepContext(c)
	defer cancel()
	named := c.Settings().Flag(backendName)
	path, err := native.Find(named)
	if err != nil {
		return absentOrBroken(named, err)
	}
	version, err := native.Version(ctx, path)
	if err != nil {
		return absentOrBroken(named, err)
	}
	return ops.Finding{Version: version, Facts: map[string]string{"path": path}}, nil
}

// absentOrBroken turns an error into the probe's answer. A default python3 that fails, or any Python that is too old,
// only makes cases skip. A named interpreter that does not run is an error.
func absentOrBroken(named string, err error) (ops.Finding, error) {
	if named == "" || errors.Is(err, native.ErrNotFound) {
		return ops.Finding{Absent: err.Error()}, nil
	}
	return ops.Finding{}, err
}

// Missing lists the modules that are not installed. It does not import any module.
func Missing(c ops.Call, modules []string) ([]string, error) {
	var missing []string
	err := worker.ask(c, "missing", map[string]any{"modules": modules}, &missing)
	return missing, err
}

// noDeadline is for requests that are made outside a handler. The runner still ends a worker that overruns.
var noDeadline func() time.Time
