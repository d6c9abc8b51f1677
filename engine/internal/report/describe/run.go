package describe

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/engine/internal/results"
)

// Outcome is the status that stands for many cases: the one that most needs a look.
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
	}
	return results.Skip
}

// RunOutcome is [Outcome] for a run, which is unfinished too if it has [Gaps].
func RunOutcome(run *results.Run) results.Status {
	counts := run.Summary
	counts.Unfinished += len(Gaps(run))
	return Outcome(counts)
}

// Counts gives "3 passed, 1 failed".
func Counts(s results.Summary) string {
	var parts []string
	for _, kind := range []struct {
		n    int
		word string
	}{
		{s.Pass, "passed"}, {s.Fail, "failed"}, {s.XPass, "xpass"}, {s.Flaky, "flaky"},
		{s.XFail, "xfail"}, {s.Skip, "skipped"}, {s.Unfinished, "unfinished"},
	} {
		if kind.n > 0 {
			parts = append(parts, strconv.Itoa(kind.n)+" "+kind.word)
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no case ran")
}

// Totals gives the counts of a run, its time, its seed and its shards.
func Totals(run *results.Run) string {
	var seeds []string
	for _, m := range run.Origins() {
		if seed := strconv.FormatUint(m.Seed, 10); !slices.Contains(seeds, seed) {
			seeds = append(seeds, seed)
		}
	}
	counts := Counts(run.Summary)
	if run.Hunt != nil {
		counts = Hunted(*run.Hunt, len(run.Findings))
	}
	text := fmt.Sprintf("%s in %s, seed %s", counts, Duration(run.DurationS), list(seeds))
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

// Gaps says what keeps a run from being whole, its unfinished cases aside.
func Gaps(run *results.Run) []string {
	var gaps []string
	if run.Interrupted {
		gaps = append(gaps, "the run was interrupted")
	}
	for _, why := range run.Stopped {
		gaps = append(gaps, "stopped before any case ran: "+why)
	}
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
		numbers := make([]string, len(missing))
		for i, index := range missing {
			numbers[i] = strconv.Itoa(index)
		}
		gaps = append(gaps, fmt.Sprintf("missing shard %s of %d", list(numbers), run.Shards[0].Count))
	}
	return gaps
}

func list(items []string) string {
	const limit = 20
	if len(items) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
	}
	return strings.Join(items, ", ")
}

// Emulation says what was emulated, and for how many cases. It is "" if nothing was.
func Emulation(run *results.Run) string {
	cases, machines := map[string]int{}, run.Origins()
	for i := range run.Cases {
		c := &run.Cases[i]
		for _, part := range c.Emulation(machines[max(c.Machine-1, 0)].Host) {
			cases[part]++
		}
	}
	var parts []string
	for _, part := range results.EmulatedParts {
		if cases[part] > 0 && run.Hunt != nil {
			parts = append(parts, part) // Its record does not list the cases that it ran.
		} else if cases[part] > 0 {
			parts = append(parts, fmt.Sprintf("%s, in %d of %s", part, cases[part], Count(len(run.Cases), "case")))
		}
	}
	return strings.Join(parts, "; ")
}

// Skips gives a line for each cause of a skip, the commonest first.
func Skips(run *results.Run) []string {
	return causes(run, func(c *results.Case) []string {
		if c.Status != results.Skip {
			return nil
		}
		return []string{cmp.Or(c.Reason, "no reason given")}
	})
}

// Titles gives a line for each title among the failures, the commonest first, if there are several failures.
func Titles(run *results.Run) []string {
	return causes(run, func(c *results.Case) []string {
		if run.Summary.Fail < 2 || c.Status != results.Fail || c.Failure == nil || c.Failure.Title == "" {
			return nil
		}
		return []string{c.Decisive().Title}
	})
}

// Warnings gives a line for each different warning: the run's own, then those of its cases, the commonest first.
func Warnings(run *results.Run) []string {
	return slices.Concat(run.Warnings, unseenFailures(run), causes(run, func(c *results.Case) []string {
		return slices.Compact(slices.Sorted(slices.Values(c.Warnings)))
	}))
}

// unseenFailures warns of the entries of --known that excused nothing, unless another shard may yet need them.
func unseenFailures(run *results.Run) (warnings []string) {
	for _, use := range run.Known {
		if use.Excused == 0 && len(run.MissingShards()) == 0 {
			warnings = append(warnings, fmt.Sprintf("the known failure at line %d did not show, and may have gone: %s", use.Line, use.What))
		}
	}
	return warnings
}

// causes gives each text once, with the cases that have it.
func causes(run *results.Run, texts func(*results.Case) []string) []string {
	type cause struct {
		text  string
		cases int
		first *results.Case
		// others says that the cases are of several scenarios.
		others bool
	}
	var found []*cause
	known := map[string]*cause{}
	for i := range run.Cases {
		c := &run.Cases[i]
		for _, text := range texts(c) {
			if known[text] == nil {
				known[text] = &cause{text: text, first: c}
				found = append(found, known[text])
			}
			k := known[text]
			k.cases++
			if c.Scenario != k.first.Scenario {
				k.others = true
			}
		}
	}
	slices.SortStableFunc(found, func(a, b *cause) int { return b.cases - a.cases })
	lines := make([]string, len(found))
	for i, k := range found {
		switch {
		case k.cases == 1:
			lines[i] = fmt.Sprintf("%s (1 case: %s)", k.text, k.first.ID)
		case k.others:
			lines[i] = fmt.Sprintf("%s (%d cases of %s and others)", k.text, k.cases, k.first.Scenario)
		default:
			lines[i] = fmt.Sprintf("%s (%d cases of %s)", k.text, k.cases, k.first.Scenario)
		}
	}
	return lines
}
