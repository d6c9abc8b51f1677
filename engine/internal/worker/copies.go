package worker

import (
	"fmt"
	"time"

	"scenariorunner/ops"
)

// Original is an [ops.Portable] on its way to the processes that copy it.
type Original struct {
	Handle      ops.Handle
	Description []byte
	// Within lists the resources whose release would end the original too. It is set in a reply, not in a request.
	Within []ops.Handle
	// Ends lists the ends of an [ops.Linking] resource. It too is set only in a reply.
	Ends []ops.Handle
}

// copies holds a worker's copies of one original: a copy of each type that the worker's ops have asked for.
type copies struct {
	description []byte
	made        entries
}

// receive takes in a request's news of originals: those that have ended, and those that are new to this worker.
func (t *table) receive(request Request) {
	for _, handle := range request.Ended {
		t.dropCopies(handle)
	}
	for _, original := range request.Originals {
		t.copies[original.Handle] = &copies{description: original.Description}
	}
}

// dropCopies makes the copies of an original stale. Each is released once nothing uses it.
func (t *table) dropCopies(original ops.Handle) {
	known := t.copies[original]
	if known == nil {
		return
	}
	for _, e := range known.made {
		e.OutlastsRound = false
	}
	_, _ = t.endUnneeded(known.made) // A copy has no guards, and the step at hand is not to blame.
	delete(t.copies, original)
}

// drain drains an original, if it is this worker's, and then its copies. It gives the entry that failed.
func (t *table) drain(original ops.Handle, deadline time.Time) (*entry, error) {
	var all entries
	if e := t.byID[original.ID]; e != nil && e.original == original {
		all = entries{e}
	}
	if known := t.copies[original]; known != nil {
		all = append(all, known.made...)
	}
	for _, e := range all {
		draining, drains := e.resource.(ops.Draining)
		if !drains || e.released {
			continue
		}
		if err := draining.Drain(deadline); err != nil {
			return e, err
		}
	}
	return nil, nil
}

// bindCopy gives a Ref this process's copy of its target. If there is none of the Ref's type, blank becomes that copy.
func (c *call) bindCopy(ref ops.Reference, blank ops.Copy) error {
	target := *ref.Target()
	known := c.table.copies[target]
	if known == nil {
		return ops.Errorf(ops.Stale, "the %s has been released", target.Kind)
	}
	for _, e := range known.made {
		if !e.released && ref.Bind(e.resource) {
			return nil
		}
	}

	if err := blank.Restore(known.description); err != nil {
		return fmt.Errorf("copy the %s: %w", target.Kind, err)
	}
	e := c.hold(blank, ops.Lifetime{})
	e.OutlastsRound = true // A copy lasts as long as its original, whichever round first asked for it.
	known.made.add(e)
	ref.Bind(blank)
	return nil
}
