package describe

import (
	"slices"
	"strconv"

	"scenariorunner/engine/internal/results"
)

// Scenario gathers the cases of one scenario.
type Scenario struct {
	Name, File string
	Counts     results.Summary
	Emulated   int
	DurationS  float64

	// failing and passing hold the places of the cases that failed the run, and of the cases that passed.
	failing, passing []cell
}

// Holds reports whether c is a case of this scenario.
func (s *Scenario) Holds(c *results.Case) bool { return c.Scenario == s.Name && c.File == s.File }

// Add counts a case in. It keeps c.Axes, and nothing else of c.
func (s *Scenario) Add(c *results.Case) {
	s.Counts.Add(c.Status)
	s.DurationS += c.DurationS
	if c.Emulated {
		s.Emulated++
	}
	place := cell(c.Axes)
	if c.Machine > 0 {
		place = append(slices.Clip(place), results.Axis{Name: MachineAxis, Value: strconv.Itoa(c.Machine)})
	}
	switch {
	case c.Status.FailsRun():
		s.failing = append(s.failing, place)
	case c.Status == results.Pass:
		s.passing = append(s.passing, place)
	}
}

// MachineAxis lets a failure be put down to a machine. No axis of a matrix can have this name.
const MachineAxis = "(machine)"

// Group is a scenario with its cases.
type Group struct {
	Scenario
	Cases []*results.Case
}

// IsHuntPlaceholder reports whether the group is only the passed case that represents a hunt's whole search.
// Reports leave it out, since "1 passed" would mislead, and the hunt's totals describe the search.
func (g *Group) IsHuntPlaceholder(run *results.Run) bool {
	return run.Hunt != nil && g.File == "" && g.Counts.Pass == len(g.Cases)
}

// Groups sorts a run's cases by scenario, in the order in which the scenarios first appear.
func Groups(run *results.Run) []*Group {
	type scenarioKey struct{ name, file string }
	var groups []*Group
	byKey := map[scenarioKey]*Group{}
	for i := range run.Cases {
		c := &run.Cases[i]
		key := scenarioKey{c.Scenario, c.File}
		group := byKey[key]
		if group == nil {
			group = &Group{Scenario: Scenario{Name: c.Scenario, File: c.File}}
			byKey[key] = group
			groups = append(groups, group)
		}
		group.Add(c)
		group.Cases = append(group.Cases, c)
	}
	return groups
}
