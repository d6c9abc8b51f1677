package run

import (
	"cmp"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/worker"
)

// site is a step that has gone to a worker. The worker keeps the site's number with each
// resource that the step makes, so that a later failure of the resource is reported at the step.
type site struct {
	written *scenario.Step
	planned *plan.Step
}

// siteTable numbers the sites of a case from 1. [runningCase.mu] guards it.
type siteTable struct {
	all     []site
	numbers map[site]int
}

func (t *siteTable) numberOf(in *plan.Instance) int {
	s := site{written: in.Step, planned: in.Planned}
	if number, known := t.numbers[s]; known {
		return number
	}
	if t.numbers == nil {
		t.numbers = map[site]int{}
	}
	t.all = append(t.all, s)
	t.numbers[s] = len(t.all)
	return len(t.all)
}

// get gives the site with a number, or for 0 the newest site.
func (t *siteTable) get(number int) site {
	return t.all[cmp.Or(number, len(t.all))-1]
}

// fault is the failure of a resource, placed at the step that made the resource.
type fault struct {
	*plan.Failure
	maker *scenario.Step
}

// faultAt places an error of a process at a site.
func (c *runningCase) faultAt(reported worker.Site, p *process, err error, phase plan.Phase) fault {
	c.mu.Lock()
	defer c.mu.Unlock()
	at := c.sites.get(reported.Number)
	failed := plan.Failed(err, p.name)
	failed.Place = at.written.Place()
	failed.Op = at.written.Op.Name
	failed.Planned = at.planned
	failed.Phase = phase
	failed.MakerStart = reported.Start
	return fault{Failure: failed, maker: at.written}
}

// placeFaults places each fault that a worker has reported.
func (c *runningCase) placeFaults(reported []worker.Fault, p *process, phase plan.Phase) []fault {
	var faults []fault
	for _, f := range reported {
		faults = append(faults, c.faultAt(f.Site, p, f.Error, phase))
	}
	return faults
}
