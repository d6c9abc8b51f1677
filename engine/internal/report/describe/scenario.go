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

	failing, passing [][]results.Axis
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
	cell := c.Axes
	if c.Machine > 0 {
		cell = append(slices.Clip(cell), results.Axis{Name: MachineAxis, Value: strconv.Itoa(c.Machine)})
	}
	switch {
	case c.Status.FailsRun():
		s.failing = append(s.failing, cell)
	case c.Status == results.Pass:
		s.passing = append(s.passing, cell)
	}
}

// MachineAxis lets a failure be put down to a machine. No axis of a matrix can have this name.
const MachineAxis = "(machine)"

// Group is a scenario with its cases.
type Group struct {
	Scenario
	Cases []*results.Case
}

// Groups sorts a run's cases by scenario, in the order in which those first appear.
func Groups(run *results.Run) []*Group {
	var groups []*Group
	index := map[[2]string]*Group{}
	for i := range run.Cases {
		c := &run.Cases[i]
		g := index[[2]string{c.Scenario, c.File}]
		if g == nil {
			g = &Group{Scenario: Scenario{Name: c.Scenario, File: c.File}}
			index[[2]string{c.Scenario, c.File}] = g
			groups = append(groups, g)
		}
		g.Add(c)
		g.Cases = append(g.Cases, c)
	}
	return groups
}
