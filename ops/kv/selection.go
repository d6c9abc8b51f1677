package kv

import (
	"math"
	"slices"
	"unsafe"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// selection is the tokens that each head of each sequence keeps. It lives on
// the host, and serves any cache whose sequences are long enough.
type selection struct {
	heads int64
	// kept is the length of each sequence's lists, and offsets its running sum from 0.
	kept, offsets []int32
	// indices is [heads][offsets[batch]], in the bytes of storage.
	indices []int32
	storage *ops.Buffer
	// reach is the tokens that each sequence must have, to hold every index and every slot.
	reach      []int64
	increasing bool
}

// Kind implements [ops.Resource].
func (*selection) Kind() ops.Kind { return "selection" }

// Release implements [ops.Resource].
func (s *selection) Release() error { return s.storage.Release() }

type selectArgs struct {
	Cache   ops.Ref[*cache]      `arg:"cache" is:"read" help:"The cache whose sequences and heads to select from."`
	Indices ops.Opt[[][][]int64] `arg:"indices" either:"indices" min:"-9223372036854775808" help:"The tokens to keep, as [seq][head][…], in the order that they will have. The heads of a sequence keep equally many."`
	Keep    ops.Opt[int64]       `arg:"keep" either:"keep" is:"shrinkable" help:"How many tokens each head keeps, drawn at random and in increasing order. A shorter sequence is kept whole."`
	Pattern pattern              `arg:"pattern" default:"scatter" enum:"scatter,runs" with:"keep" help:"scatter draws single tokens; runs draws stretches of about 64, and always the last 32 tokens."`
	Seed    ops.Opt[int64]       `arg:"seed" with:"keep" help:"Fixes the draw, in any process. By default each selection gets another, which follows from --seed."`
}

type selectResult struct {
	Self ops.Ref[*selection] `result:"self" help:"The selection."`
}

var selectOp = &ops.Spec[selectArgs, selectResult]{
	Name: "kv.select",
	Help: "Chooses the tokens that each head of each sequence keeps.",
	Notes: "An index outside its sequence, a list longer than its sequence, and heads of unequal count are `invalid`. " +
		"A selection also serves other caches of its process that have the same batch and heads.",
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
		return selectResult{ops.Hold(c, s, ops.Lifetime{})}, nil
	},
}

func drawSelection(c ops.Call, l *layout, keep int64, p pattern, seed uint64) (*selection, error) {
	kept := make([]int32, l.batch())
	for seq, length := range l.seqLens {
		kept[seq] = int32(min(keep, length))
	}
	source := sampler{random: newRandom(seed)}
	return newSelection(c, l.heads, kept, func(seq, _ int64, list []int32) { source.draw(p, list, int(l.seqLens[seq])) })
}

func listSelection(c ops.Call, l *layout, indices [][][]int64) (*selection, error) {
	if len(indices) != len(l.seqLens) {
		return nil, ops.Errorf(ops.Invalid, "indices is [seq][head][…]: it lists %d sequences, and the cache has %d", len(indices), len(l.seqLens))
	}
	kept := make([]int32, l.batch())
	for seq, lists := range indices {
		if err := checkLists(seq, lists, l.heads, l.seqLens[seq]); err != nil {
			return nil, err
		}
		kept[seq] = int32(len(lists[0]))
	}
	return newSelection(c, l.heads, kept, func(seq, head int64, list []int32) {
		for slot, token := range indices[seq][head] {
			list[slot] = int32(token)
		}
	})
}

func checkLists(seq int, lists [][]int64, heads, length int64) error {
	if int64(len(lists)) != heads {
		return ops.Errorf(ops.Invalid, "indices[%d] lists %d heads, and the cache has %d", seq, len(lists), heads)
	}
	for head, list := range lists {
		if len(list) != len(lists[0]) {
			return ops.Errorf(ops.Invalid, "indices[%d][%d] keeps %d tokens, and head 0 keeps %d: the heads of a sequence must keep equally many", seq, head, len(list), len(lists[0]))
		}
		if slot := slices.IndexFunc(list, func(token int64) bool { return token < 0 || token >= length }); slot >= 0 {
			return ops.Errorf(ops.Invalid, "indices[%d][%d][%d] is %d, outside a sequence of %d tokens", seq, head, slot, list[slot], length)
		}
		if int64(len(list)) > length {
			return ops.Errorf(ops.Invalid, "indices[%d][%d] keeps %d tokens, and the sequence has slots for %d", seq, head, len(list), length)
		}
	}
	return nil
}

// newSelection has each list that is not empty written in place, by write.
func newSelection(c ops.Call, heads int64, kept []int32, write func(seq, head int64, list []int32)) (*selection, error) {
	s := &selection{heads: heads, kept: kept, offsets: make([]int32, len(kept)+1), reach: make([]int64, len(kept)), increasing: true}
	var total int64
	for seq, n := range kept {
		if total += int64(n); total > math.MaxInt32/heads {
			return nil, ops.Errorf(ops.Invalid, "the lists of all heads hold more than %d indices, which int32 cannot count", math.MaxInt32)
		}
		s.offsets[seq+1] = int32(total)
	}
	var err error
	if s.storage, err = memory.Alloc(c, memory.Request{Memory: device.Host, DType: ops.Int32, Shape: []int64{heads, total}}); err != nil {
		return nil, err
	}
	s.indices = unsafe.Slice((*int32)(unsafe.Pointer(unsafe.SliceData(host.Bytes(s.storage.Span)))), heads*total)

	for seq := range int64(len(kept)) {
		for head := int64(0); head < heads && kept[seq] > 0; head++ {
			list := s.list(seq, head)
			write(seq, head, list)
			s.reach[seq] = max(s.reach[seq], int64(len(list)), int64(slices.Max(list))+1)
			s.increasing = s.increasing && strictlyIncreasing(list)
		}
	}
	return s, nil
}

func strictlyIncreasing(list []int32) bool {
	for i := 1; i < len(list); i++ {
		if list[i] <= list[i-1] {
			return false
		}
	}
	return true
}

func (s *selection) list(seq, head int64) []int32 {
	start := head*int64(s.offsets[len(s.kept)]) + int64(s.offsets[seq])
	return s.indices[start:][:s.kept[seq]]
}
