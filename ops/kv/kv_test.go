package kv

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/kernel"
)

func wantError(t *testing.T, err error, code ops.Code, mistake bool, text string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %q", text)
	}
	got := ops.Classify(err)
	if got.Code != code || got.Mistake != mistake || !strings.Contains(got.Message, text) {
		t.Errorf("got %+v, want %s with %q (a mistake: %v)", *got, code, text, mistake)
	}
}

func withTable(table ...[][]int64) func(*cacheArgs) {
	return func(a *cacheArgs) { a.Blocks.Table = tableByPlane(table) }
}

func TestCacheMistakes(t *testing.T) {
	for text, change := range map[string]func(*cacheArgs){
		"at least one sequence":       func(a *cacheArgs) { a.SeqLens.Value = nil },
		"the longest sequence has 6":  func(a *cacheArgs) { a.MaxTokens = ops.Some[int64](5) },
		"the sequences fill 4 blocks": func(a *cacheArgs) { a.PoolBlocks = ops.Some[int64](3) },
		"too large":                   func(a *cacheArgs) { a.HeadSize = math.MaxInt64 / 4 },
		"no rank 2 among 2":           func(a *cacheArgs) { a.Shard = ops.Some(shard{TP: 2, PP: 1, Rank: 2}) },
		"pp is 2":                     func(a *cacheArgs) { a.Shard = ops.Some(shard{TP: 1, PP: 2, Rank: 0}) },
		"2 heads do not split":        func(a *cacheArgs) { a.Shard = ops.Some(shard{TP: 3, PP: 1, Rank: 0}) },
		"block table is too large": func(a *cacheArgs) {
			a.Layers = 65535
			a.TokensPerBlock = 1
			a.SeqLens.Value = slices.Repeat([]int64{math.MaxInt32}, 1<<16)
		},
		"lists 2 sequences":                  withTable(nil, nil),
		"blocks[0] lists 1 planes":           withTable([][]int64{{0, 1}}),
		"6 tokens fill 2":                    withTable([][]int64{{0, 1}, {2}}),
		"raise max_tokens":                   withTable([][]int64{{0, 1}, {2, 3, 0}}),
		"[0][1][1] names block 4 of the pri": withTable([][]int64{{0, 1}, {2, 4}}),
		"block 1 of the secondary pool, which has 1": func(a *cacheArgs) {
			withTable([][]int64{{0, 1}, {2, 0x80000001}})(a)
			a.Secondary = ops.Some(0.25)
		},
	} {
		t.Run(text, func(t *testing.T) {
			a := smallCache(6)
			change(&a)
			wantError(t, cacheOp.Check(a), ops.Invalid, true, text)
		})
	}
}

func TestCacheTooLargeForTheDevice(t *testing.T) {
	a := smallCache(math.MaxInt32)
	a.HeadSize = 1 << 20
	_, err := cacheOp.Run(newRig(t), a)
	wantError(t, err, ops.NoMemory, false, "device")
}

func TestTableSizesTheSecondaryPool(t *testing.T) {
	a := smallCache(3)
	a.MaxTokens = ops.Some[int64](8)
	// The entries that hold no tokens may be anything.
	withTable([][]int64{{1, -1}, {math.MinInt32 + 2, 99}})(&a)
	k := do(newRig(t), cacheOp, a)
	if k.Pool.Value.Shape[0] != 4 || k.Secondary.Shape[0] != 3 || k.Bytes != 7*64 {
		t.Errorf("got pools of %v and %v, %d bytes", k.Pool.Value.Shape, k.Secondary.Shape, k.Bytes)
	}
}

func TestValuesFillOnePoolAfterTheOther(t *testing.T) {
	r := newRig(t)
	a := cacheArgs{
		SeqLens:         ops.Some([]int64{3}),
		Layers:          1,
		Heads:           1,
		HeadSize:        1,
		DType:           ops.Uint8,
		TokensPerBlock:  1,
		Planes:          1,
		Secondary:       ops.Some(0.3),
		Memory:          "device",
		SecondaryMemory: "device",
		Fill:            recipeFill(ops.FillRecipe{Values: ops.Some([]ops.Number{{Int: 7}, {Int: 8}, {Int: 9}})}),
	}
	got := r.copyOut(a, do(r, cacheOp, a)).pools
	if !bytes.Equal(got[primary], []byte{7, 8}) || !bytes.Equal(got[secondary], []byte{9}) {
		t.Errorf("got %v", got)
	}
}

func TestInvalidIndices(t *testing.T) {
	for text, indices := range map[string][][][]int64{
		"lists 0 sequences":              {},
		"lists 1 heads":                  {{{0}}},
		"equally many":                   {{{0}, {0, 1}}},
		"indices[0][1][0] is 2, outside": {{{0}, {2}}},
		"is -1":                          {{{-1}, {0}}},
		"is 4294967296":                  {{{1 << 32}, {0}}},
		"has slots for 2":                {{{0, 0, 0}, {1, 1, 1}}},
	} {
		r := newRig(t)
		k := do(r, cacheOp, smallCache(2)).Self
		_, err := selectOp.Run(r, selectArgs{Cache: k, Indices: numbers[indexItem](indices)})
		wantError(t, err, ops.Invalid, false, text)
	}
}

func TestSelectionMustFitTheCache(t *testing.T) {
	r := newRig(t)
	k := do(r, cacheOp, smallCache(9)).Self
	kept := do(r, selectOp, selectArgs{Cache: k, Indices: numbers[indexItem]([][][]int64{{{8}, {0}}})}).Self
	for text, other := range map[string]cacheArgs{
		"needs 9 tokens":     smallCache(8),
		"is for 1 sequences": smallCache(9, 9),
	} {
		_, err := compactOp.Run(r, compactArgs{Cache: do(r, cacheOp, other).Self, Selection: kept})
		wantError(t, err, ops.Invalid, false, text)
	}
}

func TestNoOpFollowsABrokenTable(t *testing.T) {
	r := newRig(t)
	k := do(r, cacheOp, smallCache(6))
	kept := r.keep(k.Self, 3)
	r.Must(k.Table.Self.Get().Write(r, 12, []byte{0, 0, 0, 0x80}))

	_, compactErr := compactOp.Run(r, compactArgs{Cache: k.Self, Selection: kept})
	_, benchErr := benchOp.Run(r, benchArgs{Cache: k.Self, Selection: kept, Iterations: 1})
	_, referenceErr := referenceOp.Run(r, referenceArgs{k.Self, kept})
	_, rowErr := rowOp.Run(r, rowArgs{Cache: k.Self, Token: 5, Plane: "v"})
	_, tokensErr := k.Self.Get().Contents(r, ops.CacheKind)
	for _, err := range []error{compactErr, benchErr, referenceErr, rowErr, tokensErr} {
		wantError(t, err, ops.Invalid, false, "entry [0][1][1] names block 0 of the secondary pool, which has 0")
	}
}

func TestPlaces(t *testing.T) {
	r := newRig(t)
	a := smallCache(0, 6)
	withTable([][]int64{{}, {}}, [][]int64{{3, 1}, {0, 0x80000000}})(&a)
	k := do(r, cacheOp, a).Self.Get()
	const row, block = 8, 64
	for _, test := range []struct {
		other  ops.Kind
		offset int64
		want   string
	}{
		{ops.ReferenceKind, 1*block + 5*row + 6, "sequence 1, plane k, head 1, token 5, dim 3"},
		{ops.ReferenceKind, 2*block + 2*row, "unused block 2 of the primary pool, head 0, slot 2, dim 0"},
		{ops.ReferenceKind, 8*block + 2, "sequence 1, plane v, head 0, token 4, dim 1"},
		{ops.CacheKind, 0, "sequence 1, plane k, head 0, token 0, dim 0"},
		{ops.CacheKind, (3*6+5)*row + 4, "sequence 1, plane v, head 1, token 5, dim 2"},
	} {
		contents, err := k.Contents(r, test.other)
		r.Must(err)
		if got := contents.Place(test.offset); got != test.want {
			t.Errorf("offset %d beside a %s: got %q, want %q", test.offset, test.other, got, test.want)
		}
	}
}

func TestPatternsDiffer(t *testing.T) {
	for p, want := range map[pattern][2]int{scatter: {1800, 2048}, runs: {24, 44}} {
		list := make([]int32, 2048)
		source := sampler{random: newRandom(1, 0)}
		source.draw(p, list, 32768)
		stretches := 1
		for i := 1; i < len(list); i++ {
			if list[i] != list[i-1]+1 {
				stretches++
			}
		}
		if stretches < want[0] || stretches > want[1] {
			t.Errorf("%s gives %d stretches, want within %v", p, stretches, want)
		}
	}
}

func TestKernelFromAFile(t *testing.T) {
	r := newRig(t)
	k := do(r, cacheOp, smallCache(6)).Self
	custom := customKernel{
		File:  ops.InputFile{Data: []byte("ptx")},
		Entry: "mine",
		Geometry: kernel.Geometry{
			Grid:   kernel.Extent{Axes: ops.Some([]int64{4, 2})},
			Block:  kernel.Extent{X: ops.Some[int64](128)},
			Shared: 16,
		},
	}
	a := compactArgs{Cache: k, Selection: r.keep(k, 3), Kernel: kernelArg{Custom: ops.Some(custom)}}
	_, err := compactOp.Run(r, a)
	if err == nil || !ops.Classify(err).Lacking || compactOp.Traits(a).Needs != ops.NeedGPU {
		t.Errorf("got %v, want a lack", err)
	}

	got, err := a.Kernel.resolve(realDevice{})
	rightCode := got.Kind == device.Custom && got.Entry == "mine" && string(got.Image) == "ptx"
	rightGeometry := got.Grid == [3]int64{4, 2, 1} && got.Block == [3]int64{128, 1, 1} && got.Shared == 16
	if err != nil || !rightCode || !rightGeometry {
		t.Errorf("got %+v, %v", got, err)
	}

	// The file tells what the kernel needs of its launch.
	a.Kernel.Custom.Value.File.Data = []byte(
		".version 8.0 .entry mine() .reqnctapercluster 2, 2 { mov.u32 r, %envreg1; atom.add.u32 r, [p], 1; }")
	got, err = a.Kernel.resolve(realDevice{})
	if err != nil || got.Cluster != [3]int64{2, 2, 1} || !got.Cooperative {
		t.Errorf("got %+v, %v", got, err)
	}

	a.Kernel.Custom.Value.Grid.Axes.Value = []int64{1, 1, 1, 1}
	wantError(t, compactOp.Check(a), ops.Invalid, true, "one to three")
}

type realDevice struct{ device.Device }

func (realDevice) Emulated() bool { return false }

func TestACompactionFollowsATableThatHasChangedSinceTheLast(t *testing.T) {
	r := newRigOnAnyDevice(t)
	a := smallCache(8)
	a.Planes = 1
	k := do(r, cacheOp, a)
	kept := do(r, selectOp, selectArgs{Cache: k.Self, Indices: numbers[indexItem]([][][]int64{{{7}, {7}}})}).Self
	do(r, compactOp, compactArgs{Cache: k.Self, Selection: kept})

	r.Must(k.Table.Self.Get().Write(r, 0, []byte{1, 0, 0, 0, 0, 0, 0, 0}))
	row := func(token int64) []byte {
		return r.read(do(r, rowOp, rowArgs{Cache: k.Self, Token: token, Plane: "k"}).Self.Get().Span)
	}
	want := row(7)
	do(r, compactOp, compactArgs{Cache: k.Self, Selection: kept})
	if !bytes.Equal(row(0), want) {
		t.Error("the second compaction has followed the old table")
	}
}
