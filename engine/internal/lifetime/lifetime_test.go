package lifetime

import (
	"slices"
	"testing"
)

func TestPartsEndFirstAndNewestFirst(t *testing.T) {
	buffer := New(nil)
	view := New(buffer)
	inner := New(view)
	gone := New(buffer)
	other := New(buffer)
	gone.End(Released, nil)

	if !slices.Equal(slices.Collect(buffer.All()), []*Life{other, inner, view, buffer}) {
		t.Error("the order is wrong")
	}
	view.End(Released, nil)
	if !inner.Ended() || buffer.Ended() || other.Ended() {
		t.Error("an end must take the parts, and only the parts")
	}
}

func TestACopyDependsOnTheFirstEnd(t *testing.T) {
	for _, test := range []struct {
		// perhaps may have ended the region. Then first ends it, and second ends its manager.
		perhaps, first, second Cause
		handle, copied         Standing
	}{
		{handle: Usable, copied: Usable},
		{first: Released, second: ProcessEnded, handle: Stale, copied: Stale},
		{first: RoundEnded, handle: Stale, copied: Stale},
		{first: Forced, second: Released, handle: Stale, copied: Usable},
		{second: Released, handle: Stale, copied: Stale},
		{second: Forced, handle: Stale, copied: Usable},
		{second: ProcessEnded, handle: Stale, copied: Usable},
		{perhaps: Released, handle: Undecided, copied: Undecided},
		{perhaps: Forced, handle: Undecided, copied: Usable},
		{perhaps: Forced, second: Released, handle: Stale, copied: Undecided},
		{perhaps: Released, second: ProcessEnded, handle: Stale, copied: Undecided},
		{perhaps: Released, second: Released, handle: Stale, copied: Stale},
	} {
		manager := New(nil)
		region := New(manager)
		if test.perhaps != NotEnded {
			region.MayEnd(test.perhaps)
		}
		if test.first != NotEnded {
			region.End(test.first, nil)
		}
		if test.second != NotEnded {
			manager.End(test.second, nil)
		}
		if region.Standing() != test.handle || region.CopyStanding() != test.copied {
			t.Errorf("%+v: the handle is %d, and a copy %d", test, region.Standing(), region.CopyStanding())
		}
	}
}

func TestEndedPartsTakeNoMemory(t *testing.T) {
	buffer := New(nil)
	for range 10_000 {
		New(buffer).End(RoundEnded, nil)
	}
	if len(buffer.parts) > 16 {
		t.Errorf("the buffer still lists %d parts", len(buffer.parts))
	}
}
