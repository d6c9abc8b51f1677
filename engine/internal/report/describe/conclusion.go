package describe

import (
	"fmt"

	"scenariorunner/engine/internal/results"
)

// Partial is the outcome of a run in which nothing failed, but which skipped, emulated or left out some cases.
const Partial results.Status = "partial"

// Conclusion gives the run's outcome, and a headline.
// Only a whole run whose cases all ran without emulation is a plain pass.
func Conclusion(run *results.Run) (results.Status, string) {
	outcome := RunOutcome(run)
	counts := run.Summary
	ofAll := func(n int) string { return fmt.Sprintf("%d of %s", n, Count(counts.Total(), "case")) }
	switch {
	case len(run.Findings) > 0:
		return results.Fail, "Found " + Count(len(run.Findings), "bug")
	case outcome == results.Fail:
		return outcome, "Failed: " + ofAll(counts.Failed())
	case outcome == results.Unfinished:
		return outcome, "Incomplete"
	case outcome == results.Skip:
		return Partial, "No case ran"
	case len(run.MissingShards()) > 0:
		return Partial, fmt.Sprintf("Partly run: only shard %d of %d", run.Shards[0].Index, run.Shards[0].Count)
	case counts.Skip > 0 && run.Hunt != nil:
		return Partial, "Partly run: " + Count(counts.Skip, "case") + " not judged"
	case counts.Skip > 0:
		return Partial, "Partly run: " + ofAll(counts.Skip) + " skipped"
	case run.Hunt != nil && Emulation(run) != "":
		return Partial, "Found no new bug, with emulation"
	case run.Hunt != nil:
		return outcome, "Found no new bug in " + Count(run.Hunt.Cases-run.Hunt.Refused, "case")
	case outcome == results.XFail:
		return outcome, "Failed as expected"
	case outcome == results.Flaky:
		return outcome, "Passed, with " + Count(counts.Flaky, "flaky case")
	case Emulation(run) != "":
		return Partial, "Passed, with emulation"
	case counts.XFail > 0:
		return results.XFail, "Passed, but " + Count(counts.XFail, "case") + " " + InFull[results.XFail]
	}
	return outcome, "Passed: " + Count(counts.Total(), "case")
}

// LacksCases reports whether the results may lack some of the run's cases altogether.
// The results do not say which scenarios the missing cases belong to.
func LacksCases(run *results.Run) bool {
	return len(run.MissingShards()) > 0 || len(run.Stopped) > 0 || run.Interrupted && run.Summary.Unfinished == 0
}

// Conclusion gives the scenario's outcome, and the words for it. lacksCases is [LacksCases] of its run.
// As for a run, only a scenario whose cases all ran without emulation is a plain pass.
func (s *Scenario) Conclusion(lacksCases bool) (results.Status, string) {
	outcome := Outcome(s.Counts)
	switch {
	case outcome != results.Pass:
		return outcome, InFull[outcome]
	case lacksCases:
		return results.Unfinished, "passed so far"
	case s.Counts.Skip > 0:
		return Partial, "partly run"
	case s.Emulated > 0:
		return Partial, InFull[outcome]
	case s.Counts.XFail > 0:
		return results.XFail, InFull[outcome]
	}
	return outcome, InFull[outcome]
}
