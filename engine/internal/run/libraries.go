package run

import (
	"cmp"

	"scenariorunner/engine/internal/machine"
	"scenariorunner/ops"
)

// libraryUse holds the facts that tell which libraries have served a process in one case.
type libraryUse struct {
	// inherited holds the versions that the latest worker had loaded before the case took it.
	inherited map[string]string
	// loaded holds the versions that the latest worker has told of, with the inherited versions.
	loaded map[string]string
	// needs joins the needs of the steps that have called the process.
	needs ops.Needs
	// unanswered holds the needs of the step in which the worker was lost, before it could tell what it had loaded.
	unanswered ops.Needs
	// loadedByPrograms holds the names of the back ends whose named installs the process's programs have loaded.
	loadedByPrograms map[string]bool
}

// notePrograms records that the process's programs have loaded the named installs of some back ends.
func (use *libraryUse) notePrograms(backends []string) {
	for _, name := range backends {
		if use.loadedByPrograms == nil {
			use.loadedByPrograms = map[string]bool{}
		}
		use.loadedByPrograms[name] = true
	}
}

// noteCall records that a step has called a process.
func (s *runningStep) noteCall(p *process) {
	use := &p.libraries
	use.needs = use.needs.With(s.needs)
	if p.worker == nil {
		use.unanswered = s.needs
	}
	if s.in.Op.RunsOwnCode() {
		use.needs = use.needs.With(machine.OwnCode)
	}
}

// versionsUsedBy gives the version of each library that has served a process, by back end. It may give nil.
func (c *runningCase) versionsUsedBy(p *process) map[string]string {
	var versions map[string]string
	for _, b := range c.Loader.Backends.Backends {
		version := c.versionUsedBy(p, b)
		if version == "" {
			continue
		}
		if versions == nil {
			versions = map[string]string{}
		}
		versions[b.Name] = version
	}
	return versions
}

// versionUsedBy gives the version of a back end's library that has served a process, or "".
func (c *runningCase) versionUsedBy(p *process, b *ops.Backend) string {
	use := &p.libraries
	backends := c.Loader.Backends
	if version := use.loaded[b.Name]; version != "" {
		// A worker keeps the libraries of its earlier cases, which this case may leave alone.
		isLeftOver := use.inherited[b.Name] != "" && !backends.Reaches(use.needs, b)
		if isLeftOver {
			return ""
		}
		return version
	}

	// Where the worker could not tell, the process's install does. A launcher may lead to other files than the probe's.
	untold := use.needs
	if b.Loaded != nil {
		untold = use.unanswered
	}
	hasServed := use.loadedByPrograms[b.Name] || backends.Implies(untold, ops.Using(b))
	if !b.HasInstalls() || !hasServed {
		return ""
	}
	if c.walker.Setup.Procs[p.name].Launcher(p.name, c.Launchers) != nil {
		return ""
	}
	return cmp.Or(c.pinned[p.name], c.survey).Version(b)
}
