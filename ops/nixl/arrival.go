package nixl

import (
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// This file checks that a bench's transfers have moved their bytes, by a way that does not go through NIXL.

// extent is one side of a piece.
type extent struct{ Offset, Size int64 }

func (e extent) end() int64 { return e.Offset + e.Size }

// extents is one side of a transfer.
type extents struct {
	Region ops.Ref[*region]
	List   []extent
}

// extentsOf gives both sides of each piece that is not empty.
func extentsOf(pieces ops.PieceIndex) (local, remote []extent) {
	for i := range pieces.Count {
		if piece := pieces.At(i); piece.Size > 0 {
			local = append(local, extent{Offset: int64(piece.Local), Size: int64(piece.Size)})
			remote = append(remote, extent{Offset: int64(piece.Remote), Size: int64(piece.Size)})
		}
	}
	return local, remote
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

// anyOverlap reports whether two extents of the list share a byte.
func anyOverlap(list []extent) bool {
	var end int64
	for _, i := range byOffset(list) {
		if list[i].Offset < end {
			return true
		}
		end = list[i].end()
	}
	return false
}

// scramblePart fills the extents with random bytes, so that earlier bytes cannot pass for a transfer's.
var scramblePart = &ops.Part[extents, ops.None]{
	Name: "nixl.bench/scramble",
	Run: func(c ops.Call, side extents) (ops.None, error) {
		chain := side.Region.Get().key.Chain
		store, err := memory.StoreOf(c, chain.Memory())
		if err != nil {
			return ops.None{}, err
		}
		for _, piece := range side.List {
			for span := range chain.Slices(piece.Offset, piece.Size) {
				random := device.Pattern{Kind: device.Seeded, Value: c.Seed()}
				if err := store.Fill(span, random); err != nil {
					return ops.None{}, err
				}
			}
		}
		return ops.None{}, nil
	},
}

type digests struct{ OfPiece []uint64 }

// digestPart gives a digest of each extent.
var digestPart = &ops.Part[extents, digests]{
	Name: "nixl.bench/digest",
	Run: func(c ops.Call, side extents) (digests, error) {
		reader := newWindowReader(c, side.Region.Get())
		hash := xxh3.New()
		sums := make([]uint64, len(side.List))
		for _, i := range byOffset(side.List) {
			piece := side.List[i]
			hash.Reset()
			for offset := piece.Offset; offset < piece.end(); {
				data, err := reader.read(offset, piece.end())
				if err != nil {
					return digests{}, err
				}
				_, _ = hash.Write(data) // A hash takes any bytes.
				offset += int64(len(data))
			}
			sums[i] = hash.Sum64()
		}
		return digests{OfPiece: sums}, nil
	},
}

// windowReader reads a region in large windows, since a copy from a device costs more than a small piece's bytes.
type windowReader struct {
	call   ops.Call
	region *region
	// room holds the region's bytes from the offset start up to the offset end, which lie in one buffer.
	room       []byte
	start, end int64
}

func newWindowReader(c ops.Call, r *region) *windowReader {
	const windowSize = 4 << 20
	return &windowReader{call: c, region: r, room: make([]byte, min(r.key.Chain.Size(), windowSize))}
}

// read gives the bytes from one offset up to another, or as many of the first as one window holds.
func (w *windowReader) read(from, to int64) ([]byte, error) {
	if from < w.start || from >= w.end {
		chain := w.region.key.Chain
		position, within := chain.Locate(from)
		w.start = from
		w.end = min(from+int64(len(w.room)), chain.Ends[position])
		if err := w.region.buffers[position].Read(w.call, within, w.room[:w.end-w.start]); err != nil {
			return nil, err
		}
	}
	return w.room[from-w.start : min(to, w.end)-w.start], nil
}

// checkArrival compares the digest of each piece with that of its source.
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
	mismatch := ops.Errorf(ops.Mismatch, "%d of %d pieces differ from their source; the first landed at offset %d",
		len(wrong), len(target.List), wrong[0].Offset)
	mismatch.Wrong = int64(len(wrong))
	mismatch.Compared = int64(len(target.List))
	return mismatch
}
