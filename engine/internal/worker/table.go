package worker

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"scenariorunner/engine/internal/lifetime"
	"scenariorunner/ops"
)

// table holds a case's resources in one worker, and releases them by the rule of package lifetime.
// It adds what only a run can know: whether a resource is still in use.
type table struct {
	byID       map[uint64]*entry
	byResource map[ops.Resource]*entry
	all        entries
	// outstanding holds the entries that are [ops.Outstanding].
	outstanding entries
	// followed holds the open requests that the case's timeline shows.
	followed []followedRequest
	// lingering holds the entries that have outlived their round.
	// The end of a round looks at them again only once there are sweepAt of them, which keeps the time linear.
	lingering entries
	sweepAt   int
	// copies holds this worker's copies, by the handle of their original.
	copies map[ops.Handle]*copies
	// ended holds the originals whose copies have gone stale, until a reply has told the runner.
	ended []ops.Handle
	// watches holds the checks of [ops.Call.Watch] by their numbers, of which lastWatch is the latest.
	watches   map[uint64]watcher
	lastWatch uint64
	// damaged holds the faults that [ops.Watcher.CheckNow] has found, by the numbers of their watches.
	damaged map[uint64]Fault
	// faults holds failures until a reply has told the runner.
	faults []Fault
}

func newTable() *table {
	return &table{
		byID:       map[uint64]*entry{},
		byResource: map[ops.Resource]*entry{},
		copies:     map[ops.Handle]*copies{},
		watches:    map[uint64]watcher{},
		damaged:    map[uint64]Fault{},
	}
}

// add gives the table a resource to hold.
func (t *table) add(id uint64, site Site, r ops.Resource, ties ops.Lifetime) {
	e := &entry{id: id, resource: r, site: site}
	e.Holder = e
	parent := t.byResource[ties.Within]
	if owner := t.byResource[ties.Owner]; owner != nil {
		parent = owner
		e.OutlastsRound = true
	}
	if parent != nil {
		e.PlaceWithin(&parent.Life)
	}
	for _, resource := range ties.Uses {
		if used := t.byResource[resource]; used != nil {
			used.users.add(e)
		}
	}

	t.byID[id] = e
	t.byResource[r] = e
	t.all.add(e)
	t.follow(e)
	if _, ok := r.(ops.Outstanding); ok {
		t.outstanding.add(e)
	}
}

// lateness is how long a request may take to end after its peer has seen it end.
const lateness = 250 * time.Millisecond

// release ends a resource at a step's request. It ends nothing while the resource, or a part of it, is in use.
func (t *table) release(r ops.Resource) error {
	e := t.byResource[r]
	if e == nil {
		return releasedAlready(r)
	}
	start := time.Now()
	for {
		user := e.outsideUser()
		if user != nil && user.lingers {
			// The user has no name any more, and the reason why it lingers may have ended by now.
			if _, err := t.sweep(nil); err != nil {
				return err
			}
			user = e.outsideUser()
		}
		if user == nil {
			return t.end(e, lifetime.Released).err
		}
		mayEndSoon := user.isActivity() || user.lingers
		if !mayEndSoon || time.Since(start) > lateness {
			return ops.Errorf(ops.Busy, "the %s is in use by a %s", r.Kind(), user.resource.Kind())
		}
		time.Sleep(time.Millisecond)
	}
}

// ForceRelease implements [ops.Call].
func (c *call) ForceRelease(r ops.Resource) error {
	e := c.table.byResource[r]
	if e == nil {
		return releasedAlready(r)
	}
	c.reply.Unfit = true
	return c.table.end(e, lifetime.Forced).err
}

func releasedAlready(r ops.Resource) error {
	return ops.Errorf(ops.Stale, "the %s has been released already", r.Kind())
}

// releaseFailure is an entry whose release failed, with the error. The zero value is no failure.
type releaseFailure struct {
	culprit *entry
	err     error
}

// keepFirst gives the first of two failures. If both are failures, the later becomes a fault.
func (t *table) keepFirst(first, later releaseFailure) releaseFailure {
	if later.err == nil {
		return first
	}
	if first.err == nil {
		return later
	}
	t.noteFault(later.culprit.site, later.err)
	return first
}

// end releases an entry with all its parts, whether or not they are in use, and gives the first failure.
func (t *table) end(root *entry, cause lifetime.Cause) releaseFailure {
	var first releaseFailure
	for life := range root.All() {
		e := entryOf(life)
		err := e.resource.Release()
		first = t.keepFirst(first, releaseFailure{e, err})

		life.End(cause, nil)
		e.released = true
		e.users = nil
		delete(t.byID, e.id)
		delete(t.byResource, e.resource)
		if e.original.ID != 0 && life.CopyStanding() == lifetime.Stale {
			t.ended = append(t.ended, e.original)
		}
	}
	return first
}

// endRound releases a lane's entries above mark, except those that must outlive the round.
// It gives the first entry that failed.
func (t *table) endRound(mark uint64, lane string) (*entry, error) {
	ofOtherLane := func(e *entry) bool { return !strings.HasPrefix(e.lane, lane) }
	round := slices.DeleteFunc(slices.Clone(t.all.newerThan(mark)), ofOtherLane)
	if len(t.lingering) >= t.sweepAt {
		return t.sweep(round)
	}
	return t.endUnneeded(round)
}

// sweep is endUnneeded for all the entries that linger, together with the entries of a round.
func (t *table) sweep(round entries) (*entry, error) {
	candidates := slices.Concat(t.lingering, round)
	slices.SortFunc(candidates, func(a, b *entry) int { return cmp.Compare(a.id, b.id) })
	for _, e := range t.lingering {
		e.lingers = false
	}
	t.lingering = nil
	culprit, err := t.endUnneeded(candidates)
	t.sweepAt = 2 * len(t.lingering)
	return culprit, err
}

// endUnneeded releases candidates, newest first. Those that are still needed linger.
// It gives the first entry that failed.
func (t *table) endUnneeded(candidates entries) (*entry, error) {
	var first releaseFailure
	for _, e := range slices.Backward(candidates) {
		if !e.EndsWithRound() {
			continue
		}
		needed := e.unsettled() || e.outsideUser() != nil
		if !needed {
			first = t.keepFirst(first, t.end(e, lifetime.RoundEnded))
		} else if !e.lingers {
			e.lingers = true
			t.lingering = append(t.lingering, e)
		}
	}
	return first.culprit, first.err
}

// settle waits for every activity, oldest first, and gives the first that failed.
func (t *table) settle(deadline time.Time) (*entry, error) {
	for _, e := range t.all {
		activity, isActivity := e.resource.(ops.Activity)
		if !isActivity || e.released {
			continue
		}
		if err := activity.Settle(deadline); err != nil {
			return e, err
		}
	}
	return nil, nil
}

// endCase releases everything, newest first. releasedAll is false if something stays held.
//
// An activity that cannot be stopped waits for a second pass, with the resources that it uses,
// since only the end of its connection stops it. If even that does not, they stay held.
func (t *table) endCase() (releasedAll bool, culprit *entry, err error) {
	const passes = 2
	for pass := 0; pass < passes && !releasedAll; pass++ {
		releasedAll = true
		for _, e := range slices.Backward(t.all) {
			if e.released {
				continue
			}
			underWay := e.isActivity() && e.active()
			if underWay || e.outsideUser() != nil {
				releasedAll = false
				continue
			}
			if failure := t.end(e, lifetime.Released); failure.err != nil {
				return false, failure.culprit, failure.err
			}
		}
	}
	return releasedAll, nil, nil
}
