package run

import (
	"cmp"
	"maps"
	"slices"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
)

// findInstalls gives a failure that skips the case, unless the machine has each install that a process names.
func (c *runningCase) findInstalls() *plan.Failure {
	declared := c.walker.Setup.Procs
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		installs := declared[name].Installs
		if len(installs) == 0 {
			continue
		}
		survey, err := c.Machine.Pinned(c.survey, installs)
		if err != nil {
			return &plan.Failure{Error: *ops.Classify(err), Place: c.definition.Scenario.Root.Place}
		}
		if c.pinned == nil {
			c.pinned = map[string]*machine.Survey{}
		}
		c.pinned[name] = survey
	}
	return nil
}

// require gives a failure that skips the case, unless the machine meets the needs.
func (c *runningCase) require(needs ops.Needs, at source.Place) *plan.Failure {
	if c.needsMet.Has(needs) {
		return nil
	}
	lacking, err := c.findLacking(needs)
	if err != nil {
		return runnerFailure(at, err)
	}
	if lacking != "" {
		return &plan.Failure{Error: *ops.Lackingf("%s", lacking), Place: at}
	}
	c.needsMet = c.needsMet.With(needs)
	return nil
}

// findLacking says what the machine lacks under the installs and the variables of any process, or gives "".
func (c *runningCase) findLacking(needs ops.Needs) (string, error) {
	declared := c.walker.Setup.Procs
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		survey := cmp.Or(c.pinned[name], c.survey)
		if lacking, err := survey.LackingUnder(declared[name].Env, needs); lacking != "" || err != nil {
			return lacking, err
		}
	}
	return "", nil
}
