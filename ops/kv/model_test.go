package kv

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"scenariorunner/native/host"
	"scenariorunner/ops"
)

func TestSplits(t *testing.T) {
	for _, test := range []struct {
		shard
		layers, heads []int64
	}{
		{shard{TP: 1, PP: 1, Rank: 0}, []int64{0, 1, 2, 3, 4}, []int64{0, 1, 2, 3}},
		{shard{TP: 2, PP: 2, Rank: 1}, []int64{0, 1, 2}, []int64{2, 3}},
		{shard{TP: 2, PP: 2, Rank: 2}, []int64{3, 4}, []int64{0, 1}},
		{shard{TP: 8, PP: 3, Rank: 13}, []int64{2, 3}, []int64{2}},
		{shard{TP: 12, PP: 5, Rank: 59}, []int64{4}, []int64{3}},
	} {
		layers, heads, err := test.split(5, 4)
		wantLayers := share{First: test.layers[0], Count: int64(len(test.layers)), Total: 5}
		wantHeads := share{First: test.heads[0], Count: int64(len(test.heads)), Total: 4}
		if err != nil || layers != wantLayers || heads != wantHeads {
			t.Errorf("%+v holds %+v and %+v, %v", test.shard, layers, heads, err)
		}
		oracleLayers := layersOf(test.shard, 5)
		oracleHeads := headsOf(test.shard, 4)
		if !slices.Equal(oracleLayers, test.layers) || !slices.Equal(oracleHeads, test.heads) {
			t.Errorf("the oracle gives %+v the layers %v and the heads %v", test.shard, oracleLayers, oracleHeads)
		}
	}
}

// lastRank holds layers 3 and 4 of 5, and heads 2 and 3 of 4.
func lastRank(seqLens ...int64) cacheArgs {
	a := smallCache(seqLens...)
	a.Layers = 5
	a.Heads = 4
	a.Shard = ops.Some(shard{TP: 2, PP: 2, Rank: 3})
	return a
}

func TestEveryRowOfAModelIsItsOwn(t *testing.T) {
	r := newRig(t)
	seen := map[string]bool{}
	a := smallCache(5, 5)
	a.Layers = 3
	for n := range int64(2) {
		k := do(r, cacheOp, withModel(a, n)).Self.Get()
		for row := range slices.Chunk(r.contents(k, ops.CacheKind, 1<<20), 8) {
			seen[string(row)] = true
		}
	}
	if want := 2 * 3 * 10 * 2 * 2; len(seen) != want {
		t.Errorf("%d rows differ, of %d", len(seen), want)
	}
}

func TestModelSeesEveryByteOfEveryFill(t *testing.T) {
	a := lastRank(6)
	a.MaxTokens = ops.Some[int64](12)
	a.Secondary = ops.Some(0.5)
	a.SecondaryMemory = "pinned"
	a.Blocks.Order = ops.Some(shuffled)
	values := make([]ops.Number, 12*32)
	for i := range values {
		values[i].Int = int64(i)
	}
	for name, fill := range map[string]cacheFill{
		"random":        {},
		"zero":          {Word: ops.Some(ops.FillZero)},
		"another model": withModel(a, 2).Fill,
		"ramp":          recipeFill(ops.FillRecipe{Ramp: ops.Some[int64](3)}),
		"values":        recipeFill(ops.FillRecipe{Values: ops.Some(values)}),
	} {
		r := newRig(t)
		a.Fill = fill
		from := do(r, cacheOp, withModel(a, 1))
		k := do(r, cacheOp, a)
		way, err := r.route(routeArgs{From: from.Self, To: k.Self})
		r.Must(err)
		packed := r.buffer("device", way.Bytes)
		r.move(way, packed, pack)
		r.move(way, packed, unpack)
		if place := r.unlikeModel(k, 1); place != "" {
			t.Errorf("%s: wrong at %s", name, place)
		}
		for pool, buffer := range k.Self.Get().pools {
			data := host.Bytes(buffer.Span)
			for i := 0; i < len(data); i += 7 {
				data[i]++
				if r.unlikeModel(k, 1) == "" {
					t.Fatalf("%s: byte %d of pool %d is not checked", name, i, pool)
				}
				data[i]--
			}
		}
	}
}

func TestModelNamesPlacesInTheWholeModel(t *testing.T) {
	r := newRig(t)
	k := do(r, cacheOp, withModel(lastRank(3, 6), 1))
	lastRow := rowArgs{Cache: k.Self, Layer: ops.Some[int64](4), Seq: 1, Plane: "v", Head: 3, Token: 5}
	row := do(r, rowOp, lastRow).Self.Get().Span
	for offset, want := range map[int64]string{
		2: "layer 4, sequence 1, plane v, head 3, token 5, dim 1",
		8: "token 6 of sequence 1 lies past the sequence's end, and was written, in layer 4, in V, in head 3",
	} {
		host.Bytes(row.Slice(offset, 1))[0]++
		if got := r.unlikeModel(k, 1); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		host.Bytes(row.Slice(offset, 1))[0]--
	}
	for text, at := range map[string]rowArgs{
		"no layer 2 in a cache of layers 3 to 4 of 5": {Cache: k.Self, Layer: ops.Some[int64](2), Head: 2, Plane: "k"},
		"no head 1 in a cache of heads 2 to 3 of 4":   {Cache: k.Self, Head: 1, Plane: "k"},
	} {
		_, err := rowOp.Run(r, at)
		wantError(t, err, ops.Invalid, false, text)
	}
}

func TestModelFollowsANewTable(t *testing.T) {
	r := newRig(t)
	a := withModel(smallCache(4), 1)
	a.Planes = 1
	a.PoolBlocks = ops.Some[int64](2)
	k := do(r, cacheOp, a)
	r.Must(k.Table.Self.Get().Write(r, 0, []byte{1, 0, 0, 0}))
	if place := r.unlikeModel(k, 1); !strings.Contains(place, "8 of 8 rows") {
		t.Errorf("before the block has moved, it is wrong at %q", place)
	}
	pool := host.Bytes(k.Pool.Value.Self.Get().Span)
	copy(pool[64:], pool[:64])
	if place := r.unlikeModel(k, 1); place != "" {
		t.Errorf("wrong at %s", place)
	}
}

func TestModelRefusesSharedBlocks(t *testing.T) {
	r := newRig(t)
	a := smallCache(6)
	withTable([][]int64{{0, 1}, {2, 1}})(&a)
	_, fillErr := cacheOp.Run(r, withModel(a, 1))
	compareErr := r.checkModel(do(r, cacheOp, a), ops.ModelCheck{Model: 1})
	for _, err := range []error{fillErr, compareErr} {
		wantError(t, err, ops.Invalid, false, "block 1 of the primary pool more than once")
	}
}

func TestDrawnListsDifferByLayerAndNotBySplit(t *testing.T) {
	r := newRig(t)
	a := lastRank(200, 300)
	draw := func(a cacheArgs) *selection {
		k := do(r, cacheOp, a).Self
		return do(r, selectOp, selectArgs{Cache: k, Keep: ops.Some[int64](50), Seed: ops.Some[int64](1)}).Self.Get()
	}
	rank := draw(a)
	a.Shard.Set = false
	whole := draw(a)
	// The rank's layer 1 and head 0 are the model's layer 4 and head 2.
	inRank := rank.list(1, 1, 0)
	inWhole := whole.list(4, 1, 2)
	layerBefore := whole.list(3, 1, 2)
	if slices.Equal(layerBefore, inWhole) || !slices.Equal(inRank, inWhole) {
		t.Errorf("the rank has %v; the whole model has %v after %v", inRank, inWhole, layerBefore)
	}
}

func TestLayeredCompactionGivesTheGather(t *testing.T) {
	r := newRig(t)
	k := do(r, cacheOp, lastRank(20, 0, 9)).Self
	kept := r.keep(k, 7)
	want := map[rowArgs][]byte{}
	// n counts through 2 layers × 3 sequences × 2 heads × 2 planes.
	for n := range int64(2 * 3 * 2 * 2) {
		at := rowArgs{Cache: k, Layer: ops.Some(3 + n/12), Seq: n / 4 % 3, Head: 2 + n/2%2, Plane: planeNames[n%2]}
		for slot, token := range kept.Get().list(n/12, at.Seq, at.Head-2) {
			at.Token = int64(token)
			row := r.read(do(r, rowOp, at).Self.Get().Span)
			at.Token = int64(slot)
			want[at] = row
		}
	}
	do(r, compactOp, compactArgs{Cache: k, Selection: kept})
	for at, row := range want {
		if !bytes.Equal(r.read(do(r, rowOp, at).Self.Get().Span), row) {
			t.Fatalf("wrong at %+v", at)
		}
	}
	_, err := compactOp.Run(r, compactArgs{k, kept, kernelArg{Custom: ops.Some(customKernel{})}})
	wantError(t, err, ops.Invalid, false, "the model has 5")
}

func TestListsHaveALeadingLayerOnlyInAModelOfSeveral(t *testing.T) {
	r := newRig(t)
	lists := func(tokens ...int64) [][]indexItem {
		return [][]indexItem{{{List: ops.Some(tokens)}, {List: ops.Some(tokens)}}}
	}
	one := do(r, cacheOp, smallCache(4)).Self
	two := do(r, cacheOp, lastRank(4)).Self
	for text, a := range map[string]selectArgs{
		"since the model has one layer":       {Cache: one, Indices: ops.Some([][][]indexItem{lists(1)})},
		"since the model has several":         {Cache: two, Indices: numbers[indexItem]([][][]int64{{{1}, {2}}})},
		"lists 1 layers, and the cache holds": {Cache: two, Indices: ops.Some([][][]indexItem{lists(1)})},
		"indices[1][0][0][0] is 4, outside":   {Cache: two, Indices: ops.Some([][][]indexItem{lists(1), lists(4)})},
		"the first layer keeps 1":             {Cache: two, Indices: ops.Some([][][]indexItem{lists(1), lists(1, 2)})},
	} {
		_, err := selectOp.Run(r, a)
		wantError(t, err, ops.Invalid, false, text)
	}
}
