package describe

import (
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
