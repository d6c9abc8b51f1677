package kv

import (
	"iter"

	"scenariorunner/native/device"
)

// rowRun is the rows that one head has in one block, from place on.
type rowRun struct {
	entry  entry
	place  device.Place
	tokens int64
}

// rowRuns yields the rows of a cache's side in their packed order.
func rowRuns(rows device.RowSet, side *device.Side) iter.Seq[rowRun] {
	index := side.IndexEntries(rows)
	size, s := side.TokensPerBlock, side.Strides
	return func(yield func(rowRun) bool) {
		for layer := range rows.Layers {
			for seq, tokens := range rows.Tokens {
				for i := range rows.Planes * rows.Heads {
					plane, head := i/rows.Heads, i%rows.Heads
					firstEntry := layer*index.Layer + plane*index.Plane + index.Sequences[seq]
					inBlock := side.Layers[layer] + device.Place(plane)*s.Plane + device.Place(head)*s.Head
					for token := tokens.First; token < tokens.End; {
						e, slot := side.Entries[firstEntry+token/size], token%size
						place := s.OfEntry(e) + inBlock + device.Place(slot)*s.Token
						run := rowRun{entry: entry(e), place: place, tokens: min(size-slot, tokens.End-token)}
						if !yield(run) {
							return
						}
						token += run.tokens
					}
				}
			}
		}
	}
}
