package kv

import (
	"slices"

	"scenariorunner/ops"
)

// This file holds the two ways in which a cache can match its model, and still show nothing about a transfer.

// refuseOtherRowSize fails a cache whose rows have another size than those of every cache that had its model.
// A head's tokens are one stream of bytes, which matches itself however it is cut into rows.
func (m *modelCheck) refuseOtherRowSize() error {
	// A full list may have lost the fill that the rows came from.
	if len(m.fills) == ops.MostNotes {
		return nil
	}
	rowBytes := m.cache.layout.rowBytes()
	var otherSize int64
	for _, fill := range m.fills {
		if fill.Rows.Model != m.Model {
			continue
		}
		if fill.Rows.RowBytes == rowBytes {
			return nil
		}
		otherSize = fill.Rows.RowBytes
	}
	if otherSize == 0 {
		return nil
	}
	failure := ops.Errorf(ops.Mismatch, "the cache has rows of %d bytes, and the case has filled only caches "+
		"with rows of %d bytes with model %d (see head_size and dtype)", rowBytes, otherSize, m.Model)
	failure.Title = "the rows have another size than their source's"
	return failure
}

// refuseVacuousPass refuses a comparison that would have passed without the transfer that it seems to check:
// that of the target of a route or a connector, if it was itself filled with the model.
func (m *modelCheck) refuseVacuousPass() error {
	k := m.cache
	if k.filled.model != ops.Some(m.Model) || !m.oracle.table.holdsTokensAsIn(k.filled.table) {
		return nil
	}
	if k.filled.hadArrival {
		return ops.Mistakef("expected", "decode's cache was filled with {model: %d} before the transfer, "+
			"so it matches that model whether or not any row arrives (give it another fill)", m.Model)
	}
	// After kv.fill, a comparison may well be meant to show that an earlier route has brought nothing more.
	// It can show that only if the route's source had other rows.
	sourceHadModel := slices.ContainsFunc(m.fills, func(fill fillNote) bool {
		return fill.Rows.Model == m.Model && k.sources[fill.Cache]
	})
	if k.filled.routedTo || sourceHadModel {
		return ops.Mistakef("expected", "the target of a route was made with {model: %d}, "+
			"so it matches that model whether or not any row arrives (give the target another fill)", m.Model)
	}
	return nil
}

// holdsTokensAsIn reports whether earlier entries of the same cache put every token in the same block.
func (t table) holdsTokensAsIn(entries []entry) bool {
	earlier := table{layout: t.layout, flat: entries}
	for at := range t.tableLanes() {
		if !slices.Equal(t.live(at), earlier.live(at)) {
			return false
		}
	}
	return true
}
