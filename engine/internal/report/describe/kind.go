package describe

import (
	"slices"

	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// Failed reports whether a case fails the run, or failed before it passed.
func Failed(c *results.Case) bool {
	return c.Status.FailsRun() || c.Status == results.Flaky
}

// Kind is equal for cases that went wrong in the same way.
type Kind struct {
	scenario, place string
	// titles has a line for each failure.
	titles string
	status results.Status
	code   ops.Code
}

// KindOf gives the kind of a case that has failed.
func KindOf(c *results.Case) Kind {
	kind := Kind{status: c.Status}
	for _, f := range c.Failures() {
		kind.titles += f.Title + "\n"
	}
	f := c.Decisive()
	if f == nil {
		kind.scenario = c.Scenario
		return kind
	}
	kind.code = f.Code
	// A crash or a hang has a stack, and is the same wherever it shows.
	if f.Stack == nil {
		kind.scenario = c.Scenario
		kind.place = Place(f)
	}
	return kind
}

// CauseOf names why a case that has [Failed] did so. The text is the same for all cases with that cause.
func CauseOf(c *results.Case) string {
	f := c.Decisive()
	switch {
	case f == nil:
		return Verdict(c)
	case f.Title == "":
		// The results of earlier releases have no titles.
		return string(f.Code) + " at " + Place(f)
	default:
		return f.Title
	}
}

// Cause holds the cases that have one status and one [CauseOf].
type Cause struct {
	Text   string
	Status results.Status
	Cases  int
	// Groups has, for each scenario with this cause, its cases with this cause and its cases that passed.
	// So [Scenario.Shared] gives the traits of this cause alone.
	Groups []*Group
}

// Causes lists the causes of a run's failures, the commonest first, and then those of its flaky cases.
func Causes(groups []*Group) []*Cause {
	type causeKey struct {
		text   string
		status results.Status
	}
	var causes []*Cause
	byKey := map[causeKey]*Cause{}
	for _, group := range groups {
		parts := map[*Cause]*Group{}
		for _, c := range group.Cases {
			if !Failed(c) {
				continue
			}
			key := causeKey{CauseOf(c), c.Status}
			if byKey[key] == nil {
				byKey[key] = &Cause{Text: key.text, Status: key.status}
				causes = append(causes, byKey[key])
			}
			cause := byKey[key]
			if parts[cause] == nil {
				parts[cause] = &Group{Scenario: Scenario{Name: group.Name, File: group.File, passing: group.passing}}
				cause.Groups = append(cause.Groups, parts[cause])
			}
			cause.Cases++
			parts[cause].Add(c)
			parts[cause].Cases = append(parts[cause].Cases, c)
		}
	}
	slices.SortStableFunc(causes, func(a, b *Cause) int { return b.weight() - a.weight() })
	return causes
}

// weight orders causes. Flaky cases do not fail the run, so their causes come last.
func (c *Cause) weight() int {
	if c.Status == results.Flaky {
		return 0
	}
	return c.Cases
}
