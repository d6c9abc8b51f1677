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
}

// copies is what a worker has of one original: a copy of each type that its ops have asked for.
type copies struct {
	description []byte
	made        entries
}

// receive takes up what a request tells of originals.
func (t *table) receive(request Request) {
	for _, handle := range request.Ended {
		if old := t.copies[handle]; old != nil {
			for _, e := range old.made {
				e.owned = false
			}
			_, _ = t.endUnneeded(old.made) // A copy has no guards, and the step at hand is not to blame.
			delete(t.copies, handle)
		}
	}
	for _, original := range request.Originals {
		t.copies[original.Handle] = &copies{description: original.Description}
	}
}

// drain drains an original, if it is this worker's, and then its copies.
func (t *table) drain(original ops.Handle, deadline time.Time) (*entry, error) {
	var all entries
	if e := t.byID[original.ID]; e != nil && e.original == original {
		all = entries{e}
	}
	if known := t.copies[original]; known != nil {
		all = append(all, known.made...)
	}
	for _, e := range all {
		if draining, ok := e.resource.(ops.Draining); ok && !e.released {
			if err := draining.Drain(deadline); err != nil {
				return e, err
			}
		}
	}
	return nil, nil
}

// bindCopy gives a Ref its process's copy, which is blank if there is none yet.
func (c *call) bindCopy(ref ops.Reference, blank ops.Copy) error {
	known := c.table.copies[*ref.Target()]
	if known == nil {
		return ops.Errorf(ops.Stale, "the %s has been released", ref.Target().Kind)
	}
	for _, e := range known.made {
		if !e.released && ref.Bind(e.resource) {
			return nil
		}
	}
	if err := blank.Restore(known.description); err != nil {
		return fmt.Errorf("copy the %s: %w", ref.Target().Kind, err)
	}
	e := c.hold(blank, ops.Lifetime{})
	e.owned = true
	known.made.add(e)
	ref.Bind(blank)
	return nil
}

// ForceRelease implements [ops.Call]. Nobody learns that the originals among what it ends are gone.
func (c *call) ForceRelease(r ops.Resource) error {
	e := c.table.byResource[r]
	if e == nil {
		return c.table.release(r)
	}
	told := c.table.ended
	_, err := c.table.end(e)
	c.table.ended, c.reply.Unfit = told, true
	return err
}
