package argument

import (
	"cmp"
	"fmt"
	"strings"

	"scenariorunner/native/device"
	"scenariorunner/native/sanitizer"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// Watch gives each {out} buffer random bytes, calls run, and then fails with
// [ops.Mismatch] if an {in} buffer has changed. The device must be idle when run returns.
func Watch(c ops.Call, values []Value, run func() error) (err error) {
	uses := Uses(values)
	if err := checkOverlaps(uses); err != nil {
		return err
	}
	var snapshots []snapshot
	defer func() {
		for _, s := range snapshots {
			err = cmp.Or(err, s.store.Free(s.saved))
		}
	}()
	for _, u := range uses {
		switch {
		case u.Buffer.Span.Size == 0:
		case u.Access == Out:
			if err := memory.Fill(c, u.Buffer, ops.Fill{}); err != nil {
				return err
			}
		// The comparison reads all of a buffer, and the sanitizer would blame the user's code for what is unwritten.
		case u.Access == In && (u.Buffer.Span.Memory.OnHost() || !sanitizer.ChecksReads()):
			s, err := newSnapshot(c, u)
			if err != nil {
				return fmt.Errorf("keep a copy of %s, to see that it does not change: %w", u.Name(), err)
			}
			snapshots = append(snapshots, s)
			if err := s.store.Copy(s.saved, u.Buffer.Span); err != nil {
				return err
			}
		}
	}
	if err := run(); err != nil {
		return err
	}
	checkGuards(uses)
	for _, s := range snapshots {
		if err := s.check(c); err != nil {
			return err
		}
	}
	return nil
}

// checkGuards looks for stray writes at once, so that no later kill, exit or hang of the process loses them.
// The damage still fails the release of the buffer, or else the step that made it.
func checkGuards(uses []Use) {
	for _, use := range uses {
		if use.Buffer.Guards != nil {
			use.Buffer.Guards.CheckNow()
		}
	}
}

// checkOverlaps refuses an {out} buffer whose random bytes would replace what the code is to read.
func checkOverlaps(uses []Use) error {
	for _, out := range uses {
		if out.Access != Out {
			continue
		}
		for _, other := range uses {
			a, b := out.Buffer.Span, other.Buffer.Span
			if other.Access != Out && max(a.Address, b.Address) < min(a.Address+uint64(a.Size), b.Address+uint64(b.Size)) {
				return ops.Mistakef("args", "%s is an out, whose random bytes would overwrite %s (to work in place, pass the bare buffer)", out.Name(), other.Name())
			}
		}
	}
	return nil
}

// snapshot is an {in} buffer as it was before the call, on the same side of the bus.
type snapshot struct {
	Use
	store memory.Store
	saved device.Span
}

func newSnapshot(c ops.Call, u Use) (s snapshot, err error) {
	m := device.Global
	if u.Buffer.Span.Memory.OnHost() {
		m = device.Host
	}
	s.Use = u
	if s.store, err = memory.StoreOf(c, m); err == nil {
		s.saved, err = s.store.Alloc(m, u.Buffer.Span.Size)
	}
	return s, err
}

func (s snapshot) check(c ops.Call) error {
	b, width := s.Buffer, s.Buffer.DType.Size()
	d, err := s.store.Diff(b.Span, s.saved, width)
	if err != nil || d.Count == 0 {
		return err
	}
	contents, err := b.Contents(c, ops.BufferKind)
	if err != nil {
		return err
	}
	var places strings.Builder
	for _, index := range d.First {
		now, nowErr := memory.Read(c, b.Span.Slice(index*width, width))
		before, beforeErr := memory.Read(c, s.saved.Slice(index*width, width))
		if err := cmp.Or(nowErr, beforeErr); err != nil {
			return err
		}
		fmt.Fprintf(&places, "\n  %s: %s, was %s", contents.Place(index*width), b.DType.Decode(now), b.DType.Decode(before))
	}
	failed := ops.Errorf(ops.Mismatch, "%s is an in, but %d of its %d %s elements changed:%s", s.Name(), d.Count, b.Count(), b.DType, &places)
	failed.Title, failed.Wrong, failed.Compared = "an in argument changed", d.Count, b.Count()
	return failed
}
