package results

import (
	"errors"
	"fmt"
	"slices"
)

// Verdict is what results come to. Its value is the exit status.
type Verdict int

// The verdicts. Results are Inconclusive if nothing failed, but less was shown than was asked for.
const (
	Passed       Verdict = 0
	Failed       Verdict = 1
	Inconclusive Verdict = 3
)

// Verdict judges a run, a shard or a merge, and says why it is inconclusive.
// A shard is not blamed for what another shard may make up for.
func (r *Run) Verdict() (Verdict, error) {
	switch missing := len(r.MissingShards()); {
	case r.Summary.Failed() > 0:
		return Failed, nil
	case len(r.Stopped) > 0:
		return Inconclusive, errors.New("the results are of a run that stopped before its cases")
	case r.Merged && missing > 0:
		return Inconclusive, fmt.Errorf("the results lack %d of %d shards", missing, r.Shards[0].Count)
	case r.Interrupted || r.Summary.Unfinished > 0:
		return Inconclusive, errors.New("the results are of a run that did not finish")
	case missing == 0 && r.Summary.Total() == 0:
		return Inconclusive, errors.New("no case ran")
	case missing == 0 && r.Summary.Skip == r.Summary.Total():
		return Inconclusive, errors.New("no case ran: all were skipped")
	case r.ForbiddenSkips > 0:
		return Inconclusive, fmt.Errorf("--fail-on-skip: %d of %d cases skipped", r.ForbiddenSkips, r.Summary.Total())
	case r.ComparedNothing():
		return Inconclusive, errors.New("--baseline: no figure was compared")
	}
	return Passed, nil
}

// ComparedNothing reports whether a whole run had a baseline, and no figure to compare with it.
func (r *Run) ComparedNothing() bool {
	return r.Baseline && len(r.MissingShards()) == 0 && !slices.ContainsFunc(r.Cases, func(c Case) bool { return c.Compared > 0 })
}
