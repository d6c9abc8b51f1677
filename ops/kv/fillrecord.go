package kv

import (
	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// fillRecord records how a cache was filled, so that a model check can tell which rows have been written since.
type fillRecord struct {
	// arena holds the digests.
	arena
	// patterns has the pattern of each pool, if the pools hold nothing else.
	patterns []device.Pattern
	// Otherwise digests has a span of digests for each of [geometry.parts].
	// After fill: none, a cache with pools of its own has neither patterns nor digests.
	digests []device.Span
	// model is set if the fill was a model, and table is then the block table at that time.
	model ops.Opt[int64]
	table []entry
	// background is the bytes under the model's rows.
	background background
	// none says that the fill wrote nothing.
	none bool
	// routedTo says that a route has been made to the cache since the fill.
	routedTo bool
	// hadArrival says that a connector has reported an arrival since the fill.
	hadArrival bool
}

// takeDigests records every row and every stretch of padding as it is now.
func (k *cache) takeDigests(c ops.Call, d device.Device) error {
	for _, part := range newGeometry(k.layout, k.pools).parts() {
		digests, err := k.filled.alloc(c, "digests of the fill", ops.Uint8, part.rows()*device.DigestBytes)
		if err != nil {
			return err
		}
		for grid := range part.grids(part.unusedBlocks(&blockSet{})) {
			if err := d.DigestRows(grid, digests.Span); err != nil {
				return err
			}
		}
		k.filled.digests = append(k.filled.digests, digests.Span)
	}
	return nil
}

// unwritten tells a device how to recognize the unwritten rows of one of [geometry.parts].
func (f *fillRecord) unwritten(part int) device.Unwritten {
	if f.digests == nil {
		return device.Unwritten{Patterns: f.patterns}
	}
	return device.Unwritten{Digests: f.digests[part]}
}

// known reports whether unwritten rows can be told from written rows.
func (f *fillRecord) known() bool { return f.patterns != nil || f.digests != nil }
