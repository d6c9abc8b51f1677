package kv

import (
	"fmt"
	"reflect"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kv/internal/diagnosis"
)

// suspects is the rows that a wrong row may have come from: those of the expected
// model on every rank, and those of each model that the case has filled a cache with.
type suspects struct {
	streams []device.Stream
	// heads has the model and the head of each stream.
	heads []modelHead
	// caveat says why some rows are not among the suspects, or is "".
	caveat string
}

type modelHead struct {
	model int64
	diagnosis.Row
}

// mostStreams bounds the memory of the suspects.
const mostStreams = 1 << 22

// findSuspects takes the expected model first, and then the latest fills,
// and leaves out a model that would make the search slow, or likely to match by chance.
func findSuspects(l *layout, model int64, fills []fillNote) *suspects {
	s := &suspects{}
	if len(fills) == ops.MostNotes {
		s.caveat = fmt.Sprintf("only the case's last %d fills were searched for these rows", ops.MostNotes)
	}

	// The search may take 64 times the rows of the cache, which covers a model that is split over 64 ranks.
	mostRows := max(1<<26, 64*l.size()/l.rowBytes())
	whyNot := "some models were too large to be searched for these rows"
	// Short rows would be found by chance. Searching 2^(bits in a row - 8) rows keeps that below 1 in 256.
	const spareBits = 8
	if bits := 8*l.rowBytes() - spareBits; bits < 62 && 1<<bits < mostRows {
		mostRows = 1 << bits
		whyNot = fmt.Sprintf("rows of %d bytes are too short to tell where they have come from", l.rowBytes())
	}

	models := []modelRows{l.modelRows(model)}
	for _, fill := range fills {
		if !slices.ContainsFunc(models, func(m modelRows) bool { return reflect.DeepEqual(m, fill.Rows) }) {
			models = append(models, fill.Rows)
		}
	}
	for _, m := range models {
		if !s.add(m, l.rowBytes(), mostRows) {
			s.caveat = whyNot
		}
	}
	return s
}

// add adds a model, cut into rows of the cache's size, and reports whether there was room for it.
func (s *suspects) add(m modelRows, rowBytes, mostRows int64) bool {
	var end int64
	if len(s.streams) > 0 {
		end = s.streams[len(s.streams)-1].End
	}
	const mostTokens = 1 << 31
	rowsOf := func(seq int64) int64 { return min(divideUp(m.length(seq)*m.RowBytes, rowBytes), mostTokens) }
	headsPerSeq := m.Layers * m.Planes * m.Heads
	var rowsPerHead int64
	for seq := range m.Batch {
		rowsPerHead += rowsOf(seq)
	}
	if m.Batch*headsPerSeq > mostStreams-int64(len(s.streams)) || rowsPerHead > (mostRows-end)/headsPerSeq {
		return false
	}

	for seq := range m.Batch {
		for i := range headsPerSeq {
			head := diagnosis.Row{
				Seq:   seq,
				Layer: i / m.Heads / m.Planes,
				Plane: i / m.Heads % m.Planes,
				Head:  i % m.Heads,
			}
			end += rowsOf(seq)
			s.streams = append(s.streams, device.Stream{Seed: streamSeed(m.Model, head), End: end})
			s.heads = append(s.heads, modelHead{model: m.Model, Row: head})
		}
	}
	return true
}

// originOf gives the row that a verdict has been traced to, and reports whether it has been.
func (s *suspects) originOf(v device.Verdict) (modelHead, bool) {
	stream, token, traced := v.Origin()
	if !traced {
		return modelHead{}, false
	}
	origin := s.heads[stream]
	origin.Token = token
	return origin, true
}
