package known

import (
	"cmp"
	"fmt"
	"slices"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/results"
)

// Judge applies the entries to a case that has ended. A failed case becomes an xfail if all
// its failures are excused. A case that passed becomes an xpass if an entry expects a failure.
func (l *List) Judge(c scenario.Case, m *machine.Machine, result *results.Case) {
	switch result.Status {
	case results.Pass:
		judgePass(l.apply(c, m, result), result)
	case results.Fail:
		judgeFailure(l.apply(c, m, result), result)
	}
}

// apply lists the entries that apply to a case, and counts their use. It adds its warnings to the result.
func (l *List) apply(c scenario.Case, m *machine.Machine, result *results.Case) []*entry {
	var applied []*entry
	for _, e := range append(l.entriesNaming(c), l.general...) {
		holds, warnings := l.applies(e, c, m.Under(l.loader.Installs(c)))
		result.Warnings = append(slices.Clip(result.Warnings), warnings...)
		if holds {
			e.applied.Add(1)
			applied = append(applied, e)
		}
	}
	return applied
}

func judgePass(entries []*entry, result *results.Case) {
	for _, e := range entries {
		if e.allowsPass() {
			continue
		}
		result.Status = results.XPass
		result.Reason = fmt.Sprintf("%s (the known failure at %s has gone)", scenario.Abridged(e.reason), e.node.Place)
	}
}

func judgeFailure(entries []*entry, result *results.Case) {
	// met is the first entry that excuses a failure. unmet is the last entry that names the case and excuses none.
	var met, unmet *entry
	var usedDigests []string
	for _, e := range entries {
		if !e.excuse(result) {
			if !e.isGeneral() {
				unmet = e
			}
			continue
		}
		e.excused.Add(1)
		usedDigests = append(usedDigests, e.digest())
		if met == nil {
			met = e
		}
	}

	left := result.Unexcused()
	if left == nil {
		if met != nil {
			result.Status = results.XFail
			result.Known = usedDigests
			result.Reason = scenario.Abridged(met.reason)
		}
		return
	}
	// The user expects this case to be excused, so tell them why it still fails.
	if nearest := cmp.Or(unmet, met); nearest != nil {
		left.Message += fmt.Sprintf("\nthe known failure at %s is another one", nearest.node.Place)
	}
}

// excuse marks the failures of a case that the entry covers, and reports whether there are any.
func (e *entry) excuse(result *results.Case) bool {
	coversAny := false
	for _, failure := range result.Failures() {
		if e.covers(failure, result) {
			failure.Excused = true
			coversAny = true
		}
	}
	return coversAny
}

// covers reports whether the entry describes one failure of a case.
// An entry with neither a title nor codes stands for the code of the case's first failure.
func (e *entry) covers(failure *results.Failure, result *results.Case) bool {
	switch {
	case failure.Mistake || !e.allowsCode(failure.Code):
		return false
	case e.title != "":
		return e.title == failure.Title
	case e.codes == nil && failure.Code != result.Failure.Code:
		return false
	}
	return result.CodeStandsFor(failure)
}
