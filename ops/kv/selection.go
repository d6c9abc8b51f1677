package kv

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"unsafe"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// selection is the tokens that each head of each sequence keeps in each layer. It
// lives on the host, and serves any cache whose sequences are long enough.
type selection struct {
	layers, heads int64
	// kept is the length of each sequence's lists, and offsets its running sum from 0.
	kept, offsets []int32
	// indices is [layers][heads][offsets[batch]], in the bytes of storage.
	indices []int32
	storage *ops.Buffer
	// copies holds the lists on the device, for the user's own kernels.
	copies arena
	// used has, for each sequence that keeps any, the tokens from its lowest index to its highest.
	used []device.TokenRange
	// increasing says that every list is strictly increasing.
	increasing bool
	// prepared is the selection's latest compaction, or nil.
	prepared *preparedCompaction
}

// Kind implements [ops.Resource].
func (*selection) Kind() ops.Kind { return "selection" }

// Release implements [ops.Resource].
func (s *selection) Release() error {
	preparedErr := s.dropPrepared()
	copiesErr := s.copies.Release()
	storageErr := s.storage.Release()
	return cmp.Or(preparedErr, copiesErr, storageErr)
}

// holdPart gives the scenario a view of one of the copies on the device. The selection still owns the memory.
func (s *selection) holdPart(c ops.Call, part *ops.Buffer) ops.BufferResult {
	view := &ops.Buffer{Span: part.Span, DType: part.DType, Shape: part.Shape}
	return ops.HoldBuffer(c, view, ops.Lifetime{Within: s})
}

// upload copies the lists and their offsets to the device.
func (s *selection) upload(c ops.Call, l *layout) (indices, offsets *ops.Buffer, err error) {
	shape := s.storage.Shape
	if !l.layered() {
		shape = shape[1:]
	}
	if indices, err = s.copies.alloc(c, "selection's indices", ops.Int32, shape...); err != nil {
		return nil, nil, err
	}
	if offsets, err = s.copies.alloc(c, "selection's offsets", ops.Int32, int64(len(s.offsets))); err != nil {
		return nil, nil, err
	}
	encodedOffsets, err := binary.Append(nil, binary.LittleEndian, s.offsets)
	if err != nil {
		return nil, nil, err
	}
	if err := offsets.Write(c, 0, encodedOffsets); err != nil {
		return nil, nil, err
	}
	return indices, offsets, memory.Copy(c, indices.Span, s.storage.Span)
}

// newSelection makes room for the lists. The caller writes them, and then calls [selection.survey].
func newSelection(c ops.Call, l *layout, kept []int32) (*selection, error) {
	s := &selection{
		layers:  l.layers.Count,
		heads:   l.heads.Count,
		kept:    kept,
		offsets: make([]int32, len(kept)+1),
	}
	var total int64
	for seq, count := range kept {
		total += int64(count)
		if total > math.MaxInt32/(s.layers*s.heads) {
			return nil, ops.Errorf(ops.Invalid,
				"the lists of all heads hold more than %d indices, which int32 cannot count", math.MaxInt32)
		}
		s.offsets[seq+1] = int32(total)
	}

	// The lists lie outside Go's heap, so that a device can copy them directly.
	request := memory.Request{Memory: device.Host, DType: ops.Int32, Shape: []int64{s.layers, s.heads, total}}
	storage, err := memory.Alloc(c, request)
	if err != nil {
		return nil, err
	}
	s.storage = storage
	firstByte := unsafe.Pointer(unsafe.SliceData(host.Bytes(storage.Span)))
	s.indices = unsafe.Slice((*int32)(firstByte), storage.Count())
	return s, nil
}

// survey sets used and increasing from the lists.
func (s *selection) survey() {
	s.used = slices.Repeat([]device.TokenRange{{First: math.MaxInt32}}, len(s.kept))
	s.increasing = true
	for seq, count := range s.kept {
		if count == 0 {
			continue
		}
		used := &s.used[seq]
		for i := range s.layers * s.heads {
			list := s.list(i/s.heads, int64(seq), i%s.heads)
			lowest, highest := list[0], list[count-1]
			if !strictlyIncreasing(list) {
				s.increasing = false
				lowest, highest = slices.Min(list), slices.Max(list)
			}
			used.First = min(used.First, int64(lowest))
			used.End = max(used.End, int64(highest)+1)
		}
	}
}

// keptPerHead counts the tokens that one head keeps in all sequences of a layer.
func (s *selection) keptPerHead() int64 { return int64(s.offsets[len(s.kept)]) }

// byHead gives the bytes of the lists as a kernel takes them for a cache: as [heads][layers][offsets[batch]],
// and counted from the first token that each sequence holds.
func (s *selection) byHead(l *layout) []byte {
	hasWindow := l.droppedEntries() > 0
	if s.layers == 1 && !hasWindow {
		return host.Bytes(s.storage.Span)
	}
	lists := make([]int32, 0, len(s.indices))
	for head := range s.heads {
		for at := range l.lanes(s.layers, 1) {
			start := len(lists)
			lists = append(lists, s.list(at.layer, at.seq, head)...)
			if hasWindow {
				shift(lists[start:], -l.held(at.seq).First)
			}
		}
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(lists))), s.storage.Span.Size)
}

// shift adds a number to every token of a list.
func shift(list []int32, by int64) {
	for i := range list {
		list[i] += int32(by)
	}
}

// checkFits refuses a cache that the selection cannot serve.
func (s *selection) checkFits(l *layout) error {
	if len(s.kept) != len(l.seqLens) || s.heads != l.heads.Count {
		return ops.Errorf(ops.Invalid, "the selection is for %d sequences of %d heads, and the cache has %d of %d",
			len(s.kept), s.heads, l.batch(), l.heads.Count)
	}
	if s.layers != l.layers.Count {
		return ops.Errorf(ops.Invalid, "the selection is for %d layers, and the cache has %d", s.layers, l.layers.Count)
	}
	for seq, used := range s.used {
		held := l.held(int64(seq))
		// The sequence must have every index, and a slot for each.
		if reach := max(used.End, held.First+int64(s.kept[seq])); reach > held.End {
			return ops.Errorf(ops.Invalid, "the selection needs %d tokens in sequence %d, and the cache has %d",
				reach, seq, held.End)
		}
		if used.First < held.First {
			return ops.Errorf(ops.Invalid, "the selection keeps token %d of sequence %d, which lies before the window",
				used.First, seq)
		}
	}
	return nil
}

func strictlyIncreasing(list []int32) bool {
	for i := 1; i < len(list); i++ {
		if list[i] <= list[i-1] {
			return false
		}
	}
	return true
}

// list gives the tokens that one head keeps, in the order of their new slots.
func (s *selection) list(layer, seq, head int64) []int32 {
	return s.indices[s.listStart(layer, seq, head):][:s.kept[seq]]
}

// listStart gives the index of a list's first token among the indices.
func (s *selection) listStart(layer, seq, head int64) int64 {
	return (layer*s.heads+head)*s.keptPerHead() + int64(s.offsets[seq])
}
