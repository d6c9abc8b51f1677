package kv

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// route is the rows that two caches both hold, and where each held them when the route was made.
type route struct {
	ops.Route
	// ends travel in Detail.
	ends routeEnds
}

type routeEnds struct{ From, To routeEnd }

// routeEnd is a cache, and the route's rows in it. Their spans are left out.
type routeEnd struct {
	Cache ops.Handle
	Rows  device.Packing
}

// Kind implements [ops.Resource].
func (*route) Kind() ops.Kind { return ops.RouteKind }

// Restore implements [ops.Copy].
func (r *route) Restore(description []byte) error {
	if err := r.Route.Restore(description); err != nil {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(r.Detail)).Decode(&r.ends)
}

type routeArgs struct {
	From   ops.Ref[*cache]  `arg:"from" is:"read,shared" help:"The cache that has the rows."`
	To     ops.Ref[*cache]  `arg:"to" is:"read,shared" help:"The cache that gets them, in any process."`
	Seqs   ops.Opt[[]int64] `arg:"seqs" help:"The sequences to take. Left out, it is all that both have."`
	Layers ops.Opt[[]int64] `arg:"layers" help:"The layers to take, counted in the whole model. Left out, it is all."`
}

type routeResult struct {
	Self   ops.Ref[*route] `result:"self" help:"The route, which serves in any process."`
	Bytes  int64           `result:"bytes" help:"The size of its rows, which may be 0."`
	Pieces int64           `result:"pieces" help:"The number of stretches that are contiguous in both caches."`
}

var routeOp = &ops.Spec[routeArgs, routeResult]{
	Name: "kv.route",
	Help: "Finds the rows that two caches both hold, by their tables as they are now.",
	Notes: "The caches must be of one model, and may differ in shards, blocks and lengths. " +
		"As the pieces of a write or a read, a route leads from `from.pool` to `to.pool`; rows in a secondary pool are then `invalid`.",
	Parts: []ops.Handler{surveyPart, routePart},
	Coordinate: func(co ops.Coordinator, a routeArgs) (routeResult, error) {
		to, err := surveyPart.Call(co, a.To.Proc, a)
		if err != nil {
			return routeResult{}, err
		}
		return routePart.Call(co, a.From.Proc, routePartArgs{a, to})
	},
}

var surveyPart = &ops.Part[routeArgs, survey]{
	Name: "kv.route/survey",
	Run: func(c ops.Call, a routeArgs) (survey, error) {
		if a.From.Handle != a.To.Handle {
			a.To.Get().targeted = true
		}
		return surveyOf(c, a.To)
	},
}

type routePartArgs struct {
	Args routeArgs
	To   survey
}

var routePart = &ops.Part[routePartArgs, routeResult]{
	Name: "kv.route/make",
	Run: func(c ops.Call, a routePartArgs) (routeResult, error) {
		from, err := surveyOf(c, a.Args.From)
		if err != nil {
			return routeResult{}, err
		}
		r, pieces, err := newRoute(from, a.To, a.Args.Seqs, a.Args.Layers)
		if err != nil {
			return routeResult{}, err
		}
		return routeResult{Self: ops.Hold(c, r, ops.Lifetime{}), Bytes: r.ends.From.Rows.Bytes(), Pieces: pieces}, nil
	},
}

// survey is all that a route needs of a cache, for another process to read.
type survey struct {
	Cache ops.Handle
	Pool  ops.Site
	// Model says, for people, all that two caches must agree on.
	Model                                       string
	Layers, Heads                               share
	SeqLens                                     []int64
	Planes, RowBytes, TokensPerBlock, MaxBlocks int64
	Table                                       []uint32
}

func surveyOf(c ops.Call, k ops.Ref[*cache]) (survey, error) {
	t, err := k.Get().checkedTable(c)
	if err != nil {
		return survey{}, err
	}
	s := survey{
		Cache: k.Handle, Pool: ops.Site{Proc: k.Proc, Address: k.Get().pools[0].Span.Address},
		Layers: t.layers, Heads: t.heads, SeqLens: t.seqLens, Table: make([]uint32, len(t.all)),
		Planes: t.planes, RowBytes: t.rowBytes(), TokensPerBlock: t.tokensPerBlock, MaxBlocks: t.maxBlocks,
		Model: fmt.Sprintf("%d layers × %d planes × %d heads × %d %s", t.layers.Total, t.planes, t.heads.Total, t.headSize, t.dtype),
	}
	for i, e := range t.all {
		s.Table[i] = uint32(e)
	}
	return s, nil
}

func newRoute(from, to survey, givenSeqs, givenLayers ops.Opt[[]int64]) (r *route, pieces int64, err error) {
	if from.Model != to.Model {
		return nil, 0, ops.Errorf(ops.Invalid, "the caches are not of one model: from has %s; to has %s", from.Model, to.Model)
	}
	seqs, err := choose(givenSeqs, int64(min(len(from.SeqLens), len(to.SeqLens))), "there is no sequence %d among the %d that both caches have")
	if err != nil {
		return nil, 0, err
	}
	layers, err := choose(givenLayers, from.Layers.Total, "there is no layer %d in a model of %d")
	if err != nil {
		return nil, 0, err
	}
	heads := from.Heads.common(to.Heads)
	layers = slices.DeleteFunc(layers, func(layer int64) bool {
		return heads.Count == 0 || !from.Layers.holds(layer) || !to.Layers.holds(layer)
	})
	lengths := make([]int64, len(seqs))
	for i, seq := range seqs {
		lengths[i] = min(from.SeqLens[seq], to.SeqLens[seq])
	}

	r = &route{ends: routeEnds{from.end(layers, seqs, lengths, heads), to.end(layers, seqs, lengths, heads)}}
	r.Source, r.Target = from.Pool, to.Pool
	if pieces, err = r.findPieces(); err != nil {
		return nil, 0, err
	}
	var detail bytes.Buffer
	err = gob.NewEncoder(&detail).Encode(r.ends)
	r.Detail = detail.Bytes()
	return r, pieces, err
}

// choose gives the numbers below count that are given, or else all, once each and in order.
func choose(given ops.Opt[[]int64], count int64, absent string) ([]int64, error) {
	if !given.Set {
		all := make([]int64, count)
		for n := range count {
			all[n] = n
		}
		return all, nil
	}
	chosen := slices.Compact(slices.Sorted(slices.Values(given.Value)))
	if last := len(chosen) - 1; last >= 0 && chosen[last] >= count {
		return nil, ops.Errorf(ops.Invalid, absent, chosen[last], count)
	}
	return chosen, nil
}

func (s survey) end(layers, seqs, lengths []int64, heads share) routeEnd {
	rows := device.Packing{
		Lengths: lengths, Layers: int64(len(layers)), Planes: s.Planes, RowBytes: s.RowBytes, TokensPerBlock: s.TokensPerBlock,
		BlockHeads: s.Heads.Count, FirstHead: min(heads.First-s.Heads.First, s.Heads.Count), Heads: heads.Count,
	}
	var laneBlocks int64
	for _, length := range lengths {
		laneBlocks += (length + s.TokensPerBlock - 1) / s.TokensPerBlock
	}
	rows.Blocks = make([]uint32, 0, rows.Layers*s.Planes*laneBlocks)
	for _, layer := range layers {
		for i, seq := range seqs {
			for plane := range s.Planes {
				first := (((layer-s.Layers.First)*int64(len(s.SeqLens))+seq)*s.Planes + plane) * s.MaxBlocks
				rows.Blocks = append(rows.Blocks, s.Table[first:][:(lengths[i]+s.TokensPerBlock-1)/s.TokensPerBlock]...)
			}
		}
	}
	return routeEnd{s.Cache, rows}
}
