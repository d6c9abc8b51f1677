package run

import (
	"maps"
	"slices"

	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// layout says how the case's processes reach each other.
func (x *execution) layout() (worker.Layout, error) {
	if len(x.Launchers) == 0 {
		return nil, nil
	}
	procs := x.walker.Setup.Procs
	var members []worker.Member
	for _, name := range slices.Sorted(maps.Keys(procs)) {
		members = append(members, worker.Member{Name: name, Launcher: procs[name].Launcher(name, x.Launchers)})
	}
	layout, err := x.Pool.Layout(members, x.limit())
	if err != nil {
		return nil, notStarted(err)
	}
	return layout, nil
}

// notStarted is the failure of a case whose process did not start.
func notStarted(err error) *ops.Error {
	return &ops.Error{Code: ops.Crash, Mistake: true, Message: err.Error()}
}
