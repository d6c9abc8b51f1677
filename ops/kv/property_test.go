package kv

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"scenariorunner/ops"
)

func drawBlockOrder(t *rapid.T) blocksArg {
	order := rapid.SampledFrom([]blockOrder{"linear", shuffled}).Draw(t, "blocks")
	return blocksArg{Order: ops.Some(order)}
}

func drawCache(t *rapid.T) cacheArgs {
	a := cacheArgs{
		Layers:          1,
		Memory:          "device",
		SecondaryMemory: "device",
		SeqLens:         ops.Some(rapid.SliceOfN(rapid.Int64Range(0, 150), 1, 4).Draw(t, "seq_lens")),
		Heads:           rapid.Int64Range(1, 3).Draw(t, "heads"),
		HeadSize:        rapid.Int64Range(1, 20).Draw(t, "head_size"),
		DType:           rapid.SampledFrom([]ops.DType{ops.FP8E4M3, ops.FP16, ops.FP64}).Draw(t, "dtype"),
		TokensPerBlock:  rapid.Int64Range(1, 64).Draw(t, "tokens_per_block"),
		Planes:          rapid.Int64Range(1, 2).Draw(t, "planes"),
		Blocks:          drawBlockOrder(t),
		Secondary:       ops.Some(rapid.Float64Range(0, 1).Draw(t, "secondary")),
		Seed:            ops.Some(rapid.Int64Min(0).Draw(t, "seed")),
	}
	a.MaxTokens = ops.Some(slices.Max(a.SeqLens.Value) + rapid.Int64Range(0, 70).Draw(t, "spare tokens"))
	if rapid.Bool().Draw(t, "has pool_blocks") {
		blocks := rapid.Int64Range(0, 50).Draw(t, "spare blocks")
		for _, length := range a.SeqLens.Value {
			blocks += a.Planes * ((length + a.TokensPerBlock - 1) / a.TokensPerBlock)
		}
		a.PoolBlocks = ops.Some(blocks)
	}
	return a
}

func drawIndices(t *rapid.T, a cacheArgs, increasing bool) [][][]int64 {
	var indices [][][]int64
	for _, length := range a.SeqLens.Value {
		tokens := make([]int64, length)
		for i := range tokens {
			tokens[i] = int64(i)
		}
		kept := rapid.IntRange(0, int(length)).Draw(t, "kept")
		lists := make([][]int64, a.Heads)
		for head := range lists {
			if increasing {
				lists[head] = slices.Sorted(slices.Values(rapid.Permutation(tokens).Draw(t, "order")[:kept]))
			} else if kept > 0 {
				lists[head] = rapid.SliceOfN(rapid.SampledFrom(tokens), kept, kept).Draw(t, "list")
			}
		}
		indices = append(indices, lists)
	}
	return indices
}

// hostCache is a cache's bytes, addressed as the manual says and by none of the package's code.
type hostCache struct {
	cacheArgs
	maxBlocks int64
	table     []byte
	pools     [2][]byte
}

func (r *rig) copyOut(a cacheArgs, k cacheResult) hostCache {
	return hostCache{
		cacheArgs: a,
		maxBlocks: k.Table.Shape[2],
		table:     r.read(k.Table.Self.Get().Span),
		pools:     [2][]byte{r.read(k.Pool.Value.Self.Get().Span), r.read(k.Secondary.Self.Get().Span)},
	}
}

func (m hostCache) row(seq, plane, head, token int64) []byte {
	index := (seq*m.Planes+plane)*m.maxBlocks + token/m.TokensPerBlock
	e := binary.LittleEndian.Uint32(m.table[4*index:])
	pool := m.pools[e>>31]
	block := int64(e & 0x7fffffff)
	row := (block*m.Heads+head)*m.TokensPerBlock + token%m.TokensPerBlock
	size := m.HeadSize * m.DType.Size()
	return pool[row*size:][:size]
}

func (m hostCache) eachHead(visit func(seq, plane, head int64)) {
	for seq := range int64(len(m.SeqLens.Value)) {
		for plane := range m.Planes {
			for head := range m.Heads {
				visit(seq, plane, head)
			}
		}
	}
}

func TestReferenceAndKernelsGiveTheGather(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRig(t)
		a := drawCache(t)
		kernel := rapid.SampledFrom([]string{"parallel", "pipelined", "serial"}).Draw(t, "kernel")
		indices := drawIndices(t, a, kernel != "parallel" || rapid.Bool().Draw(t, "increasing"))
		k := do(r, cacheOp, a)
		before, after := r.copyOut(a, k), r.copyOut(a, k)
		after.eachHead(func(seq, plane, head int64) {
			for slot, token := range indices[seq][head] {
				copy(after.row(seq, plane, head, int64(slot)), before.row(seq, plane, head, token))
			}
		})
		want := slices.Concat(after.pools[0], after.pools[1])

		kept := do(r, selectOp, selectArgs{Cache: k.Self, Indices: numbers[indexItem](indices)}).Self
		ref := do(r, referenceOp, referenceArgs{k.Self, kept}).Self.Get()
		do(r, compactOp, compactArgs{k.Self, kept, kernelArg{Name: ops.Some(kernel)}})
		if !bytes.Equal(r.contents(ref, ops.CacheKind, 1<<20), want) {
			t.Fatal("the reference is not the gather")
		}
		if !bytes.Equal(r.contents(k.Self.Get(), ops.ReferenceKind, 1<<20), want) {
			t.Fatal("the compacted cache is not the gather")
		}
	})
}

func TestTokensAndRowsFollowTheTable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRig(t)
		a := drawCache(t)
		k := do(r, cacheOp, a)
		m := r.copyOut(a, k)
		var want []byte
		m.eachHead(func(seq, plane, head int64) {
			length := a.SeqLens.Value[seq]
			for token := range length {
				want = append(want, m.row(seq, plane, head, token)...)
			}
			if length > 0 {
				token := rapid.Int64Range(0, length-1).Draw(t, "token")
				at := rowArgs{Cache: k.Self, Seq: seq, Head: head, Token: token, Plane: planeNames[plane]}
				row := do(r, rowOp, at).Self.Get()
				if !bytes.Equal(r.read(row.Span), m.row(seq, plane, head, token)) {
					t.Fatalf("kv.row gives other bytes for token %d", token)
				}
			}
		})
		limit := a.DType.Size() * rapid.Int64Range(30, 5000).Draw(t, "elements in a window")
		if !bytes.Equal(r.contents(k.Self.Get(), ops.CacheKind, limit), want) {
			t.Fatal("the tokens are not in the order sequence, plane, head, token")
		}
	})
}

func TestGeneratedTablesGiveEachEntryItsOwnBlock(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := drawCache(t)
		l, err := newLayout(a)
		if err != nil {
			t.Fatal(err)
		}
		table, err := firstTable(newRig(t), l, a)
		if err != nil {
			t.Fatal(err)
		}
		if err := table.check(table.errOverwritten); err != nil {
			t.Fatal(err)
		}
		if shared := table.shared(); len(shared) > 0 {
			t.Fatalf("blocks %v are shared", shared)
		}
	})
}

func TestDrawnListsIncreaseWithinTheSequence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		length := rapid.IntRange(1, 5000).Draw(t, "length")
		list := make([]int32, rapid.IntRange(1, length).Draw(t, "keep"))
		p := rapid.SampledFrom([]pattern{scatter, runs}).Draw(t, "pattern")
		source := sampler{random: newRandom(rapid.Uint64().Draw(t, "seed"), 0)}
		source.draw(p, list, length)
		if !strictlyIncreasing(list) || list[0] < 0 || int(list[len(list)-1]) >= length {
			t.Fatalf("got %v", list)
		}
		recent := min(len(list), 32)
		if p == runs && int(list[len(list)-recent]) != length-recent {
			t.Fatalf("the last %d tokens are not all in %v", recent, list)
		}
	})
}
