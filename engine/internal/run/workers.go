package run

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/worker"
)

// isolated reports whether the case shares its workers with no other case.
func (c *runningCase) isolated() bool {
	return c.Isolate || c.definition.Isolate || c.walker.Setup.Isolate
}

// start takes a worker for a process from the pool, unless the process has a worker.
func (c *runningCase) start(p *process) error {
	if p.worker != nil {
		return nil
	}
	asked := time.Now()
	spec, err := c.workerSpec(p.name)
	if err != nil {
		return err
	}
	spec.Output = c.transcriptOf(p)
	p.worker, err = c.Pool.Get(spec, c.isolated(), c.defaultTimeout())
	if err != nil {
		member := worker.Member{Name: p.name, Launcher: spec.Launcher}
		return runnerError(member.StartFailure(err))
	}
	c.timeline.Started(p.name, asked)
	p.libraries.inherited = p.worker.Libraries
	if banner := p.worker.Banner; banner != "" {
		c.warn(fmt.Sprintf("the launcher of %s printed text of its own, which was passed over: %s",
			p.name, worker.Tail(banner, 1)))
	}
	return nil
}

// workerSpec says how to start the named process.
func (c *runningCase) workerSpec(name string) (worker.Spec, error) {
	declared := c.walker.Setup.Procs[name]
	launcher := declared.Launcher(name, c.Launchers)
	layout, err := c.networkLayout()
	if err != nil {
		return worker.Spec{}, err
	}
	survey := cmp.Or(c.pinned[name], c.survey)
	place := machine.Place{GPU: declared.GPU, Launched: launcher != nil, Remote: layout != nil}
	settings, err := survey.Settings(c.definition.MayNeed, place)
	if err != nil {
		return worker.Spec{}, err
	}
	settings.Links = layout[name]
	spec := worker.Spec{Name: name, Settings: settings, Env: declared.Env, Launcher: launcher}
	// A failure often leaves main with open requests, and so ends it. It must not use up the other processes' workers.
	spec.Apart = c.Salvages && name == scenario.MainProc
	return spec, nil
}

// networkLayout says how the case's processes reach each other. It is nil if they share one network.
func (c *runningCase) networkLayout() (worker.Layout, error) {
	if len(c.Launchers) == 0 {
		return nil, nil
	}
	declared := c.walker.Setup.Procs
	var members []worker.Member
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		members = append(members, worker.Member{Name: name, Launcher: declared[name].Launcher(name, c.Launchers)})
	}
	layout, err := c.Pool.Layout(members, c.defaultTimeout())
	if err != nil {
		return nil, runnerError(err)
	}
	return layout, nil
}

// dismissProcesses gives the case's workers back to the pool, newest first, and keeps their output.
func (c *runningCase) dismissProcesses(failed *plan.Failure) {
	for _, p := range slices.Backward(c.processes) {
		c.result.Libraries.Note(p.name, c.versionsUsedBy(p))
		output := p.past.forReports
		if p.worker != nil {
			output += p.worker.Log.Take()
			c.Pool.Put(p.worker, c.isReusable(p, failed))
		}
		c.closeTranscript(p)
		c.reportOutput(p, output)
	}
}

// isReusable reports whether a process's worker may serve another case.
func (c *runningCase) isReusable(p *process, failed *plan.Failure) bool {
	// Only a pass or an orderly skip releases a case's resources. Another skipped case may have made none.
	holdsNothing := failed == nil || p.salvaged || failed.Lacking && (failed.Orderly || p.lastID == 0)
	return holdsNothing && !p.unfit && !c.isolated() && !p.worker.Stopped()
}
