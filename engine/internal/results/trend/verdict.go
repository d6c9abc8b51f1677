package trend

import (
	"reflect"
	"slices"

	"scenariorunner/engine/internal/results"
)

// verdict is how a case ended in one run, over all its rounds and machines. The zero value means "not in the run".
type verdict struct {
	status results.Status
	// mixed says that the case both passed and failed on one machine.
	mixed bool
	// terms holds the demands of the case's failures or, if it has none, the terms of its passes.
	terms []results.Terms
}

// severity orders the statuses. The worst status of a case's rounds and machines stands for them all.
var severity = []results.Status{
	"", results.Skip, results.Unfinished, results.XFail, results.Pass, results.Flaky, results.XPass, results.Fail,
}

// judged reports whether a status says anything of the code under test.
func judged(s results.Status) bool {
	return s != "" && s != results.Skip && s != results.Unfinished
}

// verdictsOf gives the verdicts of a run, by id.
func verdictsOf(run *results.Run) map[string]verdict {
	verdicts := make(map[string]verdict, len(run.Cases))
	var previousTerms []results.Terms
	for i := range run.Cases {
		c := &run.Cases[i]
		id := sharedID(c)
		v := verdicts[id]
		v.add(c, run)
		// Most cases have the terms of the case before them. A copy for each would fill the memory.
		if reflect.DeepEqual(v.terms, previousTerms) {
			v.terms = previousTerms
		}
		previousTerms = v.terms
		verdicts[id] = v
	}
	return verdicts
}

// add counts in one more round or machine of the case.
func (v *verdict) add(c *results.Case, run *results.Run) {
	failedBefore := v.status.FailsRun()
	failsNow := c.Status.FailsRun()
	disagree := judged(v.status) && judged(c.Status) && failedBefore != failsNow
	if c.Status == results.Flaky || disagree && len(run.Machines) == 0 {
		v.mixed = true
	}

	switch {
	case failsNow && !failedBefore:
		v.terms = []results.Terms{run.Demands(c)}
	case failsNow:
		v.addTerms(run.Demands(c))
	case judged(c.Status) && !failedBefore:
		v.addTerms(run.TermsOfPass(c))
	}

	if slices.Index(severity, c.Status) > slices.Index(severity, v.status) {
		v.status = c.Status
	}
}

func (v *verdict) addTerms(terms results.Terms) {
	if n := len(v.terms); n > 0 && reflect.DeepEqual(v.terms[n-1], terms) {
		return
	}
	// Other verdicts may share the list.
	v.terms = append(slices.Clip(v.terms), terms)
}

// makesUpFor reports whether one of the verdict's passes meets the demands of an earlier failure.
func (v verdict) makesUpFor(demanded results.Terms) bool {
	return slices.ContainsFunc(v.terms, func(pass results.Terms) bool {
		return pass.Shortfall(demanded, results.InTrend) == ""
	})
}
