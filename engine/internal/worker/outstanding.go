package worker

import (
	"maps"
	"slices"

	"scenariorunner/ops"
)

// ifLost gives the failures that stand if the worker ends before its next reply.
func (t *table) ifLost() (faults []Fault) {
	for _, e := range t.outstanding {
		if e.released {
			continue
		}
		if err := e.resource.(ops.Outstanding).IfLost(); err != nil {
			faults = append(faults, Fault{Site: e.site, Error: ops.Classify(err)})
		}
	}
	if len(t.damaged) == 0 {
		return faults // Sorting would cost every step an allocation.
	}
	for _, number := range slices.Sorted(maps.Keys(t.damaged)) {
		faults = append(faults, t.damaged[number])
	}
	return faults
}
