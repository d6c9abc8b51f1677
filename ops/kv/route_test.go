package kv

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
	"scenariorunner/ops/optest"
)

func withModel(a cacheArgs, n int64) cacheArgs {
	a.Fill = cacheFill{Recipe: ops.Some(ops.ModelRecipe{Model: ops.Some(n)})}
	return a
}

// drawModel gives a cache of a whole model, of which drawSplit gives the ranks.
func drawModel(t *rapid.T) cacheArgs {
	a := smallCache(rapid.SliceOfN(rapid.Int64Range(0, 40), 1, 3).Draw(t, "seq_lens")...)
	a.Layers = rapid.Int64Range(1, 5).Draw(t, "layers")
	a.Planes = rapid.Int64Range(1, 2).Draw(t, "planes")
	a.Heads = rapid.SampledFrom([]int64{1, 2, 3, 4, 6}).Draw(t, "heads")
	a.HeadSize = rapid.Int64Range(4, 9).Draw(t, "head_size")
	return a
}

func drawSplit(t *rapid.T, a cacheArgs) []cacheArgs {
	splitsHeads := func(tp int64) bool { return tp%a.Heads == 0 || a.Heads%tp == 0 }
	tp := rapid.Int64Range(1, 8).Filter(splitsHeads).Draw(t, "tp")
	pp := rapid.Int64Range(1, min(3, a.Layers)).Draw(t, "pp")
	a.TokensPerBlock = rapid.Int64Range(1, 32).Draw(t, "tokens_per_block")
	a.Blocks = drawBlockOrder(t)
	a.Secondary = ops.Some(rapid.SampledFrom([]float64{0, 0, 0.4}).Draw(t, "secondary"))
	a.Seed = ops.Some(rapid.Int64Range(0, 2).Draw(t, "seed"))

	var ranks []cacheArgs
	for rank := range tp * pp {
		a.Shard = ops.Some(shard{TP: tp, PP: pp, Rank: rank})
		ranks = append(ranks, a)
	}
	return ranks
}

func (r *rig) route(a routeArgs) (routeResult, error) { return optest.Try(r.Local, routeOp, a) }

// move works on a copy of the route, as another process would.
func (r *rig) move(original routeResult, buffer ops.Ref[*ops.Buffer], way direction) {
	var copied route
	r.Must(copied.Restore(original.Self.Get().Describe()))
	_, err := moveOnce(r, &copied, way, buffer)
	r.Must(err)
}

// pieces lists the pieces of a write along a route, as another family in another process gets them.
func (r *rig) pieces(original routeResult) []ops.Piece {
	copied := &ops.Route{}
	r.Must(copied.Restore(original.Self.Get().Describe()))
	pieces, err := ops.Pieces{Route: ops.Some(ops.Hold(r, copied, ops.Lifetime{}))}.Resolve(false, 1<<40, 1<<40)
	r.Must(err)
	return pieces
}

func (r *rig) buffer(m device.Memory, size int64) ops.Ref[*ops.Buffer] {
	b, err := memory.Alloc(r, memory.Request{Memory: m, Shape: []int64{size}, Guard: 64})
	r.Must(err)
	return ops.Hold(r, b, ops.Lifetime{})
}

func TestRoutesBringEveryRankToTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRig(t)
		a := drawModel(t)
		var sources []cacheResult
		for _, rank := range drawSplit(t, withModel(a, 1)) {
			sources = append(sources, do(r, cacheOp, rank))
		}
		byPieces := rapid.Bool().Draw(t, "by pieces")
		for _, rank := range drawSplit(t, a) {
			target := do(r, cacheOp, rank)
			if slices.Max(a.SeqLens.Value) > 0 && r.unlikeModel(target, 1) == "" {
				t.Fatal("a random cache passes for the model")
			}
			for _, source := range sources {
				way, err := r.route(routeArgs{From: source.Self, To: target.Self})
				r.Must(err)
				if byPieces && way.Self.Get().Refusal == "" {
					from := host.Bytes(source.Pool.Value.Self.Get().Span)
					to := host.Bytes(target.Pool.Value.Self.Get().Span)
					for _, p := range r.pieces(way) {
						copy(to[p.Remote:][:p.Size], from[p.Local:][:p.Size])
					}
					continue
				}
				packed := r.buffer(device.Global, way.Bytes)
				r.move(way, packed, pack)
				r.move(way, packed, unpack)
			}
			if place := r.unlikeModel(target, 1); place != "" {
				t.Fatalf("rank %+v is wrong at %s", rank.Shard.Value, place)
			}
		}
	})
}

// drawNarrowing draws a route's seqs or layers, which may be left out: up to most numbers below count.
func drawNarrowing(t *rapid.T, name string, count int64, most int) ops.Opt[[]int64] {
	return ops.Opt[[]int64]{
		Value: rapid.SliceOfN(rapid.Int64Range(0, count-1), 0, most).Draw(t, name),
		Set:   rapid.Bool().Draw(t, "has "+name),
	}
}

// rowsInPackedOrder lists every row that a route could have in a model of drawModel, whatever the ranks hold.
func rowsInPackedOrder(model cacheArgs, batch int64, route routeArgs) []rowArgs {
	takes := func(given ops.Opt[[]int64], n int64) bool { return !given.Set || slices.Contains(given.Value, n) }
	var rows []rowArgs
	for layer := range model.Layers {
		for seq := range batch {
			if !takes(route.Layers, layer) || !takes(route.Seqs, seq) {
				continue
			}
			for _, plane := range planeNames[:model.Planes] {
				for head := range model.Heads {
					for token := range int64(40) {
						row := rowArgs{Layer: ops.Some(layer), Seq: seq, Plane: plane, Head: head, Token: token}
						rows = append(rows, row)
					}
				}
			}
		}
	}
	return rows
}

func TestRoutesHoldTheRowsThatBothCachesHave(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRig(t)
		fromModel := drawModel(t)
		toModel := fromModel
		if rapid.Bool().Draw(t, "other lengths") {
			toModel.SeqLens = drawModel(t).SeqLens
		}
		from := do(r, cacheOp, rapid.SampledFrom(drawSplit(t, fromModel)).Draw(t, "from")).Self
		to := do(r, cacheOp, rapid.SampledFrom(drawSplit(t, toModel)).Draw(t, "to")).Self
		batch := int64(min(len(fromModel.SeqLens.Value), len(toModel.SeqLens.Value)))
		args := routeArgs{
			From:   from,
			To:     to,
			Seqs:   drawNarrowing(t, "seqs", batch, 3),
			Layers: drawNarrowing(t, "layers", fromModel.Layers, 4),
		}

		// kv.row tells which rows both caches have, and where.
		var want []byte
		// sourceOf maps the address of each row of the target to the address of that row in the source.
		sourceOf := map[uint64]uint64{}
		for _, at := range rowsInPackedOrder(fromModel, batch, args) {
			source, sourceErr := from.Get().row(r, at)
			target, targetErr := to.Get().row(r, at)
			if sourceErr == nil && targetErr == nil {
				want = append(want, host.Bytes(source.Span)...)
				sourceOf[target.Span.Address] = source.Span.Address
			}
		}
		// A piece ends at each row that is not followed by the same row on both sides.
		var pieces int64
		rowBytes := uint64(2 * fromModel.HeadSize)
		for target, source := range sourceOf {
			if sourceOf[target+rowBytes] != source+rowBytes {
				pieces++
			}
		}

		got, err := r.route(args)
		r.Must(err)
		listed := pieces
		if got.Self.Get().Refusal == "" {
			listed = int64(len(r.pieces(got)))
		}
		if got.Bytes != int64(len(want)) || got.Pieces != pieces || listed != pieces {
			t.Fatalf("got %d bytes in %d pieces, of which %d are listed; want %d in %d",
				got.Bytes, got.Pieces, listed, len(want), pieces)
		}
		packed := r.buffer(device.Pinned, got.Bytes)
		r.move(got, packed, pack)
		if !bytes.Equal(r.read(packed.Get().Span), want) {
			t.Fatal("the rows are not packed in the order layer, sequence, plane, head, token")
		}
	})
}

func TestRouteRefusals(t *testing.T) {
	r := newRig(t)
	plain := do(r, cacheOp, smallCache(6)).Self
	changed := func(change func(*cacheArgs)) ops.Ref[*cache] {
		a := smallCache(6)
		change(&a)
		return do(r, cacheOp, a).Self
	}
	shared := changed(withTable([][]int64{{0, 1}, {0, 2}}))
	for text, a := range map[string]routeArgs{
		"to has 2 layers":                   {From: plain, To: changed(func(a *cacheArgs) { a.Layers = 2 })},
		"2 heads × 4 bf16":                  {From: plain, To: changed(func(a *cacheArgs) { a.DType = ops.BF16 })},
		"no sequence 1":                     {From: plain, To: plain, Seqs: ops.Some([]int64{1, 0})},
		"no layer 1":                        {From: plain, To: plain, Layers: ops.Some([]int64{1})},
		"block 0 of the primary pool twice": {From: plain, To: shared},
	} {
		_, err := r.route(a)
		wantError(t, err, ops.Invalid, false, text)
	}
	_, err := r.route(routeArgs{From: shared, To: plain})
	r.Must(err)

	offloaded := changed(func(a *cacheArgs) { a.Secondary = ops.Some(0.25) })
	for _, a := range []routeArgs{{From: plain, To: offloaded}, {From: offloaded, To: plain}} {
		way, err := r.route(a)
		r.Must(err)
		held := ops.Hold(r, &way.Self.Get().Route, ops.Lifetime{})
		_, err = ops.Pieces{Route: ops.Some(held)}.Resolve(false, 1<<20, 1<<20)
		wantError(t, err, ops.Invalid, false, "secondary pool")
	}
}

func TestPackRefusals(t *testing.T) {
	r := newRig(t)
	from, to := do(r, cacheOp, smallCache(8)), do(r, cacheOp, smallCache(8))
	way, err := r.route(routeArgs{From: from.Self, To: to.Self})
	r.Must(err)
	elsewhere := r.buffer(device.Global, way.Bytes)
	elsewhere.Proc = "peer"
	for text, buffer := range map[string]ops.Ref[*ops.Buffer]{
		"host memory":                       r.buffer(device.Host, way.Bytes),
		"has 256 bytes, and the buffer 257": r.buffer(device.Global, 257),
		"the buffer in peer":                elsewhere,
		"overlaps block 0":                  from.Pool.Value.Self,
	} {
		_, err := packOp.Run(r, packArgs{way.Self, buffer})
		wantError(t, err, ops.Invalid, false, text)
	}
	r.Must(r.Release(to.Self.Get()))
	_, err = unpackOp.Run(r, unpackArgs{way.Self, r.buffer(device.Global, way.Bytes)})
	wantError(t, err, ops.Stale, false, "target")
}

func TestRouteKeepsTheTablesOfItsTime(t *testing.T) {
	r := newRig(t)
	from, to := do(r, cacheOp, withModel(smallCache(6), 1)), do(r, cacheOp, smallCache(6))
	way, err := r.route(routeArgs{From: from.Self, To: to.Self})
	r.Must(err)
	r.Must(from.Table.Self.Get().Write(r, 0, bytes.Repeat([]byte{0xff}, 16)))
	packed := r.buffer(device.Global, way.Bytes)
	r.move(way, packed, pack)
	r.move(way, packed, unpack)
	if place := r.unlikeModel(to, 1); place != "" {
		t.Errorf("wrong at %s", place)
	}
	_, err = r.route(routeArgs{From: from.Self, To: to.Self})
	wantError(t, err, ops.Invalid, false, "overwritten")
}

func TestAPieceEndsWithItsPool(t *testing.T) {
	r := newRig(t)
	split := smallCache(8)
	withTable([][]int64{{0, 0x80000001}, {2, 3}})(&split)
	a, b := do(r, cacheOp, split).Self, do(r, cacheOp, smallCache(8)).Self
	for _, args := range []routeArgs{{From: a, To: b}, {From: b, To: a}} {
		if way, err := r.route(args); err != nil || way.Pieces != 3 {
			t.Errorf("got %d pieces, %v", way.Pieces, err)
		}
	}
}
