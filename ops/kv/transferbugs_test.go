package kv_test

import (
	"slices"
	"time"

	"scenariorunner/native/device"
)

// transferBug moves rows wrongly, by way of the right kernel. It may change the transfer and all its lists.
type transferBug func(t *device.Transfer, kernel func())

// before makes a bug that only changes what the kernel is asked.
func before(change func(t *device.Transfer)) transferBug {
	return func(t *device.Transfer, kernel func()) {
		change(t)
		kernel()
	}
}

// onSource makes a bug that changes where a cache's rows are read.
func onSource(change func(from *device.Side, rows *device.RowSet)) transferBug {
	return before(func(t *device.Transfer) {
		if !t.From.IsPacked() {
			change(&t.From, &t.RowSet)
		}
	})
}

// afterTarget makes a bug that does further damage to a cache that the kernel has written.
func afterTarget(damage func(to *device.Side, rows *device.RowSet)) transferBug {
	return func(t *device.Transfer, kernel func()) {
		kernel()
		if !t.To.IsPacked() && t.Bytes() > 0 {
			damage(&t.To, &t.RowSet)
		}
	}
}

var transferBugs = map[string]transferBug{
	"reads from a block's first head": onSource(func(from *device.Side, _ *device.RowSet) {
		for i, place := range from.Layers {
			// Only the layer's own stride remains. Without one table, that is 0.
			from.Layers[i] = 0
			if from.OneTable {
				from.Layers[i] = place - place%from.Strides.Layer
			}
		}
	}),
	"reads the primary pool alone": onSource(func(from *device.Side, _ *device.RowSet) {
		from.Pools = slices.Repeat(from.Pools[:1], len(from.Pools))
	}),
	"swaps K and V": onSource(func(from *device.Side, _ *device.RowSet) {
		for i := range from.Layers {
			from.Layers[i] += from.Strides.Plane
		}
		from.Strides.Plane = -from.Strides.Plane
	}),
	"reads the layer before": onSource(func(from *device.Side, _ *device.RowSet) {
		copy(from.Layers[1:], from.Layers)
	}),
	"reads a token-major pool as head-major": onSource(func(from *device.Side, _ *device.RowSet) {
		s := &from.Strides
		if s.Token > s.Head {
			headMajor := s.Head * device.Place(from.TokensPerBlock)
			for i, place := range from.Layers {
				firstHead := place % s.Token / s.Head
				from.Layers[i] += firstHead * (headMajor - s.Head)
			}
			s.Token, s.Head = s.Head, headMajor
		}
	}),
	"exchanges two blocks": onSource(func(from *device.Side, _ *device.RowSet) {
		if len(from.Entries) > 2 {
			from.Entries[0], from.Entries[2] = from.Entries[2], from.Entries[0]
		}
	}),
	"reads each block's successor": onSource(func(from *device.Side, _ *device.RowSet) {
		copy(from.Entries, from.Entries[1:])
	}),
	"ignores the source's table": onSource(func(from *device.Side, _ *device.RowSet) {
		for i := range from.Entries {
			from.Entries[i] = uint32(i)
		}
	}),
	"leaves out the last layer": before(func(t *device.Transfer) {
		if t.Layers == 0 {
			return
		}
		t.Layers--
		for _, side := range []*device.Side{&t.From, &t.To} {
			if side.IsPacked() {
				side.Packed.Size = t.Bytes()
				continue
			}
			side.Layers = side.Layers[:t.Layers]
			side.Entries = side.Entries[:side.IndexEntries(t.RowSet).Count]
		}
	}),
	"leaves out the last block": before(func(t *device.Transfer) {
		last := &t.Tokens[len(t.Tokens)-1]
		last.End = (last.End - 1) / t.To.TokensPerBlock * t.To.TokensPerBlock
		t.From.Entries = t.From.Entries[:t.From.IndexEntries(t.RowSet).Count]
		t.To.Entries = t.To.Entries[:t.To.IndexEntries(t.RowSet).Count]
	}),
	"moves 576 bytes of a row": before(func(t *device.Transfer) { t.RowBytes = min(t.RowBytes, 576) }),
	"forgets the padding after a block": before(func(t *device.Transfer) {
		t.To.Strides.Block = t.To.Strides.Head * device.Place(t.Heads)
	}),
	"reads a prefix hit from the first block": onSource(func(from *device.Side, rows *device.RowSet) {
		skipped, _ := rows.Tokens[0].Blocks(from.TokensPerBlock)
		for i := range from.Entries {
			from.Entries[i] -= uint32(skipped)
		}
	}),
	"never writes to pinned memory": func(t *device.Transfer, kernel func()) {
		isPinned := func(s device.Span) bool { return s.Memory == device.Pinned }
		if !isPinned(t.To.Packed) && !slices.ContainsFunc(t.To.Pools, isPinned) {
			kernel()
		}
	},
	"flips a bit": afterTarget(func(to *device.Side, rows *device.RowSet) {
		bytesAt(&to.Addressing, to.Strides.OfEntry(to.Entries[0])+to.Strides.Token, rows.RowBytes)[6] ^= 1
	}),
	"writes a row too many": afterTarget(func(to *device.Side, rows *device.RowSet) {
		s := to.Strides
		slotPastTheEnd := rows.Tokens[len(rows.Tokens)-1].End % to.TokensPerBlock
		if slotPastTheEnd == 0 {
			return
		}
		block := s.OfEntry(to.Entries[len(to.Entries)-1]) + to.Layers[rows.Layers-1]
		clear(bytesAt(&to.Addressing, block+device.Place(slotPastTheEnd)*s.Token, rows.RowBytes))
	}),
	"writes its first block to block 0 too": func(t *device.Transfer, kernel func()) {
		kernel()
		t.To.Entries[0] = 0
		kernel()
	},
}

type buggyMover struct {
	device.Device
	bug transferBug
}

func (d buggyMover) Transfer(t device.Transfer, start device.Start) (took time.Duration, err error) {
	// The lists are the route's own, which later steps need unchanged.
	t.Tokens = slices.Clone(t.Tokens)
	for _, side := range []*device.Side{&t.From, &t.To} {
		side.Layers = slices.Clone(side.Layers)
		side.Entries = slices.Clone(side.Entries)
	}
	d.bug(&t, func() { took, err = d.Device.Transfer(t, start) })
	return took, err
}
