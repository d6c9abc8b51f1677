package kv

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kv/internal/diagnosis"
)

// suspects is the rows that a wrong row may have come from: those of the expected model on every rank,
// those of each model that the case has filled a cache with, and the random bytes that lie under those.
type suspects struct {
	streams []device.Stream
	// origins has the first row of each stream, but for its token.
	origins []rowOrigin
	// The streams have rows of rowBytes, and may have mostRows in all.
	rowBytes, mostRows int64
	// caveats say why some rows are not among the suspects.
	caveats []string
}

// rowOrigin is where a row has come from.
type rowOrigin struct {
	model int64
	diagnosis.Row
	// isBackground says that the row is no row of the model, but lies under them. Row is then not set.
	isBackground bool
}

const (
	// mostStreams bounds the memory of the suspects.
	mostStreams = 1 << 22
	// mostStreamRows is the most rows that a verdict can tell apart in one stream.
	mostStreamRows = 1 << 31
)

// findSuspects takes the expected model first, then the latest fills, and then their backgrounds.
// It leaves out any that would make the search slow, or likely to match by chance.
func findSuspects(l *layout, model int64, fills []fillNote) *suspects {
	// The search may take 64 times the rows of the cache, which covers a model that is split over 64 ranks.
	s := &suspects{rowBytes: l.rowBytes(), mostRows: max(1<<26, 64*l.size()/l.rowBytes())}
	whyNot := "some models were too large to be searched for these rows"
	// Short rows would be found by chance. Searching 2^(bits in a row - 8) rows keeps that below 1 in 256.
	const spareBits = 8
	if bits := 8*s.rowBytes - spareBits; bits < 62 && 1<<bits < s.mostRows {
		s.mostRows = 1 << bits
		whyNot = fmt.Sprintf("rows of %d bytes are too short to tell where they have come from", s.rowBytes)
	}

	models := []modelRows{l.modelRows(model)}
	for _, fill := range fills {
		models = append(models, fill.Rows)
	}
	if !slices.ContainsFunc(fills, func(fill fillNote) bool { return fill.Rows.Model == model }) {
		// The rows have come from outside the case, which may have had the tokens before a window too.
		unwindowed := *l
		unwindowed.window = math.MaxInt32
		models = append(models, unwindowed.modelRows(model))
	}
	for i, m := range models {
		if slices.ContainsFunc(models[:i], func(other modelRows) bool { return reflect.DeepEqual(m, other) }) {
			continue
		}
		if !s.addModel(m) {
			s.caveats = []string{whyNot}
		}
	}
	for _, fill := range fills {
		s.addBackground(fill.Background)
	}
	if len(fills) == ops.MostNotes {
		s.caveats = append(s.caveats, fmt.Sprintf("only the case's last %d fills were searched", ops.MostNotes))
	}
	return s
}

// hasRoom reports whether there is room for some streams, in that many groups that each have that many rows.
func (s *suspects) hasRoom(streams, groups, rowsPerGroup int64) bool {
	return streams <= mostStreams-int64(len(s.streams)) && rowsPerGroup <= (s.mostRows-s.rows())/groups
}

func (s *suspects) rows() int64 {
	if len(s.streams) == 0 {
		return 0
	}
	return s.streams[len(s.streams)-1].End
}

func (s *suspects) addStream(seed uint64, rows device.TokenRange, origin rowOrigin) {
	s.streams = append(s.streams, device.Stream{Seed: seed, FirstToken: rows.First, End: s.rows() + rows.Count()})
	s.origins = append(s.origins, origin)
}

// addModel adds a model, cut into rows of the cache's size, and reports whether there was room for it.
func (s *suspects) addModel(m modelRows) bool {
	rowsOf := func(seq int64) device.TokenRange {
		tokens := m.tokensOf(seq)
		end := min(divideUp(tokens.End*m.RowBytes, s.rowBytes), mostStreamRows)
		return device.TokenRange{First: min(tokens.First*m.RowBytes/s.rowBytes, end), End: end}
	}
	headsPerSeq := m.Layers * m.Planes * m.Heads
	var rowsPerHead int64
	for seq := range m.Batch {
		rowsPerHead += rowsOf(seq).Count()
	}
	if !s.hasRoom(m.Batch*headsPerSeq, headsPerSeq, rowsPerHead) {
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
			s.addStream(streamSeed(m.Model, head), rowsOf(seq), rowOrigin{model: m.Model, Row: head})
		}
	}
	return true
}

// addBackground adds a background if there is room for it. Its rows count as corrupt in either case.
func (s *suspects) addBackground(b background) {
	rows := device.TokenRange{End: min(b.PoolBytes/s.rowBytes, mostStreamRows)}
	if b.Pools == 0 || !s.hasRoom(b.Pools, b.Pools, rows.End) {
		return
	}
	for pool := range int(b.Pools) {
		s.addStream(b.seedOf(pool), rows, rowOrigin{isBackground: true})
	}
}

// originOf gives the row that a verdict has been traced to, and reports whether it has been.
func (s *suspects) originOf(v device.Verdict) (rowOrigin, bool) {
	stream, token, traced := v.Origin()
	if !traced {
		return rowOrigin{}, false
	}
	origin := s.origins[stream]
	origin.Token = token
	return origin, true
}
