package stretch

import (
	"runtime"
	"sync"

	"scenariorunner/native/device"
)

// Count counts the stretches that [Each] visits, in much less time.
func Count(t *device.Transfer) int64 {
	if t.Bytes() == 0 {
		return 0
	}
	w := newWalk(t)
	return w.tally(w.outer).count
}

// tally sums up a list of stretches: their count, where the first starts, and where the last ends.
type tally struct {
	count      int64
	start, end offsets
}

// add appends a list, whose first stretch may join the last stretch so far.
func (t *tally) add(next tally) {
	switch {
	case next.count == 0:
		return
	case t.count == 0:
		t.start = next.start
	case t.end == next.start:
		t.count--
	}
	t.count += next.count
	t.end = next.end
}

func (t tally) movedBy(step offsets) tally {
	return tally{count: t.count, start: t.start.plus(step), end: t.end.plus(step)}
}

// tally sums up the stretches along the given axes, at the walk's current position on the axes outside them.
func (w *walk) tally(axes []axis) tally {
	var sum tally
	switch {
	case len(axes) == 0 || onlySlots(axes):
		w.descend(axes, func(s series) { sum.add(w.tallySeries(s)) })
	case !w.needsTable(axes[0]):
		// Every step along the axis has the same stretches, only in another place.
		w.moveTo(axes[0], 0)
		first := w.tally(axes[1:])
		for i := range w.count(axes[0]) {
			sum.add(first.movedBy(w.offsetAlong(axes[0], i)))
		}
	default:
		sum = w.tallyInParallel(axes)
	}
	return sum
}

func (w *walk) tallySeries(s series) tally {
	first, last := &w.motif[0], &w.motif[len(w.motif)-1]
	start := offsets{first.From, first.To}
	end := offsets{last.From + device.Place(last.Size), last.To + device.Place(last.Size)}
	count := s.count * int64(len(w.motif))
	if end == start.plus(s.step) {
		// Each copy of the motif joins the copy before it.
		count -= s.count - 1
	}
	return tally{count: count, start: start.plus(s.start), end: end.plus(s.start).plus(s.step.times(s.count - 1))}
}

// leastShare is the fewest steps along an axis that are worth a goroutine.
const leastShare = 2048

// tallyInParallel is tally for an outermost axis that needs the table. It shares a long axis out among the cores.
func (w *walk) tallyInParallel(axes []axis) tally {
	steps := w.count(axes[0])
	if steps < 2*leastShare {
		return w.tallySteps(axes, 0, steps)
	}
	count := min(steps/leastShare, int64(runtime.GOMAXPROCS(0)))
	shares := make([]tally, count)
	var walking sync.WaitGroup
	for i := range count {
		walking.Go(func() {
			own := *w
			shares[i] = own.tallySteps(axes, steps*i/count, steps*(i+1)/count)
		})
	}
	walking.Wait()

	var sum tally
	for _, share := range shares {
		sum.add(share)
	}
	return sum
}

// tallySteps is tally for the steps from first up to end along the outermost axis.
func (w *walk) tallySteps(axes []axis, first, end int64) tally {
	var sum tally
	for i := first; i < end; i++ {
		w.moveTo(axes[0], i)
		sum.add(w.tally(axes[1:]))
	}
	return sum
}
