package yamleval

import (
	"time"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
)

// The allowance for all the files of a run.
const (
	maxMemory = 512 << 20
	maxWork   = 1_000_000_000
	// maxOverdraft is how far the work may exceed the shares of the cases so far. It is also the limit for one case.
	maxOverdraft = 16_000_000
)

// The prices. A unit of work is one value made or visited.
const (
	// PieceCost is for a step, an argument, a condition, a name, or an operation that is compiled.
	PieceCost = 8
	// searchCost is for a file that is looked up, or a diagnostic with its suggestion.
	searchCost = 1000
	// textBytesPerUnit is the length of a scalar's text that costs one unit.
	textBytesPerUnit = 16
	// dataBytesPerUnit is the length of a data file that costs one unit to read.
	dataBytesPerUnit = 1024
	// timePerUnit is for an op's own code, whose work cannot be counted.
	timePerUnit = 100 * time.Nanosecond
	// valueBytes is the memory of a value that is kept.
	valueBytes = 128
)

// Budget bounds the memory and the work of loading and checking. A run pays nothing, since it has its timeouts.
type Budget struct {
	// Diagnostics is aborted when the allowance is spent.
	Diagnostics *source.Diagnostics

	memory int
	work   int
	// overdraft is the part of work that the shares of the cases have not covered.
	overdraft int
}

// Keep pays for values and bytes of text that stay in memory to the end, and reports whether there is room.
func (b *Budget) Keep(at source.Place, values, bytes int) bool {
	b.memory += values*valueBytes + bytes
	if b.memory > maxMemory {
		b.Diagnostics.Abortf(at, "together, the files of this run are past the limit of %d MiB of memory: "+
			"run fewer at once, or keep bulk data in data files", maxMemory>>20)
		return false
	}
	return true
}

// Share gives the next case its part of the remaining work, which is divided evenly among a count of cases.
// So a matrix whose cases are all costly is refused after the first few, and a matrix with few costly cases passes.
func (b *Budget) Share(cases int) {
	share := (maxWork - b.work) / cases
	b.overdraft = max(b.overdraft-share, 0)
}

// Spend pays for work, and reports whether the check should go on.
func (b *Budget) Spend(at source.Place, cost int) bool {
	b.work += cost
	b.overdraft += cost
	if b.overdraft > maxOverdraft || b.work > maxWork {
		b.Diagnostics.Abortf(at, "the check is past the limit on cost: "+
			"%d units of work for a case, and %d for all the cases of a run", maxOverdraft, maxWork)
	}
	return !b.Diagnostics.Full()
}

// Spend pays for work on a node, for the node's text, and for the diagnostics
// found since the last payment. It reports whether the reader should go on.
func (r *Reader) Spend(n *yamltree.Node, cost int) bool {
	return r.spendAt(n.Place, cost+len(n.Text)/textBytesPerUnit)
}

// spendAt is [Reader.Spend] without the price of a node's text.
func (r *Reader) spendAt(at source.Place, cost int) bool {
	pays := r.Mode != Running && r.Budget != nil
	if pays {
		cost += r.Diagnostics.Fresh() * searchCost
		if !r.Budget.Spend(at, cost) {
			return false
		}
	}
	return !r.Diagnostics.Full()
}

// SpendTime pays for the time that an op's own code took.
func (r *Reader) SpendTime(n *yamltree.Node, took time.Duration) {
	r.Spend(n, int(took/timePerUnit))
}
