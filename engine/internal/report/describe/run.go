package describe

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/engine/internal/results"
)

// Outcome gives the status that stands for many cases, which is the status that most needs a look.
func Outcome(s results.Summary) results.Status {
	switch {
	case s.Failed() > 0:
		return results.Fail
	case s.Unfinished > 0:
		return results.Unfinished
	case s.Flaky > 0:
		return results.Flaky
	case s.Pass > 0:
		return results.Pass
	case s.XFail > 0:
		return results.XFail
	default:
		return results.Skip
	}
}

// RunOutcome is [Outcome] for a run, which is unfinished too if it has [Gaps].
func RunOutcome(run *results.Run) results.Status {
	counts := run.Summary
	counts.Unfinished += len(Gaps(run))
	return Outcome(counts)
}

// Totals is [Wording.Totals] in the console's wording.
func Totals(run *results.Run) string { return inBrief.Totals(run) }

// Totals gives the counts of a run, its time, its seed and its shards.
func (w Wording) Totals(run *results.Run) string {
	counts := w.Counts(run.Summary)
	if run.Hunt != nil {
		counts = Hunted(*run.Hunt, len(run.Findings))
	}
	text := fmt.Sprintf("%s in %s, seed %s", counts, Duration(run.DurationS), shortList(seeds(run)))
	if run.Hunt != nil && run.Hunt.Target != "" {
		text += ", target " + run.Hunt.Target
	}
	switch n := len(run.Shards); {
	case n == 1:
		text += fmt.Sprintf(", shard %d/%d", run.Shards[0].Index, run.Shards[0].Count)
	case n > 1:
		text += fmt.Sprintf(", %d of %d shards", n, run.Shards[0].Count)
	}
	return text
}

// seeds lists the different seeds of a run's machines.
func seeds(run *results.Run) []string {
	var distinct []string
	for _, m := range run.Origins() {
		if seed := strconv.FormatUint(m.Seed, 10); !slices.Contains(distinct, seed) {
			distinct = append(distinct, seed)
		}
	}
	return distinct
}

// Gaps lists the reasons why a run is not whole, apart from its unfinished cases.
func Gaps(run *results.Run) []string {
	var gaps []string
	if run.Interrupted {
		gaps = append(gaps, "the run was interrupted")
	}
	for _, why := range run.Stopped {
		gaps = append(gaps, "stopped before any case ran: "+why)
	}
	// It goes without saying that a run which ended early has compared nothing.
	if gaps == nil && run.ComparedNothing() {
		gaps = append(gaps, "no figure was compared with the baseline")
	}
	if run.ForbiddenSkips > 0 {
		gaps = append(gaps, Count(run.ForbiddenSkips, "case")+" skipped under --fail-on-skip")
	}
	gaps = append(gaps, run.Hollow...)
	gaps = append(gaps, run.Rerun.Unsettled()...)
	if run.ForbiddenWarnings > 0 {
		gaps = append(gaps, Count(run.ForbiddenWarnings, "warning")+" under --strict")
	}
	if missing := run.MissingShards(); run.Merged && len(missing) > 0 {
		var numbers []string
		for _, index := range missing {
			numbers = append(numbers, strconv.Itoa(index))
		}
		gaps = append(gaps, fmt.Sprintf("missing shard %s of %d", shortList(numbers), run.Shards[0].Count))
	}
	return gaps
}

// Emulation says what was emulated, and for how many cases. It is "" if nothing was.
func Emulation(run *results.Run) string {
	casesByPart := map[string]int{}
	machines := run.Origins()
	for i := range run.Cases {
		c := &run.Cases[i]
		host := machines[max(c.Machine-1, 0)].Host
		for _, part := range c.Emulation(host) {
			casesByPart[part]++
		}
	}

	var texts []string
	for _, part := range results.EmulatedParts {
		if casesByPart[part] == 0 {
			continue
		}
		text := part
		// A hunt's record does not list the cases that it ran.
		if run.Hunt == nil {
			text += fmt.Sprintf(", in %d of %s", casesByPart[part], Count(len(run.Cases), "case"))
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, "; ")
}
