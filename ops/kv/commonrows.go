package kv

import (
	"math"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// commonRows says which rows a route has. Layers and heads are counted in the whole model.
type commonRows struct {
	device.RowSet
	// layers has the number of each of the set's layers.
	layers []int64
	// seqs[i] is the sequence whose tokens are Tokens[i].
	seqs      []int64
	firstHead int64
}

func (r *commonRows) addLayer(layer int64) {
	r.layers = append(r.layers, layer)
	r.Layers++
}

// addSequence adds some tokens of a sequence, unless there are none.
func (r *commonRows) addSequence(seq int64, tokens device.TokenRange) {
	if tokens.Count() > 0 {
		r.seqs = append(r.seqs, seq)
		r.Tokens = append(r.Tokens, tokens)
	}
}

func findCommonRows(from, to *cacheOutline, a routeArgs) (commonRows, error) {
	if from.Model != to.Model {
		return commonRows{}, ops.Errorf(ops.Invalid, "the caches are not of one model: from has %s; to has %s",
			from.Model, to.Model)
	}
	commonBatch := int64(min(len(from.Held), len(to.Held)))
	seqs, err := choose(a.Seqs, commonBatch, "there is no sequence %d among the %d that both caches have")
	if err != nil {
		return commonRows{}, err
	}
	layers, err := choose(a.Layers, from.Layers.Total, "there is no layer %d in a model of %d")
	if err != nil {
		return commonRows{}, err
	}

	heads := from.Heads.common(to.Heads)
	rows := commonRows{
		RowSet:    device.RowSet{Planes: from.Planes, Heads: heads.Count, RowBytes: from.RowBytes},
		firstHead: heads.First,
	}
	for _, layer := range layers {
		if heads.Count > 0 && from.Layers.holds(layer) && to.Layers.holds(layer) {
			rows.addLayer(layer)
		}
	}
	// Caches with no head or no layer in common get no tokens, so that their route lists no blocks.
	if rows.Layers == 0 {
		return rows, nil
	}
	for _, seq := range seqs {
		rows.addSequence(seq, commonTokens(from, to, seq, a))
	}
	return rows, nil
}

// commonTokens gives the tokens of a sequence that both caches hold and the step asks for. Its count may be negative.
func commonTokens(from, to *cacheOutline, seq int64, a routeArgs) device.TokenRange {
	asked := a.Tokens.Value
	length := min(from.Held[seq].End, to.Held[seq].End)
	tokens := device.TokenRange{
		First: max(from.Held[seq].First, to.Held[seq].First, asked.From.Value),
		End:   min(length, asked.To.Or(math.MaxInt32)+1),
	}
	hasLastToken := tokens.Count() > 0 && tokens.End == length
	if hasLastToken && a.WholeBlocks {
		blockEnd := func(o *cacheOutline) int64 { return divideUp(length, o.TokensPerBlock) * o.TokensPerBlock }
		tokens.End = min(blockEnd(from), blockEnd(to))
	}
	return tokens
}

// choose gives the given numbers in order and once each, or else all numbers below count.
// A number that is too large fails with absentFormat, which takes that number and count.
func choose(given ops.Opt[[]int64], count int64, absentFormat string) ([]int64, error) {
	if !given.Set {
		all := make([]int64, count)
		for n := range count {
			all[n] = n
		}
		return all, nil
	}
	chosen := slices.Compact(slices.Sorted(slices.Values(given.Value)))
	if len(chosen) > 0 && slices.Max(chosen) >= count {
		return nil, ops.Errorf(ops.Invalid, absentFormat, slices.Max(chosen), count)
	}
	return chosen, nil
}
