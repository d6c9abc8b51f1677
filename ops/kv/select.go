package kv

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

type selectArgs struct {
	Cache   ops.Ref[*cache]          `arg:"cache" is:"read" help:"The cache whose sequences and heads to select from."`
	Indices ops.Opt[[][][]indexItem] `arg:"indices" either:"indices" help:"The tokens to keep, as [seq][head][…], in the order that they will have. If the model has several layers, add a leading [layer] of the rank's own layers. A sequence must keep the same number in all its heads and layers."`
	Keep    ops.Opt[int64]           `arg:"keep" either:"keep" is:"shrinkable" help:"How many tokens each head keeps, drawn at random and in increasing order. A shorter sequence is kept whole."`
	Pattern pattern                  `arg:"pattern" default:"scatter" enum:"scatter,runs" with:"keep" help:"scatter draws single tokens. runs draws runs of about 64 tokens, and always the last 32 tokens."`
	Seed    ops.Opt[int64]           `arg:"seed" with:"keep" help:"Fixes the draw, in any process. By default each selection gets its own seed, derived from --seed."`
}

type selectResult struct {
	Self    ops.Ref[*selection] `result:"self" help:"The selection."`
	Indices ops.BufferResult    `result:"indices" help:"A copy of the lists in device memory, for cuda.launch: int32 [head][offsets[seq] + slot], after [layer] if the model has several."`
	Offsets ops.BufferResult    `result:"offsets" help:"Where each sequence's list starts, and then their sum: int32 [batch + 1], in device memory."`
}

var selectOp = &ops.Spec[selectArgs, selectResult]{
	Name: "kv.select",
	Help: "Chooses the tokens that each head of each sequence keeps in a compaction.",
	Notes: "An index outside its sequence, a list longer than its sequence, and heads that keep unequal numbers of " +
		"tokens are `invalid`. A selection also works for other caches in its process that have the same batch, " +
		"layers and heads.",
	Predict: selectArgs.predict,
	Run: func(c ops.Call, a selectArgs) (selectResult, error) {
		l := a.Cache.Get().layout
		s, err := a.selection(c, l)
		if err != nil {
			return selectResult{}, err
		}
		indices, offsets, err := s.upload(c, l)
		if err != nil {
			return selectResult{}, cmp.Or(err, s.Release())
		}
		self := ops.Hold(c, s, ops.Lifetime{})
		return selectResult{Self: self, Indices: s.holdPart(c, indices), Offsets: s.holdPart(c, offsets)}, nil
	},
}

// selection makes the selection that the step asks for.
func (a selectArgs) selection(c ops.Call, l *layout) (*selection, error) {
	if a.Keep.Set {
		return drawSelection(c, l, a.Keep.Value, a.Pattern, seedOf(c, a.Seed))
	}
	return listSelection(c, l, a.Indices.Value)
}

// drawSelection draws up to keep tokens for each head.
func drawSelection(c ops.Call, l *layout, keep int64, p pattern, seed uint64) (*selection, error) {
	kept := make([]int32, l.batch())
	for seq := range l.batch() {
		kept[seq] = int32(min(keep, l.held(seq).Count()))
	}
	s, err := newSelection(c, l, kept)
	if err != nil {
		return nil, err
	}
	// Each layer has a generator of its own, so the layers are drawn side by side.
	// A sampler takes a bit for each token of a sequence, so there is only one for each core.
	samplers := min(s.layers, int64(runtime.GOMAXPROCS(0)))
	var drawing sync.WaitGroup
	for first := range samplers {
		drawing.Go(func() {
			var source sampler
			for layer := first; layer < s.layers; layer += samplers {
				source.random = newRandom(seed, l.layers.First+layer)
				drawLayer(s, l, layer, p, &source)
			}
		})
	}
	drawing.Wait()
	s.survey()
	return s, nil
}

// drawLayer writes the lists of one layer.
func drawLayer(s *selection, l *layout, layer int64, p pattern, source *sampler) {
	// The lists of other ranks' heads are drawn too and then dropped, so that no list depends on the split.
	var discarded []int32
	if l.heads.Count < l.heads.Total {
		discarded = make([]int32, slices.Max(s.kept))
	}
	for seq := range l.batch() {
		if s.kept[seq] == 0 {
			continue
		}
		held := l.held(seq)
		for modelHead := range l.heads.Total {
			if !l.heads.holds(modelHead) {
				source.draw(p, discarded[:s.kept[seq]], int(held.Count()))
				continue
			}
			list := s.list(layer, seq, modelHead-l.heads.First)
			source.draw(p, list, int(held.Count()))
			if held.First > 0 {
				shift(list, held.First)
			}
		}
	}
}

// listSelection makes a selection of a scenario's own lists.
func listSelection(c ops.Call, l *layout, given [][][]indexItem) (*selection, error) {
	layers, kept, err := checkIndices(l, given)
	if err != nil {
		return nil, err
	}
	s, err := newSelection(c, l, kept)
	if err != nil {
		return nil, err
	}
	for layer, seqs := range layers {
		for seq, lists := range seqs {
			for head, tokens := range lists {
				list := s.list(int64(layer), int64(seq), int64(head))
				for slot, token := range tokens {
					list[slot] = int32(token)
				}
			}
		}
	}
	s.survey()
	return s, nil
}

// checkIndices gives a scenario's own lists as [layer][seq][head][…], and how many tokens each sequence keeps.
func checkIndices(l *layout, given [][][]indexItem) (layers [][][][]int64, kept []int32, err error) {
	layers, err = byLayer(l, "indices", "[seq][head][…]", given)
	if err != nil {
		return nil, nil, ops.Errorf(ops.Invalid, "%v", err)
	}
	kept = make([]int32, l.batch())
	for layer, seqs := range layers {
		name := "indices" + l.subscript(int64(layer))
		if len(seqs) != len(l.seqLens) {
			return nil, nil, ops.Errorf(ops.Invalid,
				"%s is [seq][head][…]: it lists %d sequences, and the cache has %d", name, len(seqs), len(l.seqLens))
		}
		for seq, lists := range seqs {
			seqName := fmt.Sprintf("%s[%d]", name, seq)
			if err := checkLists(seqName, lists, l.heads.Count, l.held(int64(seq))); err != nil {
				return nil, nil, err
			}
			count := int32(len(lists[0]))
			if layer == 0 {
				kept[seq] = count
			}
			if count != kept[seq] {
				return nil, nil, ops.Errorf(ops.Invalid,
					"%s[%d] keeps %d tokens, and the first layer keeps %d: "+
						"the layers of a sequence must keep equally many",
					name, seq, count, kept[seq])
			}
		}
	}
	return layers, kept, nil
}

// checkLists checks the lists of all heads of one sequence, which holds those tokens. Messages call the lists name.
func checkLists(name string, lists [][]int64, heads int64, held device.TokenRange) error {
	if int64(len(lists)) != heads {
		return ops.Errorf(ops.Invalid, "%s lists %d heads, and the cache has %d", name, len(lists), heads)
	}
	for head, list := range lists {
		if len(list) != len(lists[0]) {
			return ops.Errorf(ops.Invalid,
				"%s[%d] keeps %d tokens, and head 0 keeps %d: the heads of a sequence must keep equally many",
				name, head, len(list), len(lists[0]))
		}
		for slot, token := range list {
			if token < 0 || token >= held.End {
				return ops.Errorf(ops.Invalid, "%s[%d][%d] is %d, outside a sequence of %d tokens",
					name, head, slot, token, held.End)
			}
			if token < held.First {
				return ops.Errorf(ops.Invalid,
					"%s[%d][%d] is %d, before the window: the sequence holds tokens from %d on",
					name, head, slot, token, held.First)
			}
		}
		if int64(len(list)) > held.Count() {
			return ops.Errorf(ops.Invalid, "%s[%d] keeps %d tokens, and the sequence has slots for %d",
				name, head, len(list), held.Count())
		}
	}
	return nil
}
