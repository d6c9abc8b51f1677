package worker

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"scenariorunner/ops"
)

// entry is one resource that a case holds.
type entry struct {
	id       uint64
	resource ops.Resource
	site     int
	lane     string
	// original is its handle, if other processes may copy it.
	original ops.Handle
	// parent ends this entry too. If it owns the entry, a round's end does not.
	parent *entry
	owned  bool
	// children and users may hold entries that have been released.
	children, users entries
	released        bool
	// lingers says that it has outlived its round.
	lingers bool
}

// entries is a list in the order of creation, which sheds released entries as it grows.
type entries []*entry

func (list *entries) add(e *entry) {
	if len(*list) == cap(*list) {
		*list = slices.DeleteFunc(*list, func(e *entry) bool { return e.released })
		*list = slices.Grow(*list, len(*list))
	}
	*list = append(*list, e)
}

// above gives the entries that are newer than an id.
func (list entries) above(id uint64) entries {
	first := len(list)
	for first > 0 && list[first-1].id > id {
		first--
	}
	return list[first:]
}

// table holds a case's resources in one worker.
type table struct {
	byID       map[uint64]*entry
	byResource map[ops.Resource]*entry
	all        entries
	// outstanding holds the entries that are [ops.Outstanding].
	outstanding entries
	// lingering holds what has outlived its round, and is looked at again once there are sweepAt of them.
	lingering entries
	sweepAt   int
	copies    map[ops.Handle]*copies
	// ended holds the originals whose release has not been told yet.
	ended []ops.Handle
	// watches holds the checks of [ops.Watch] by their numbers, of which lastWatch is the latest.
	watches   map[uint64]watcher
	lastWatch uint64
	// faults holds the failures that have not been told yet.
	faults []Fault
}

func newTable() *table {
	return &table{
		byID: map[uint64]*entry{}, byResource: map[ops.Resource]*entry{},
		copies: map[ops.Handle]*copies{}, watches: map[uint64]watcher{},
	}
}

func (t *table) add(id uint64, site int, r ops.Resource, l ops.Lifetime) {
	e := &entry{id: id, resource: r, site: site, parent: t.byResource[l.Within]}
	if owner := t.byResource[l.Owner]; owner != nil {
		e.parent, e.owned = owner, true
	}
	if e.parent != nil {
		e.parent.children.add(e)
	}
	for _, resource := range l.Uses {
		if used := t.byResource[resource]; used != nil {
			used.users.add(e)
		}
	}
	t.byID[id], t.byResource[r] = e, e
	t.all.add(e)
	if _, ok := r.(ops.Outstanding); ok {
		t.outstanding.add(e)
	}
}

func (e *entry) within(root *entry) bool {
	for ; e != nil; e = e.parent {
		if e == root {
			return true
		}
	}
	return false
}

// active reports whether the entry may still touch what it uses.
func (e *entry) active() bool {
	if e.released {
		return false
	}
	activity, ok := e.resource.(ops.Activity)
	return !ok || activity.Active()
}

// userOf gives something outside root that uses e or a part of it, or nil.
func (e *entry) userOf(root *entry) *entry {
	for _, user := range e.users {
		if user.active() && !user.within(root) {
			return user
		}
	}
	for _, child := range e.children {
		if !child.released {
			if user := child.userOf(root); user != nil {
				return user
			}
		}
	}
	return nil
}

// unsettled reports whether the entry, or a part of it, is an activity that is under way or has an error to report.
func (e *entry) unsettled() bool {
	if activity, ok := e.resource.(ops.Activity); ok && (activity.Active() || activity.Settle(time.Now()) != nil) {
		return true
	}
	return slices.ContainsFunc(e.children, func(child *entry) bool { return !child.released && child.unsettled() })
}

// lateness is how long a request may take to end after its peer has seen it end.
const lateness = 250 * time.Millisecond

// release ends a resource at a step's request.
func (t *table) release(r ops.Resource) error {
	e := t.byResource[r]
	if e == nil {
		return ops.Errorf(ops.Stale, "the %s has been released already", r.Kind())
	}
	for start := time.Now(); ; time.Sleep(time.Millisecond) {
		user := e.userOf(e)
		if user != nil && user.lingers {
			// It has no name any more, and what kept it may have ended by now.
			if _, err := t.sweep(nil); err != nil {
				return err
			}
			user = e.userOf(e)
		}
		if user == nil {
			_, err := t.end(e)
			return err
		}
		if _, ending := user.resource.(ops.Activity); !ending && !user.lingers || time.Since(start) > lateness {
			return ops.Errorf(ops.Busy, "the %s is in use by a %s", r.Kind(), user.resource.Kind())
		}
	}
}

// end releases an entry after its parts, and gives the first that failed. Further failures become faults.
func (t *table) end(e *entry) (failed *entry, err error) {
	for _, child := range slices.Backward(e.children) {
		if child.released {
			continue
		}
		if childFailed, childErr := t.end(child); err == nil {
			failed, err = childFailed, childErr
		} else if childErr != nil {
			t.noteFault(childFailed.site, childErr)
		}
	}
	resource := e.resource
	if ownErr := resource.Release(); err == nil && ownErr != nil {
		failed, err = e, ownErr
	} else {
		t.noteFault(e.site, ownErr)
	}
	if e.original.ID != 0 {
		t.ended = append(t.ended, e.original)
	}
	delete(t.byID, e.id)
	delete(t.byResource, resource)
	e.released, e.children, e.users = true, nil, nil
	return failed, err
}

// endRound releases a lane's entries above mark, but for those that must outlive the round.
func (t *table) endRound(mark uint64, lane string) (*entry, error) {
	round := slices.DeleteFunc(slices.Clone(t.all.above(mark)), func(e *entry) bool { return !strings.HasPrefix(e.lane, lane) })
	if len(t.lingering) >= t.sweepAt {
		return t.sweep(round)
	}
	return t.endUnneeded(round)
}

// sweep looks again at all that lingers, together with the entries of a round.
func (t *table) sweep(round entries) (*entry, error) {
	candidates := slices.Concat(t.lingering, round)
	slices.SortFunc(candidates, func(a, b *entry) int { return cmp.Compare(a.id, b.id) })
	for _, e := range t.lingering {
		e.lingers = false
	}
	t.lingering = nil
	defer func() { t.sweepAt = 2 * len(t.lingering) }()
	return t.endUnneeded(candidates)
}

// endUnneeded releases candidates, newest first, and lets linger those that are
// still needed. It gives the first that failed.
func (t *table) endUnneeded(candidates entries) (failed *entry, err error) {
	for _, e := range slices.Backward(candidates) {
		switch {
		case e.released || e.owned:
		case !e.unsettled() && e.userOf(e) == nil:
			if ownFailed, ownErr := t.end(e); err == nil {
				failed, err = ownFailed, ownErr
			} else if ownErr != nil {
				t.noteFault(ownFailed.site, ownErr)
			}
		case !e.lingers:
			e.lingers, t.lingering = true, append(t.lingering, e)
		}
	}
	return failed, err
}

// settle waits for every activity, oldest first, and gives the first that failed.
func (t *table) settle(deadline time.Time) (*entry, error) {
	for _, e := range t.all {
		if activity, ok := e.resource.(ops.Activity); ok && !e.released {
			if err := activity.Settle(deadline); err != nil {
				return e, err
			}
		}
	}
	return nil, nil
}

// endCase releases everything, newest first. An activity that cannot be stopped
// goes last, with what it uses, since only the end of its connection stops it.
// If even that does not, they stay held and whole is false.
func (t *table) endCase() (whole bool, failed *entry, err error) {
	for pass := 0; pass < 2 && !whole; pass++ {
		whole = true
		for _, e := range slices.Backward(t.all) {
			if e.released {
				continue
			}
			_, isActivity := e.resource.(ops.Activity)
			if isActivity && e.active() || e.userOf(e) != nil {
				whole = false
			} else if failed, err := t.end(e); err != nil {
				return false, failed, err
			}
		}
	}
	return whole, nil, nil
}
