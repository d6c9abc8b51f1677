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

// snapshot is an {in} buffer as it was before the call. It lies on the same side of the bus as the buffer.
type snapshot struct {
	Use
	store memory.Store
	saved device.Span
}

// snapshots holds the snapshots of one call.
type snapshots []snapshot

// take copies each {in} buffer. The caller frees the copies, also after an error.
func (all *snapshots) take(c ops.Call, uses []Use) error {
	for _, use := range uses {
		if !needsSnapshot(use) {
			continue
		}
		s, err := allocSnapshot(c, use)
		if err != nil {
			return fmt.Errorf("keep a copy of %s, to see that it does not change: %w", use.Name(), err)
		}
		*all = append(*all, s)
		if err := s.store.Copy(s.saved, use.Buffer.Span); err != nil {
			return err
		}
	}
	return nil
}

func needsSnapshot(use Use) bool {
	span := use.Buffer.Span
	if use.Access != In || span.Size == 0 {
		return false
	}
	// The comparison reads all of a buffer, and the sanitizer would blame the user's code for unwritten bytes.
	return span.Memory.OnHost() || !sanitizer.ChecksReads()
}

func allocSnapshot(c ops.Call, use Use) (snapshot, error) {
	side := device.Global
	if use.Buffer.Span.Memory.OnHost() {
		side = device.Host
	}
	store, err := memory.StoreOf(c, side)
	if err != nil {
		return snapshot{}, err
	}
	saved, err := store.Alloc(side, use.Buffer.Span.Size)
	return snapshot{Use: use, store: store, saved: saved}, err
}

// check gives the failure of the first buffer that has changed, or nil.
func (all snapshots) check(c ops.Call) error {
	for _, s := range all {
		if err := s.check(c); err != nil {
			return err
		}
	}
	return nil
}

// free frees every copy, and gives the first error.
func (all snapshots) free() error {
	var first error
	for _, s := range all {
		err := s.store.Free(s.saved)
		first = cmp.Or(first, err)
	}
	return first
}

func (s snapshot) check(c ops.Call) error {
	buffer := s.Buffer
	changed, err := s.store.Diff(buffer.Span, s.saved, buffer.DType.Size())
	if err != nil || changed.Count == 0 {
		return err
	}
	examples, quotes, err := s.describeChanges(c, changed.First)
	if err != nil {
		return err
	}
	failed := ops.Errorf(ops.Mismatch, "%s is an in, but %d of its %d %s elements changed:%s",
		s.Name(), changed.Count, buffer.Count(), buffer.DType, examples)
	failed.Title = "an in argument changed"
	failed.Quotes = quotes
	failed.Wrong = changed.Count
	failed.Compared = buffer.Count()
	return failed
}

// describeChanges gives a line for each of these elements, with its new and its old value.
// quotes holds the parts of the text that show the values.
func (s snapshot) describeChanges(c ops.Call, indices []int64) (text string, quotes []string, err error) {
	contents, err := s.Buffer.Contents(c, ops.BufferKind)
	if err != nil {
		return "", nil, err
	}
	dtype := s.Buffer.DType
	var lines strings.Builder
	for _, index := range indices {
		offset := index * dtype.Size()
		now, err := memory.Read(c, s.Buffer.Span.Slice(offset, dtype.Size()))
		if err != nil {
			return "", nil, err
		}
		before, err := memory.Read(c, s.saved.Slice(offset, dtype.Size()))
		if err != nil {
			return "", nil, err
		}
		quote := fmt.Sprintf(": %s, was %s", dtype.Decode(now), dtype.Decode(before))
		quotes = append(quotes, quote)
		lines.WriteString("\n  " + contents.Place(offset) + quote)
	}
	return lines.String(), quotes, nil
}
