package worker

import (
	"maps"
	"slices"
	"time"

	"scenariorunner/ops"
)

// Fault is the failure of a resource. Site stands for the step that made the resource.
type Fault struct {
	Site  int
	Error *ops.Error
}

// watcher is a check that [ops.Call.Watch] has registered.
type watcher struct {
	table  *table
	number uint64
	site   int
	check  func() error
}

func (c *call) Watch(check func() error) ops.Watcher {
	t := c.table
	t.lastWatch++
	w := watcher{table: t, number: t.lastWatch, site: c.request.Site, check: check}
	t.watches[w.number] = w
	return w
}

func (w watcher) CheckNow() {
	if err := w.check(); err != nil {
		w.table.damaged[w.number] = Fault{Site: w.site, Error: ops.Classify(err)}
	}
}

func (w watcher) Stop() {
	delete(w.table.watches, w.number)
	delete(w.table.damaged, w.number)
}

// noteFault keeps an error, if there is one, for [Reply.Faults].
// A step may make thousands of resources, so one fault of each title stands for them all.
func (t *table) noteFault(site int, err error) {
	if err == nil {
		return
	}
	fault := Fault{Site: site, Error: ops.Classify(err)}
	alike := func(other Fault) bool {
		return other.Site == site && other.Error.Code == fault.Error.Code && other.Error.Title == fault.Error.Title
	}
	if !slices.ContainsFunc(t.faults, alike) {
		t.faults = append(t.faults, fault)
	}
}

// auditActivities notes the activities that have failed unseen. With wait, those
// under way have until the deadline to end. Without it they are passed over.
func (t *table) auditActivities(wait bool, deadline time.Time) {
	for _, e := range t.all {
		activity, ok := e.resource.(ops.Activity)
		if ok && !e.released && (wait || !activity.Active()) {
			t.noteFault(e.site, activity.Settle(deadline))
		}
	}
}

// auditWatches notes the damage to everything that is still watched, oldest first.
func (t *table) auditWatches() {
	for _, number := range slices.Sorted(maps.Keys(t.watches)) {
		w := t.watches[number]
		t.noteFault(w.site, w.check())
	}
}

// damage gives the faults that auditWatches finds, and does not leave them for [Reply.Faults].
func (t *table) damage() []Fault {
	t.auditWatches()
	found := t.faults
	t.faults = nil
	return found
}
