package worker

import (
	"time"

	"scenariorunner/engine/internal/lifetime"
	"scenariorunner/ops"
)

// entry is one resource that a case holds. It is the Holder of its Life.
type entry struct {
	lifetime.Life
	id       uint64
	resource ops.Resource
	// site stands for the step that made the resource, and lane for the parallel item of that step.
	site Site
	lane string
	// original is the resource's handle, if other processes may copy it.
	original ops.Handle
	// users holds the entries that keep this entry busy while they are active.
	users entries
	// released says that the resource's Release has been called.
	released bool
	// lingers says that the entry has outlived its round, because it was still needed.
	lingers bool
}

func entryOf(life *lifetime.Life) *entry {
	return life.Holder.(*entry)
}

// entries is a list in the order of creation. It may hold entries that have been released.
type entries []*entry

func (list *entries) add(e *entry) {
	*list = lifetime.Append(*list, e)
}

// newerThan gives the entries whose ids are above an id.
func (list entries) newerThan(id uint64) entries {
	first := len(list)
	for first > 0 && list[first-1].id > id {
		first--
	}
	return list[first:]
}

// active reports whether the entry may still touch the resources that it uses.
func (e *entry) active() bool {
	if e.released {
		return false
	}
	activity, isActivity := e.resource.(ops.Activity)
	return !isActivity || activity.Active()
}

func (e *entry) isActivity() bool {
	_, isActivity := e.resource.(ops.Activity)
	return isActivity
}

// outsideUser gives an entry that keeps this entry or a part of it busy, and would not end with it. It may give nil.
func (e *entry) outsideUser() *entry {
	for part := range e.All() {
		for _, user := range entryOf(part).users {
			if user.active() && !user.Within(&e.Life) {
				return user
			}
		}
	}
	return nil
}

// unsettled reports whether the entry, or a part of it, is an activity that is under way or has an error to report.
func (e *entry) unsettled() bool {
	for part := range e.All() {
		activity, isActivity := entryOf(part).resource.(ops.Activity)
		if isActivity && (activity.Active() || activity.Settle(time.Now()) != nil) {
			return true
		}
	}
	return false
}
