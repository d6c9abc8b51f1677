package effects

import (
	"slices"

	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/ops"
)

// This file says which bytes of its allocations a step of a run has touched.

// Range is a run of bytes, by its offsets from the start of its allocation.
type Range struct {
	Start, End int64
	// From is the event that chose the range: the maker of a buffer or a view, or a transfer with pieces.
	From *Event
	// Remote says that the range is the remote side of a piece.
	Remote bool
	// Part says that the range is a view or a piece, and no whole allocation.
	Part bool
}

// Ranges lists the buffers that an event of a run takes, and the pieces that it spells out.
func (h *History) Ranges(e *Event) []Range {
	var ranges []Range
	for _, use := range e.Handles {
		size, known := sizeOf(use)
		if maker := h.Maker(use); known && maker != nil {
			start := h.offsetOf(use)
			ranges = append(ranges, Range{Start: start, End: start + size, From: maker, Part: maker.MakesView()})
		}
	}
	for _, piece := range e.pieces() {
		local, remote, size := int64(piece.Local), int64(piece.Remote), int64(piece.Size)
		ranges = append(ranges,
			Range{Start: local, End: local + size, From: e, Part: true},
			Range{Start: remote, End: remote + size, From: e, Part: true, Remote: true})
	}
	return ranges
}

// MakesView reports whether the step gives a handle that lies within a buffer.
func (e *Event) MakesView() bool { return e.Makes && slices.ContainsFunc(e.Handles, isParentBuffer) }

func isParentBuffer(use yamleval.Use) bool { return isBuffer(use) && use.Field.Is("parent") }

// offsetOf gives the distance of a buffer from the start of its allocation.
func (h *History) offsetOf(buffer yamleval.Use) int64 {
	maker := h.Maker(buffer)
	if maker == nil || !maker.MakesView() {
		return 0
	}
	parent := maker.Handles[slices.IndexFunc(maker.Handles, isParentBuffer)]
	return h.offsetOf(parent) + addressOf(buffer) - addressOf(parent)
}

func addressOf(buffer yamleval.Use) int64 {
	address, _ := buffer.Object.Fields["address"].(int)
	return int64(address)
}

// pieces lists the pieces that the step spells out, in a list or as a stride.
func (e *Event) pieces() []ops.Piece {
	if e.Op.Control || !e.Known() {
		return nil
	}
	for _, field := range e.Op.Args.Fields {
		pieces, isPieces := field.In(e.Args.Elem()).Interface().(ops.Pieces)
		switch {
		case isPieces && pieces.Stride.Set:
			return outline(pieces.Stride.Value)
		case isPieces:
			return pieces.List.Value
		}
	}
	return nil
}

// outline gives a few pieces that stand for a stride, which may have millions.
// A stride without gaps is one piece. Of any other stride, it gives the first two pieces and the last.
func outline(s ops.Stride) []ops.Piece {
	local, remote := s.Local.Or(s.Size), s.Remote.Or(s.Size)
	if s.Count == 0 || local == s.Size && remote == s.Size {
		return []ops.Piece{{Size: ops.Size(s.Count) * s.Size}}
	}
	last := ops.Size(s.Count - 1)
	var pieces []ops.Piece
	for _, i := range []ops.Size{0, min(1, last), last} {
		pieces = append(pieces, ops.Piece{Local: i * local, Remote: i * remote, Size: s.Size})
	}
	return pieces
}

// BuffersAsLongAs lists the makers of the one-dimensional buffers that are as long as a buffer that an event takes.
// The event's argument names that buffer.
func (h *History) BuffersAsLongAs(e *Event, name string) []*Event {
	named := slices.IndexFunc(e.Handles, func(use yamleval.Use) bool { return isBuffer(use) && use.Node.Text == name })
	if named < 0 {
		return nil
	}
	length, known := sizeOf(e.Handles[named])
	var makers []*Event
	for _, other := range h.Events {
		for _, use := range other.Handles {
			size, _ := sizeOf(use)
			if maker := h.Maker(use); known && size == length && isFlat(use) && maker != nil {
				makers = append(makers, maker)
			}
		}
	}
	return makers
}

func isFlat(buffer yamleval.Use) bool {
	shape, _ := buffer.Object.Fields["shape"].([]any)
	return len(shape) == 1
}
