package eval

import (
	"scenariorunner/engine/internal/doc"
	"scenariorunner/engine/internal/source"
)

// The limits on the work of the check, in values made or visited.
const (
	MaxCaseWork = 6_000_000
	MaxFileWork = 1_000_000_000
)

// What the check's own work costs in those units.
const (
	nodeCost     = 3
	nameCost     = 16
	compiledByte = 10
	fileCost     = 400
	faultCost    = 1500
)

// Meter bounds the work of the check. Each case adds its equal share of
// [MaxFileWork] to a credit that never exceeds [MaxCaseWork]. So a matrix of
// costly cases is refused after the first few, and one that has a few is not.
type Meter struct {
	// Faults is aborted when the credit runs out.
	Faults *source.Faults
	debt   int
}

// Credit adds the share of one among so many cases of a file.
func (m *Meter) Credit(cases int) { m.debt = max(m.debt-MaxFileWork/max(cases, 1), 0) }

// Spend pays for work on a node, and reports whether the reader should go on.
// Only the check pays: a run has its time-outs, and a case that has passed the check has paid.
func (r *Reader) Spend(n *doc.Node, cost int) bool {
	if r.Mode == Running || r.Meter == nil {
		return !r.Faults.Full()
	}
	m := r.Meter
	if m.debt += cost + len(n.Text)/16; m.debt > MaxCaseWork && !m.Faults.Full() {
		m.Faults.Abortf(n.Place, "the check is past the limit on cost: it makes or visits at most %d values for a case, and %d for all the cases of a file", MaxCaseWork, MaxFileWork)
	}
	return !m.Faults.Full() && !r.Faults.Full()
}
