package kv

import (
	"bytes"
	"encoding/gob"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// route is the rows that two caches both hold, and where each held them when the route was made.
type route struct {
	ops.Route
	// ends reaches other processes encoded in the route's Detail.
	ends routeEnds
}

type routeEnds struct{ From, To routeEnd }

// routeEnd is a cache, and the route's rows in it. The spans of Rows are set only when rows move.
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
		"As the pieces of a write or a read, a route leads from `from.pool` to `to.pool`; " +
		"rows in a secondary pool are then `invalid`.",
	Parts: []ops.Handler{outlinePart, routePart},
	Coordinate: func(co ops.Coordinator, a routeArgs) (routeResult, error) {
		to, err := outlinePart.Call(co, a.To.Proc, a)
		if err != nil {
			return routeResult{}, err
		}
		return routePart.Call(co, a.From.Proc, routePartArgs{Args: a, To: to})
	},
}

// outlinePart runs in the target's process, and describes the target.
var outlinePart = &ops.Part[routeArgs, cacheOutline]{
	Name: "kv.route/outline",
	Run: func(c ops.Call, a routeArgs) (cacheOutline, error) {
		if a.From.Handle != a.To.Handle {
			a.To.Get().targeted = true
		}
		return outlineOf(c, a.To)
	},
}

type routePartArgs struct {
	Args routeArgs
	To   cacheOutline
}

// routePart runs in the source's process, and makes the route.
var routePart = &ops.Part[routePartArgs, routeResult]{
	Name: "kv.route/make",
	Run: func(c ops.Call, a routePartArgs) (routeResult, error) {
		from, err := outlineOf(c, a.Args.From)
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

// newRoute finds the rows that both caches hold, and counts the stretches that are contiguous in both.
func newRoute(from, to cacheOutline, givenSeqs, givenLayers ops.Opt[[]int64]) (r *route, pieces int64, err error) {
	rows, err := findCommonRows(from, to, givenSeqs, givenLayers)
	if err != nil {
		return nil, 0, err
	}
	r = &route{
		Route: ops.Route{Source: from.Pool, Target: to.Pool},
		ends:  routeEnds{From: from.end(rows), To: to.end(rows)},
	}
	if pieces, err = r.findPieces(); err != nil {
		return nil, 0, err
	}
	var detail bytes.Buffer
	if err := gob.NewEncoder(&detail).Encode(r.ends); err != nil {
		return nil, 0, err
	}
	r.Detail = detail.Bytes()
	return r, pieces, nil
}

// commonRows says which rows a route has. Layers and heads are counted in the whole model.
type commonRows struct {
	layers, seqs []int64
	// lengths has the number of tokens of each sequence in seqs.
	lengths []int64
	heads   share
}

func findCommonRows(from, to cacheOutline, givenSeqs, givenLayers ops.Opt[[]int64]) (commonRows, error) {
	if from.Model != to.Model {
		return commonRows{}, ops.Errorf(ops.Invalid, "the caches are not of one model: from has %s; to has %s",
			from.Model, to.Model)
	}
	commonBatch := int64(min(len(from.SeqLens), len(to.SeqLens)))
	seqs, err := choose(givenSeqs, commonBatch, "there is no sequence %d among the %d that both caches have")
	if err != nil {
		return commonRows{}, err
	}
	layers, err := choose(givenLayers, from.Layers.Total, "there is no layer %d in a model of %d")
	if err != nil {
		return commonRows{}, err
	}

	// Caches with no head in common get no layers, so that their route lists no blocks.
	heads := from.Heads.common(to.Heads)
	layers = slices.DeleteFunc(layers, func(layer int64) bool {
		return heads.Count == 0 || !from.Layers.holds(layer) || !to.Layers.holds(layer)
	})
	lengths := make([]int64, len(seqs))
	for i, seq := range seqs {
		lengths[i] = min(from.SeqLens[seq], to.SeqLens[seq])
	}
	return commonRows{layers: layers, seqs: seqs, lengths: lengths, heads: heads}, nil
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
