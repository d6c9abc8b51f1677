package results

import (
	"slices"

	"scenariorunner/engine/internal/command/exit"
)

// Verdict judges a run, a shard or a merge, and gives its [*exit.Error], or nil.
// A shard is not blamed for what another shard may make up for.
func (r *Run) Verdict() error {
	missing := len(r.MissingShards())
	unsettled := r.Rerun.Unsettled()
	switch {
	case r.Summary.Failed() > 0:
		return &exit.Error{Status: exit.Failed}
	case len(r.Stopped) > 0:
		return exit.Errorf(exit.Missing, "the results are of a run that stopped before its cases")
	case r.Merged && missing > 0:
		return exit.Errorf(exit.Missing, "the results lack %d of %d shards", missing, r.Shards[0].Count)
	case r.Interrupted || r.Summary.Unfinished > 0:
		return exit.Errorf(exit.Missing, "the results are of a run that did not finish")
	case len(unsettled) > 0:
		return exit.Errorf(exit.Missing, "--rerun-failed: %s", unsettled[0])
	case missing == 0 && r.Rerun != nil && !r.Rerun.Ran:
		return exit.Errorf(exit.Missing, "--rerun-failed: no case ran in the first run")
	case missing == 0 && r.Summary.Total() == 0 && !r.NothingToRerun:
		return exit.Errorf(exit.Missing, "no case ran")
	case missing == 0 && r.Summary.Skip == r.Summary.Total() && !r.NothingToRerun:
		return exit.Errorf(exit.Missing, "no case ran: all were skipped")
	case r.ForbiddenSkips > 0:
		return exit.Errorf(exit.Missing, "--fail-on-skip: %d of %d cases skipped", r.ForbiddenSkips, r.Summary.Total())
	case r.ForbiddenWarnings > 0:
		return exit.Errorf(exit.Missing, "--strict: the run gave warnings")
	case r.ComparedNothing():
		return exit.Errorf(exit.Missing, "--baseline: no figure was compared")
	case len(r.Hollow) > 0:
		return exit.Errorf(exit.Missing, "%s", r.Hollow[0])
	}
	return nil
}

// ComparedNothing reports whether a whole run had a baseline, and no figure to compare with it.
func (r *Run) ComparedNothing() bool {
	return r.Baseline && len(r.MissingShards()) == 0 && !r.comparedAny()
}

// comparedAny reports whether the run, or one that it repeats, compared a figure with a baseline.
func (r *Run) comparedAny() bool {
	if r.Rerun != nil && r.Rerun.Compared {
		return true
	}
	return slices.ContainsFunc(r.Cases, func(c Case) bool { return c.Compared > 0 })
}
