package nixl

import (
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// extent is one side of a piece.
type extent struct{ Offset, Size int64 }

// extents is one side of a transfer.
type extents struct {
	Region ops.Ref[*region]
	List   []extent
}

// byOffset gives the indices of a list, in the order of memory.
func byOffset(list []extent) []int {
	order := make([]int, len(list))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(list[a].Offset, list[b].Offset) })
	return order
}

func overlap(list []extent) bool {
	var end int64
	for _, i := range byOffset(list) {
		if list[i].Offset < end {
			return true
		}
		end = list[i].Offset + list[i].Size
	}
	return false
}

// scramblePart keeps bytes that were there before from passing for a transfer's.
var scramblePart = &ops.Part[extents, ops.None]{
	Name: "nixl.bench/scramble",
	Run: func(c ops.Call, a extents) (ops.None, error) {
		span := a.Region.Get().buffer.Span
		store, err := memory.StoreOf(c, span.Memory)
		for i := 0; i < len(a.List) && err == nil; i++ {
			err = store.Fill(span.Slice(a.List[i].Offset, a.List[i].Size), device.Pattern{Kind: device.Seeded, Value: c.Seed()})
		}
		return ops.None{}, err
	},
}

type digests struct{ OfPiece []uint64 }

// digestPart reads the buffer in large windows, since a copy from a device costs more than a small piece's bytes.
var digestPart = &ops.Part[extents, digests]{
	Name: "nixl.bench/digest",
	Run: func(c ops.Call, a extents) (digests, error) {
		const windowSize = 4 << 20
		buffer, hash := a.Region.Get().buffer, xxh3.New()
		sums, room := make([]uint64, len(a.List)), make([]byte, min(buffer.Span.Size, windowSize))
		var from, to int64
		for _, i := range byOffset(a.List) {
			hash.Reset()
			for at, end := a.List[i].Offset, a.List[i].Offset+a.List[i].Size; at < end; at = min(end, to) {
				if at < from || at >= to {
					from, to = at, min(at+windowSize, buffer.Span.Size)
					if err := buffer.Read(c, from, room[:to-from]); err != nil {
						return digests{}, err
					}
				}
				_, _ = hash.Write(room[at-from : min(end, to)-from]) // A hash takes any bytes.
			}
			sums[i] = hash.Sum64()
		}
		return digests{sums}, nil
	},
}

// checkArrival compares each piece with its source, by digests that do not go through NIXL.
func checkArrival(co ops.Coordinator, source, target extents) error {
	want, err := digestPart.Call(co, source.Region.Proc, source)
	if err != nil {
		return err
	}
	have, err := digestPart.Call(co, target.Region.Proc, target)
	if err != nil {
		return err
	}
	var wrong []extent
	for i, piece := range target.List {
		if have.OfPiece[i] != want.OfPiece[i] {
			wrong = append(wrong, piece)
		}
	}
	if wrong == nil {
		return nil
	}
	e := ops.Errorf(ops.Mismatch, "%d of %d pieces differ from their source; the first landed at offset %d", len(wrong), len(target.List), wrong[0].Offset)
	e.Wrong, e.Compared = int64(len(wrong)), int64(len(target.List))
	return e
}
