package describe

import (
	"cmp"
	"fmt"
	"slices"

	"scenariorunner/engine/internal/results"
)

// Skips gives a line for each reason of a skip, the commonest first.
func Skips(run *results.Run) []string { return Reasons(run, results.Skip) }

// Reasons gives a line for each reason that the cases with a status give, the commonest first.
func Reasons(run *results.Run, status results.Status) []string {
	return causeLines(run, func(c *results.Case) []string {
		if c.Status != status {
			return nil
		}
		return []string{cmp.Or(c.Reason, "no reason given")}
	})
}

// Titles gives a line for each title among the failures, the commonest first, if there are several failures.
func Titles(run *results.Run) []string {
	if run.Summary.Fail < 2 {
		return nil
	}
	return causeLines(run, func(c *results.Case) []string {
		if c.Status != results.Fail || c.Failure == nil || c.Failure.Title == "" {
			return nil
		}
		return []string{c.Decisive().Title}
	})
}

// Warnings gives a line for each different warning: first the run's own, then its cases', the commonest first.
func Warnings(run *results.Run) []string {
	return slices.Concat(RunWarnings(run), causeLines(run, CaseWarnings))
}

// RunWarnings gives the warnings that belong to no case.
func RunWarnings(run *results.Run) []string {
	warnings := slices.Clone(run.Warnings)
	// Another shard may yet need an entry of --known that has excused nothing here.
	if len(run.MissingShards()) > 0 {
		return warnings
	}
	for _, use := range run.Known {
		if use.Excused == 0 {
			warnings = append(warnings,
				fmt.Sprintf("the known failure at line %d did not show, and may have gone: %s", use.Line, use.What))
		}
	}
	return warnings
}

// CaseWarnings gives each warning of a case once.
func CaseWarnings(c *results.Case) []string {
	return slices.Compact(slices.Sorted(slices.Values(c.Warnings)))
}

// cause is a text that some cases have in common.
type cause struct {
	text  string
	cases int
	first *results.Case
	// inSeveralScenarios says that not all the cases are of first's scenario.
	inSeveralScenarios bool
}

func (c *cause) String() string {
	switch {
	case c.cases == 1:
		return fmt.Sprintf("%s (1 case: %s)", c.text, c.first.ID)
	case c.inSeveralScenarios:
		return fmt.Sprintf("%s (%d cases of %s and others)", c.text, c.cases, c.first.Scenario)
	default:
		return fmt.Sprintf("%s (%d cases of %s)", c.text, c.cases, c.first.Scenario)
	}
}

// causeLines gives a line for each text that textsOf finds in the cases, the commonest first.
func causeLines(run *results.Run, textsOf func(*results.Case) []string) []string {
	var causes []*cause
	byText := map[string]*cause{}
	for i := range run.Cases {
		c := &run.Cases[i]
		for _, text := range textsOf(c) {
			shared := byText[text]
			if shared == nil {
				shared = &cause{text: text, first: c}
				byText[text] = shared
				causes = append(causes, shared)
			}
			shared.cases++
			if c.Scenario != shared.first.Scenario {
				shared.inSeveralScenarios = true
			}
		}
	}
	slices.SortStableFunc(causes, func(a, b *cause) int { return b.cases - a.cases })

	var lines []string
	for _, shared := range causes {
		lines = append(lines, shared.String())
	}
	return lines
}
