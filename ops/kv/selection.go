package kv

import (
	"cmp"
	"encoding/binary"
	"fmt"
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
	// reach is the tokens that each sequence must have, to hold every index and every slot.
	reach      []int64
	increasing bool
}

// Kind implements [ops.Resource].
func (*selection) Kind() ops.Kind { return "selection" }

// Release implements [ops.Resource].
func (s *selection) Release() error { return cmp.Or(s.copies.Release(), s.storage.Release()) }

type selectArgs struct {
	Cache   ops.Ref[*cache]          `arg:"cache" is:"read" help:"The cache whose sequences and heads to select from."`
	Indices ops.Opt[[][][]indexItem] `arg:"indices" either:"indices" help:"The tokens to keep, as [seq][head][…], in the order that they will have. With several layers, a leading [layer] counts the rank's own. A sequence keeps equally many in all its heads and layers."`
	Keep    ops.Opt[int64]           `arg:"keep" either:"keep" is:"shrinkable" help:"How many tokens each head keeps, drawn at random and in increasing order. A shorter sequence is kept whole."`
	Pattern pattern                  `arg:"pattern" default:"scatter" enum:"scatter,runs" with:"keep" help:"scatter draws single tokens; runs draws stretches of about 64, and always the last 32 tokens."`
	Seed    ops.Opt[int64]           `arg:"seed" with:"keep" help:"Fixes the draw, in any process. By default each selection gets another, which follows from --seed."`
}

type selectResult struct {
	Self    ops.Ref[*selection] `result:"self" help:"The selection."`
	Indices ops.BufferResult    `result:"indices" help:"A copy of the lists in device memory, for cuda.launch: int32 [head][offsets[seq] + slot], after [layer] if the model has several."`
	Offsets ops.BufferResult    `result:"offsets" help:"Where each sequence's list starts, and then their sum: int32 [batch + 1], in device memory."`
}

var selectOp = &ops.Spec[selectArgs, selectResult]{
	Name: "kv.select",
	Help: "Chooses the tokens that each head of each sequence keeps.",
	Notes: "An index outside its sequence, a list longer than its sequence, and heads of unequal count are `invalid`. " +
		"A selection also serves other caches of its process that have the same batch, layers and heads.",
	Predict: selectArgs.predict,
	Run: func(c ops.Call, a selectArgs) (selectResult, error) {
		l := a.Cache.Get().layout
		var s *selection
		var err error
		if a.Keep.Set {
			s, err = drawSelection(c, l, a.Keep.Value, a.Pattern, seedOf(c, a.Seed))
		} else {
			s, err = listSelection(c, l, a.Indices.Value)
		}
		if err != nil {
			return selectResult{}, err
		}
		indices, offsets, err := s.upload(c, l)
		if err != nil {
			return selectResult{}, cmp.Or(err, s.Release())
		}
		self := ops.Hold(c, s, ops.Lifetime{})
		part := func(b *ops.Buffer) ops.BufferResult {
			return ops.HoldBuffer(c, &ops.Buffer{Span: b.Span, DType: b.DType, Shape: b.Shape}, ops.Lifetime{Within: s})
		}
		return selectResult{self, part(indices), part(offsets)}, nil
	},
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
	starts, err := binary.Append(nil, binary.LittleEndian, s.offsets)
	return indices, offsets, cmp.Or(err, offsets.Write(c, 0, starts), memory.Copy(c, indices.Span, s.storage.Span))
}

func drawSelection(c ops.Call, l *layout, keep int64, p pattern, seed uint64) (*selection, error) {
	kept := make([]int32, l.batch())
	for seq, length := range l.seqLens {
		kept[seq] = int32(min(keep, length))
	}
	s, err := newSelection(c, l, kept)
	if err != nil {
		return nil, err
	}
	// The lists of other ranks' heads are drawn too, so that a head's does not depend on the split.
	foreign := make([]int32, slices.Max(kept))
	for layer := range s.layers {
		source := sampler{random: newRandom(seed, l.layers.First+layer)}
		for seq, length := range l.seqLens {
			for head := int64(0); head < l.heads.Total && kept[seq] > 0; head++ {
				if l.heads.holds(head) {
					s.write(layer, int64(seq), head-l.heads.First, func(list []int32) { source.draw(p, list, int(length)) })
				} else {
					source.draw(p, foreign[:kept[seq]], int(length))
				}
			}
		}
	}
	return s, nil
}

// checkIndices gives a scenario's own lists as [layer][seq][head][…], and how many tokens each sequence keeps.
func checkIndices(l *layout, given [][][]indexItem) ([][][][]int64, []int32, error) {
	layers, err := byLayer(l, "indices", "[seq][head][…]", given)
	if err != nil {
		return nil, nil, ops.Errorf(ops.Invalid, "%v", err)
	}
	kept := make([]int32, l.batch())
	for layer, indices := range layers {
		name := "indices" + l.subscript(int64(layer))
		if len(indices) != len(l.seqLens) {
			return nil, nil, ops.Errorf(ops.Invalid, "%s is [seq][head][…]: it lists %d sequences, and the cache has %d", name, len(indices), len(l.seqLens))
		}
		for seq, lists := range indices {
			if err := checkLists(fmt.Sprintf("%s[%d]", name, seq), lists, l.heads.Count, l.seqLens[seq]); err != nil {
				return nil, nil, err
			}
			if kept[seq] = int32(len(layers[0][seq][0])); len(lists[0]) != int(kept[seq]) {
				return nil, nil, ops.Errorf(ops.Invalid, "%s[%d] keeps %d tokens, and the first layer keeps %d: the layers of a sequence must keep equally many", name, seq, len(lists[0]), kept[seq])
			}
		}
	}
	return layers, kept, nil
}

func listSelection(c ops.Call, l *layout, given [][][]indexItem) (*selection, error) {
	layers, kept, err := checkIndices(l, given)
	if err != nil {
		return nil, err
	}
	s, err := newSelection(c, l, kept)
	if err != nil {
		return nil, err
	}
	for layer, indices := range layers {
		for seq, lists := range indices {
			for head, tokens := range lists {
				s.write(int64(layer), int64(seq), int64(head), func(list []int32) {
					for slot, token := range tokens {
						list[slot] = int32(token)
					}
				})
			}
		}
	}
	return s, nil
}

func checkLists(name string, lists [][]int64, heads, length int64) error {
	if int64(len(lists)) != heads {
		return ops.Errorf(ops.Invalid, "%s lists %d heads, and the cache has %d", name, len(lists), heads)
	}
	for head, list := range lists {
		if len(list) != len(lists[0]) {
			return ops.Errorf(ops.Invalid, "%s[%d] keeps %d tokens, and head 0 keeps %d: the heads of a sequence must keep equally many", name, head, len(list), len(lists[0]))
		}
		if slot := slices.IndexFunc(list, func(token int64) bool { return token < 0 || token >= length }); slot >= 0 {
			return ops.Errorf(ops.Invalid, "%s[%d][%d] is %d, outside a sequence of %d tokens", name, head, slot, list[slot], length)
		}
		if int64(len(list)) > length {
			return ops.Errorf(ops.Invalid, "%s[%d] keeps %d tokens, and the sequence has slots for %d", name, head, len(list), length)
		}
	}
	return nil
}

// newSelection makes room for the lists, each of which must then be written.
func newSelection(c ops.Call, l *layout, kept []int32) (*selection, error) {
	s := &selection{layers: l.layers.Count, heads: l.heads.Count, kept: kept, offsets: make([]int32, len(kept)+1), reach: make([]int64, len(kept)), increasing: true}
	var total int64
	for seq, n := range kept {
		if total += int64(n); total > math.MaxInt32/(s.layers*s.heads) {
			return nil, ops.Errorf(ops.Invalid, "the lists of all heads hold more than %d indices, which int32 cannot count", math.MaxInt32)
		}
		s.offsets[seq+1] = int32(total)
	}
	var err error
	if s.storage, err = memory.Alloc(c, memory.Request{Memory: device.Host, DType: ops.Int32, Shape: []int64{s.layers, s.heads, total}}); err != nil {
		return nil, err
	}
	s.indices = unsafe.Slice((*int32)(unsafe.Pointer(unsafe.SliceData(host.Bytes(s.storage.Span)))), s.storage.Count())
	return s, nil
}

// write has one list written in place, and notes what it needs of a cache and a kernel.
func (s *selection) write(layer, seq, head int64, fill func(list []int32)) {
	if list := s.list(layer, seq, head); len(list) > 0 {
		fill(list)
		s.reach[seq] = max(s.reach[seq], int64(len(list)), int64(slices.Max(list))+1)
		s.increasing = s.increasing && strictlyIncreasing(list)
	}
}

func strictlyIncreasing(list []int32) bool {
	for i := 1; i < len(list); i++ {
		if list[i] <= list[i-1] {
			return false
		}
	}
	return true
}

func (s *selection) list(layer, seq, head int64) []int32 {
	start := (layer*s.heads+head)*int64(s.offsets[len(s.kept)]) + int64(s.offsets[seq])
	return s.indices[start:][:s.kept[seq]]
}
