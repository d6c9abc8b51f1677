package kv

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"maps"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/internal/stretch"
)

// maxPieces bounds the list that a route gives to one-sided transfers. Kernels need no list.
const maxPieces = 1 << 22

// route is the rows that two caches both hold, and where each held them when the route was made.
// Its Rows has each cache's pools at their addresses in that cache's process.
type route struct {
	ops.Route
	// ends reaches other processes encoded in the route's Detail.
	ends routeEnds
	// mapped is the source's pools, once kv.copy has mapped them into this process.
	mapped *mappedPools
}

type routeEnds struct {
	From, To ops.Handle
	// Exported is set if the source lies in another process than the target, in a case that may have a kv.copy.
	Exported exportedPools
}

// Kind implements [ops.Resource].
func (*route) Kind() ops.Kind { return ops.RouteKind }

// Ends implements [ops.Linking].
func (r *route) Ends() []ops.Handle { return []ops.Handle{r.ends.From, r.ends.To} }

// Restore implements [ops.Copy].
func (r *route) Restore(description []byte) error {
	if err := r.Route.Restore(description); err != nil {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(r.Detail)).Decode(&r.ends)
}

type routeArgs struct {
	From        ops.Ref[*cache]    `arg:"from" is:"read,shared" help:"The source cache."`
	To          ops.Ref[*cache]    `arg:"to" is:"read,shared" help:"The target cache, in any process."`
	Seqs        ops.Opt[[]int64]   `arg:"seqs" help:"The sequences to move. The default is every sequence that both caches have."`
	Layers      ops.Opt[[]int64]   `arg:"layers" help:"The layers to move, numbered as in the whole model. The default is all."`
	Tokens      ops.Opt[tokensArg] `arg:"tokens" help:"The range of tokens to move in each sequence. The default is every token that both caches hold."`
	WholeBlocks bool               `arg:"whole_blocks" default:"false" help:"Also moves the rest of each sequence's last block, as serving stacks do. If the block sizes differ, it stops where the first of the two blocks ends."`
}

type tokensArg struct {
	From ops.Opt[int64] `arg:"from" max:"2147483647" help:"The first token, from 0."`
	To   ops.Opt[int64] `arg:"to" max:"2147483647" help:"The last token, which is included."`
}

type routeResult struct {
	Self   ops.Ref[*route] `result:"self" help:"The route, which any process can use."`
	Bytes  int64           `result:"bytes" help:"The size of its rows, which may be 0."`
	Pieces int64           `result:"pieces" help:"The number of descriptors: ranges that are contiguous in both caches."`
}

var routeOp = &ops.Spec[routeArgs, routeResult]{
	Name: "kv.route",
	Help: "Plans a KV transfer: finds the rows that two caches both hold, from their current block tables.",
	Notes: "The caches must belong to the same model, and may differ in layouts, shards, blocks and lengths. A route " +
		"can be the `pieces` of a UCX or NIXL transfer from `from.pools` to `to.pools`. Rows in a secondary pool " +
		"are then `invalid`.",
	Check: func(a routeArgs) error {
		if t := a.Tokens.Value; t.To.Set && t.From.Value > t.To.Value {
			return ops.Mistakef("tokens", "tokens runs from %d back to %d", t.From.Value, t.To.Value)
		}
		return nil
	},
	Parts: []ops.Handler{outlinePart, routePart, relayPart},
	Coordinate: func(co ops.Coordinator, a routeArgs) (routeResult, error) {
		args := routePartArgs{Args: a}
		if a.To.Proc != a.From.Proc {
			to, err := outlinePart.Call(co, a.To.Proc, a)
			if err != nil {
				return routeResult{}, err
			}
			args.To = &to
		}
		made, err := routePart.Call(co, a.From.Proc, args)
		if err == nil && made.Sources != nil {
			_, err = relayPart.Call(co, a.To.Proc, relayArgs{To: a.To, Sources: made.Sources})
		}
		return made.Result, err
	},
}

// outlinePart runs in the target's process, and describes the target.
var outlinePart = &ops.Part[routeArgs, cacheOutline]{Name: "kv.route/outline", Run: outlineTarget}

// outlineTarget describes the target, and notes there that a route leads to it.
func outlineTarget(c ops.Call, a routeArgs) (cacheOutline, error) {
	target := a.To.Get()
	if a.From.Handle != a.To.Handle {
		target.filled.routedTo = true
		target.sources[a.From.Handle] = true
	}
	return outlineOf(c, target)
}

type routePartArgs struct {
	Args routeArgs
	// To is nil if the target lies in the source's process, so that its table need not travel.
	To *cacheOutline
}

type madeRoute struct {
	Result routeResult
	// Sources lists the caches from which routes have led to the route's own source.
	Sources []ops.Handle
}

// routePart runs in the source's process, and makes the route.
var routePart = &ops.Part[routePartArgs, madeRoute]{
	Name: "kv.route/make",
	Run: func(c ops.Call, a routePartArgs) (madeRoute, error) {
		if a.To == nil {
			to, err := outlineTarget(c, a.Args)
			if err != nil {
				return madeRoute{}, err
			}
			a.To = &to
		}
		source := a.Args.From.Get()
		from, err := outlineOf(c, source)
		if err != nil {
			return madeRoute{}, err
		}
		r, err := newRoute(c, &from, a.To, a.Args)
		if err != nil {
			return madeRoute{}, err
		}
		pieces := stretch.Count(r.Rows)
		r.Refusal = whyNoPieces(r.Rows, pieces)
		return madeRoute{
			Result:  routeResult{Self: ops.Hold(c, r, ops.Lifetime{}), Bytes: r.Rows.Bytes(), Pieces: pieces},
			Sources: slices.Collect(maps.Keys(source.sources)),
		}, nil
	},
}

type relayArgs struct {
	To      ops.Ref[*cache]
	Sources []ops.Handle
}

// relayPart tells the target of the caches whose rows may reach it by way of the route's source.
var relayPart = &ops.Part[relayArgs, ops.None]{
	Name: "kv.route/relay",
	Run: func(_ ops.Call, a relayArgs) (ops.None, error) {
		for _, source := range a.Sources {
			if source != a.To.Handle {
				a.To.Get().sources[source] = true
			}
		}
		return ops.None{}, nil
	},
}

func newRoute(c ops.Call, from, to *cacheOutline, a routeArgs) (*route, error) {
	rows, err := findCommonRows(from, to, a)
	if err != nil {
		return nil, err
	}
	r := &route{ends: routeEnds{From: from.Cache, To: to.Cache}}
	r.Source, r.Target = from.site(), to.site()
	r.Rows = &device.Transfer{RowSet: rows.RowSet, From: from.side(rows), To: to.side(rows)}
	var written blockSet
	if repeated := written.add(r.Rows.To.Entries); repeated != nil {
		return nil, ops.Errorf(ops.Invalid,
			"the route would write %s twice, since the target's table shares it "+
				"(choose one of its sequences with seqs)",
			blockName(to.OneTable, repeated[0]))
	}

	if from.Cache.Proc != to.Cache.Proc && c.Settings().Needs.Has(ops.NeedSharing) {
		if r.ends.Exported, err = exportPools(c, from.Pools); err != nil {
			return nil, err
		}
	}
	var detail bytes.Buffer
	if err := gob.NewEncoder(&detail).Encode(r.ends); err != nil {
		return nil, err
	}
	r.Detail = detail.Bytes()
	return r, nil
}

// whyNoPieces says why a route's stretches cannot serve as the pieces of a transfer, or gives "".
func whyNoPieces(rows *device.Transfer, pieces int64) string {
	inSecondary := func(e uint32) bool { return entry(e).pool() == secondary }
	switch {
	case slices.ContainsFunc(rows.From.Entries, inSecondary), slices.ContainsFunc(rows.To.Entries, inSecondary):
		return "the route has rows in a secondary pool, and pieces lead from one primary pool to another " +
			"(kv.pack takes any route)"
	case pieces > maxPieces:
		return fmt.Sprintf("the route has %d pieces, and a transfer takes at most %d (kv.pack takes any route)",
			pieces, maxPieces)
	default:
		return ""
	}
}
