package kv

import (
	"bytes"
	"cmp"
	"maps"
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
	a.Layers, a.Planes = rapid.Int64Range(1, 5).Draw(t, "layers"), rapid.Int64Range(1, 2).Draw(t, "planes")
	a.Heads, a.HeadSize = rapid.SampledFrom([]int64{1, 2, 3, 4, 6}).Draw(t, "heads"), rapid.Int64Range(4, 9).Draw(t, "head_size")
	return a
}

func drawSplit(t *rapid.T, a cacheArgs) (ranks []cacheArgs) {
	tp := rapid.Int64Range(1, 8).Filter(func(tp int64) bool { return tp%a.Heads == 0 || a.Heads%tp == 0 }).Draw(t, "tp")
	pp := rapid.Int64Range(1, min(3, a.Layers)).Draw(t, "pp")
	a.TokensPerBlock = 1 << rapid.IntRange(0, 5).Draw(t, "log2 tokens_per_block")
	a.Blocks.Order = ops.Some(rapid.SampledFrom([]blockOrder{"linear", shuffled}).Draw(t, "blocks"))
	a.Secondary = ops.Some(rapid.SampledFrom([]float64{0, 0, 0.4}).Draw(t, "secondary"))
	a.Seed = ops.Some(rapid.Int64Range(0, 2).Draw(t, "seed"))
	for rank := range tp * pp {
		a.Shard = ops.Some(shard{tp, pp, rank})
		ranks = append(ranks, a)
	}
	return ranks
}

func (r *rig) route(a routeArgs) (routeResult, error) { return optest.Try(r.Local, routeOp, a) }

// move works on a copy of the route, as another process would.
func (r *rig) move(original routeResult, buffer ops.Ref[*ops.Buffer], way direction) {
	var copied route
	r.Must(copied.Restore(original.Self.Get().Describe()))
	_, err := moveOnce(r, &copied, buffer, way)
	r.Must(err)
}

func (r *rig) buffer(m device.Memory, size int64) ops.Ref[*ops.Buffer] {
	b, err := memory.Alloc(r, memory.Request{Memory: m, Shape: []int64{size}, Guard: 64})
	r.Must(err)
	return ops.Hold(r, b, ops.Lifetime{})
}

// unlikeModel names the first element of the cache that is not the model's, or gives "".
func (r *rig) unlikeModel(k cacheResult, n, limit int64) string {
	actual, expected, err := k.Self.Get().Model(r, n)
	r.Must(err)
	have, want := r.readAll(actual, limit), r.readAll(expected, limit)
	for i := range want {
		if have[i] != want[i] {
			return actual.Place(int64(i))
		}
	}
	return ""
}

func TestRoutesBringEveryRankToTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, a := newRig(t), drawModel(t)
		var sources []cacheResult
		for _, rank := range drawSplit(t, withModel(a, 1)) {
			sources = append(sources, do(r, cacheOp, rank))
		}
		byPieces := rapid.Bool().Draw(t, "by pieces")
		for _, rank := range drawSplit(t, a) {
			target := do(r, cacheOp, rank)
			if slices.Max(a.SeqLens.Value) > 0 && r.unlikeModel(target, 1, 1<<20) == "" {
				t.Fatal("a random cache passes for the model")
			}
			for _, source := range sources {
				way, err := r.route(routeArgs{From: source.Self, To: target.Self})
				r.Must(err)
				var route ops.Route
				r.Must(route.Restore(way.Self.Get().Describe()))
				if byPieces && route.Refusal == "" {
					from, to := host.Bytes(source.Pool.Self.Get().Span), host.Bytes(target.Pool.Self.Get().Span)
					for _, m := range route.Moves {
						copy(to[m.To:][:m.Size], from[m.From:][:m.Size])
					}
					continue
				}
				packed := r.buffer(device.Global, way.Bytes)
				r.move(way, packed, pack)
				r.move(way, packed, unpack)
			}
			if place := r.unlikeModel(target, 1, 2*rapid.Int64Range(20, 3000).Draw(t, "window")); place != "" {
				t.Fatalf("rank %+v is wrong at %s", rank.Shard.Value, place)
			}
		}
	})
}

func TestRoutesHoldTheRowsThatBothCachesHave(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, a := newRig(t), drawModel(t)
		b := a
		if rapid.Bool().Draw(t, "other lengths") {
			b.SeqLens = drawModel(t).SeqLens
		}
		from, to := do(r, cacheOp, rapid.SampledFrom(drawSplit(t, a)).Draw(t, "from")), do(r, cacheOp, rapid.SampledFrom(drawSplit(t, b)).Draw(t, "to"))
		args, batch := routeArgs{From: from.Self, To: to.Self}, int64(min(len(a.SeqLens.Value), len(b.SeqLens.Value)))
		args.Seqs.Value, args.Seqs.Set = rapid.SliceOfN(rapid.Int64Range(0, batch-1), 0, 3).Draw(t, "seqs"), rapid.Bool().Draw(t, "has seqs")
		args.Layers.Value, args.Layers.Set = rapid.SliceOfN(rapid.Int64Range(0, a.Layers-1), 0, 4).Draw(t, "layers"), rapid.Bool().Draw(t, "has layers")

		var want []byte
		// sourceOf has the address of each row of the target, and that of its row in the source.
		sourceOf, rowBytes := map[uint64]uint64{}, 2*a.HeadSize
		for n := range a.Layers * batch * a.Planes * a.Heads * 40 {
			at := rowArgs{Token: n % 40, Head: n / 40 % a.Heads, Plane: planeNames[n/40/a.Heads%a.Planes], Seq: n / 40 / a.Heads / a.Planes % batch, Layer: ops.Some(n / 40 / a.Heads / a.Planes / batch)}
			if args.Seqs.Set && !slices.Contains(args.Seqs.Value, at.Seq) || args.Layers.Set && !slices.Contains(args.Layers.Value, at.Layer.Value) {
				continue
			}
			source, sourceErr := from.Self.Get().row(r, at)
			target, targetErr := to.Self.Get().row(r, at)
			if sourceErr == nil && targetErr == nil {
				want, sourceOf[target.Span.Address] = append(want, host.Bytes(source.Span)...), source.Span.Address
			}
		}
		pieces := int64(len(sourceOf))
		for target, source := range maps.All(sourceOf) {
			if sourceOf[target+uint64(rowBytes)] == source+uint64(rowBytes) {
				pieces--
			}
		}

		got, err := r.route(args)
		r.Must(err)
		if route := got.Self.Get(); got.Bytes != int64(len(want)) || got.Pieces != pieces || route.Refusal == "" && int64(len(route.Moves)) != pieces {
			t.Fatalf("got %d bytes in %d pieces, of which %d are listed; want %d in %d", got.Bytes, got.Pieces, len(route.Moves), len(want), pieces)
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
		_, err = ops.Pieces{Route: ops.Some(ops.Hold(r, &way.Self.Get().Route, ops.Lifetime{}))}.Resolve(false, 1<<20, 1<<20)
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
		"overlaps block 0":                  from.Pool.Self,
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
	if place := r.unlikeModel(to, 1, 1<<20); place != "" {
		t.Errorf("wrong at %s", place)
	}
	_, err = r.route(routeArgs{From: from.Self, To: to.Self})
	wantError(t, err, ops.Invalid, false, "overwritten")
}

func TestAPieceEndsWithItsPool(t *testing.T) {
	r, split := newRig(t), smallCache(8)
	withTable([][]int64{{0, 0x80000001}, {2, 3}})(&split)
	a, b := do(r, cacheOp, split).Self, do(r, cacheOp, smallCache(8)).Self
	for _, args := range []routeArgs{{From: a, To: b}, {From: b, To: a}} {
		if way, err := r.route(args); err != nil || way.Pieces != 3 {
			t.Errorf("got %d pieces, %v", way.Pieces, err)
		}
	}
}

func TestTargetsAreSortedByEveryBit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var blocks []targetBlock
		for i, e := range rapid.SliceOf(rapid.Uint32()).Draw(t, "entries") {
			blocks = append(blocks, targetBlock{entry: entry(e), source: int32(i)})
		}
		want := slices.SortedStableFunc(slices.Values(blocks), func(a, b targetBlock) int { return cmp.Compare(a.entry, b.entry) })
		if got := sortedByEntry(blocks); !slices.Equal(got, want) {
			t.Fatalf("got %v", got)
		}
	})
}
