package results

import (
	"fmt"
	"slices"

	"scenariorunner/engine/internal/command/exit"
)

// Verdict judges a run, a shard or a merge, and gives its [*exit.Error], or nil.
func (r *Run) Verdict() error {
	if r.Summary.Failed() > 0 {
		return &exit.Error{Status: exit.Failed}
	}
	if gap := r.firstGap(); gap != "" {
		return exit.Errorf(exit.Missing, "%s", gap)
	}
	return nil
}

// firstGap says why a run without failures is still no pass, or gives "".
// A single shard is not blamed for a lack that another shard may make up for.
func (r *Run) firstGap() string {
	missingShards := len(r.MissingShards())
	isWhole := missingShards == 0
	needsCases := isWhole && !r.NothingToRerun
	unsettled := r.Rerun.Unsettled()
	switch {
	case len(r.Stopped) > 0:
		return "the results are of a run that stopped before its cases"
	case r.Merged && !isWhole:
		return fmt.Sprintf("the results lack %d of %d shards", missingShards, r.Shards[0].Count)
	case r.Interrupted || r.Summary.Unfinished > 0:
		return "the results are of a run that did not finish"
	case len(unsettled) > 0:
		return "--rerun-failed: " + unsettled[0]
	case isWhole && r.Rerun != nil && !r.Rerun.Ran:
		return "--rerun-failed: no case ran in the first run"
	case needsCases && r.Summary.Total() == 0:
		return "no case ran"
	case needsCases && r.Summary.Skip == r.Summary.Total():
		return "no case ran: all were skipped"
	case r.ForbiddenSkips > 0:
		return fmt.Sprintf("--fail-on-skip: %d of %d cases skipped", r.ForbiddenSkips, r.Summary.Total())
	case r.ForbiddenWarnings > 0:
		return "--strict: the run gave warnings"
	case r.ComparedNothing():
		return "--baseline: no figure was compared"
	case len(r.Hollow) > 0:
		return r.Hollow[0]
	default:
		return ""
	}
}

// ComparedNothing reports whether a whole run had a baseline, and no figure to compare with it.
func (r *Run) ComparedNothing() bool {
	return r.Baseline && !r.lacksShards() && !r.comparedAny()
}

// comparedAny reports whether the run, or a run that it repeats, compared a figure with a baseline.
func (r *Run) comparedAny() bool {
	if r.Rerun != nil && r.Rerun.Compared {
		return true
	}
	return slices.ContainsFunc(r.Cases, func(c Case) bool { return c.Compared > 0 })
}
