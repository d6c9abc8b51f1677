package worker

import (
	"maps"
	"slices"
	"time"

	"scenariorunner/ops"
)

// Site stands for a step that has gone to a worker.
type Site struct {
	// Number is the same for all rounds and items of the step, and counts from 1.
	Number int
	// Start tells those apart. It is the step's start, counted from the start of its case.
	Start time.Duration
}

// Fault is the failure of a resource. Site stands for the step that made the resource.
type Fault struct {
	Site  Site
	Error *ops.Error
}

// watcher is the [ops.Watcher] of a worker.
type watcher struct {
	table *table
	// number is the watcher's key in the table. A later watcher has a higher number.
	number uint64
	site   Site
	check  func() error
}

// Watch implements [ops.Call].
func (c *call) Watch(check func() error) ops.Watcher {
	t := c.table
	t.lastWatch++
	w := watcher{table: t, number: t.lastWatch, site: c.request.Site, check: check}
	t.watches[w.number] = w
	return w
}

// CheckNow implements [ops.Watcher].
func (w watcher) CheckNow() {
	if err := w.check(); err != nil {
		w.table.damaged[w.number] = Fault{Site: w.site, Error: ops.Classify(err)}
	}
}

// Stop implements [ops.Watcher].
func (w watcher) Stop() {
	delete(w.table.watches, w.number)
	delete(w.table.damaged, w.number)
}

// noteFault keeps an error, if there is one, until takeFaults is called.
// A step may make thousands of resources, so one fault of each title stands for them all.
func (t *table) noteFault(site Site, err error) {
	if err == nil {
		return
	}
	fault := Fault{Site: site, Error: ops.Classify(err)}
	alike := func(other Fault) bool {
		isSameStep := other.Site.Number == site.Number
		return isSameStep && other.Error.Code == fault.Error.Code && other.Error.Title == fault.Error.Title
	}
	if !slices.ContainsFunc(t.faults, alike) {
		t.faults = append(t.faults, fault)
	}
}

// takeFaults gives the faults that have been noted, and forgets them.
func (t *table) takeFaults() []Fault {
	faults := t.faults
	t.faults = nil
	return faults
}

// auditActivities notes the activities that have failed unseen. With wait, activities
// that are under way have until the deadline to end. Without it they are passed over.
func (t *table) auditActivities(wait bool, deadline time.Time) {
	for _, e := range t.all {
		activity, isActivity := e.resource.(ops.Activity)
		if !isActivity || e.released {
			continue
		}
		if wait || !activity.Active() {
			t.noteFault(e.site, activity.Settle(deadline))
		}
	}
}

// auditWatches notes the damage to everything that is still watched, oldest first.
func (t *table) auditWatches() {
	for _, number := range slices.Sorted(maps.Keys(t.watches)) {
		watched := t.watches[number]
		t.noteFault(watched.site, watched.check())
	}
}

// ifLost gives the failures that stand if the worker ends before its next reply:
// those of each [ops.Outstanding] resource, and the damage that [watcher.CheckNow] has found.
func (t *table) ifLost() []Fault {
	var faults []Fault
	for _, e := range t.outstanding {
		if e.released {
			continue
		}
		if err := e.resource.(ops.Outstanding).IfLost(); err != nil {
			faults = append(faults, Fault{Site: e.site, Error: ops.Classify(err)})
		}
	}
	if len(t.damaged) == 0 {
		return faults // Sorting would cost every step an allocation.
	}
	for _, number := range slices.Sorted(maps.Keys(t.damaged)) {
		faults = append(faults, t.damaged[number])
	}
	return faults
}
