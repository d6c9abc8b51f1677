// Package stretch cuts a transfer between two caches into the longest stretches that are contiguous in both.
package stretch

import "scenariorunner/native/device"

// Stretch is a run of bytes that is contiguous in one pool of each cache.
type Stretch struct {
	From, To device.Place
	Size     int64
}

// leadsTo reports whether next starts where s ends, in both caches.
func (s Stretch) leadsTo(next Stretch) bool {
	size := device.Place(s.Size)
	return s.From+size == next.From && s.To+size == next.To
}

func (s Stretch) movedBy(step offsets) Stretch {
	return Stretch{From: s.From + step.from, To: s.To + step.to, Size: s.Size}
}

// offsets is a distance in each cache.
type offsets struct{ from, to device.Place }

func (o offsets) plus(other offsets) offsets { return offsets{o.from + other.from, o.to + other.to} }

func (o offsets) times(n int64) offsets {
	return offsets{o.from * device.Place(n), o.to * device.Place(n)}
}

// series is count copies of the motif of a [walk]. Copy i lies at start + i × step.
type series struct {
	start, step offsets
	count       int64
}

// Each visits the stretches in the order of the target's bytes. The target must name no block twice.
func Each(t *device.Transfer, visit func(Stretch)) {
	if t.Bytes() == 0 {
		return
	}
	var open Stretch
	add := func(next Stretch) {
		if open.Size > 0 && open.leadsTo(next) {
			open.Size += next.Size
			return
		}
		if open.Size > 0 {
			visit(open)
		}
		open = next
	}

	w := newWalk(t)
	w.descend(w.outer, func(s series) {
		if only := w.motif[0]; len(w.motif) == 1 && only.leadsTo(only.movedBy(s.step)) {
			only.Size *= s.count
			add(only.movedBy(s.start))
			return
		}
		for i := range s.count {
			start := s.start.plus(s.step.times(i))
			for _, part := range w.motif {
				add(part.movedBy(start))
			}
		}
	})
	visit(open)
}
