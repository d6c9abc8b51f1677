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
	// maxAhead is how far the work may get ahead of its cases' shares, and so the most for one case.
	maxAhead = 16_000_000
)

// The prices. A unit of work is one value made or visited.
const (
	// PieceCost is for a step, an argument, a condition, a name, or an operation that is compiled.
	PieceCost = 8
	// searchCost is for a file that is looked up, or an error with its suggestion.
	searchCost = 1000
	// unitTime is for an op's own code, whose work cannot be counted.
	unitTime = 100 * time.Nanosecond
	// valueBytes is the memory of a value that is kept.
	valueBytes = 128
)

// Budget bounds what loading and checking cost. A run pays nothing: it has its timeouts.
type Budget struct {
	// Diagnostics is aborted when the allowance is spent.
	Diagnostics         *source.Diagnostics
	memory, work, ahead int
}

// Keep pays for values and bytes of text that stay to the end, and reports whether there is room.
func (b *Budget) Keep(at source.Place, values, bytes int) bool {
	if b.memory += values*valueBytes + bytes; b.memory > maxMemory {
		b.Diagnostics.Abortf(at, "together, the files of this run are past the limit of %d MiB of memory: run fewer at once, or keep bulk data in data files", maxMemory>>20)
	}
	return b.memory <= maxMemory
}

// Share starts one of so many cases, which share the work that is left. So a
// matrix of costly cases is refused after the first few, and one that has a few is not.
func (b *Budget) Share(cases int) { b.ahead = max(b.ahead-(maxWork-b.work)/cases, 0) }

// Spend pays for work, and reports whether the check should go on.
func (b *Budget) Spend(at source.Place, cost int) bool {
	if b.work, b.ahead = b.work+cost, b.ahead+cost; b.ahead > maxAhead || b.work > maxWork {
		b.Diagnostics.Abortf(at, "the check is past the limit on cost: %d units of work for a case, and %d for all the cases of a run", maxAhead, maxWork)
	}
	return !b.Diagnostics.Full()
}

// Spend pays for work on a node and for the errors found meanwhile, and reports whether the reader should go on.
func (r *Reader) Spend(n *yamltree.Node, cost int) bool {
	free := r.Mode == Running || r.Budget == nil
	return (free || r.Budget.Spend(n.Place, cost+len(n.Text)/16+r.Diagnostics.Fresh()*searchCost)) && !r.Diagnostics.Full()
}

// SpendTime pays for the time that an op's own code took.
func (r *Reader) SpendTime(n *yamltree.Node, took time.Duration) { r.Spend(n, int(took/unitTime)) }
