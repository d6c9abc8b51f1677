package kv

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"
	"pgregory.net/rapid"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/ops"
)

// modelRow gives a row of a model. Stored scenarios may depend on these bytes, so they must never change.
func modelRow(model int64, row rowName, size int64) []byte {
	var place []byte
	for _, n := range []int64{model, row.seq, row.layer, row.plane, row.head} {
		place = binary.LittleEndian.AppendUint64(place, uint64(n))
	}
	data := make([]byte, size)
	host.Generate(data, device.Pattern{Kind: device.Seeded, Value: xxh3.Hash(place)}, row.token*size)
	return data
}

// drawModelRow draws any row of a model that has tokens, on any rank.
func drawModelRow(t *rapid.T, a cacheArgs, seq int64) rowName {
	draw := func(n int64) int64 { return rapid.Int64Range(0, n-1).Draw(t, "index") }
	return rowName{draw(a.Layers), seq, draw(a.Planes), draw(a.Heads), draw(a.SeqLens.Value[seq])}
}

func drawFirstFill(t *rapid.T) cacheFill {
	return rapid.SampledFrom([]cacheFill{
		{},
		{Word: ops.Some(ops.FillZero)},
		withModel(cacheArgs{}, 3).Fill,
		recipeFill(ops.FillRecipe{Uniform: ops.Some([]ops.Number{{Int: 0}, {Int: 255}})}),
	}).Draw(t, "fill")
}

// damageRows gives a cache the rows of model 1, but spoils some in each way. It gives the counts that must follow.
func damageRows(t *rapid.T, p *plainCache, tailUnchanged bool) ops.RowCounts {
	rows := p.rows()
	want := ops.RowCounts{Right: int64(len(rows))}
	before := slices.Clone(p.bytes)
	for _, row := range rows {
		copy(p.row(row), modelRow(1, row, p.HeadSize))
	}
	if len(rows) == 0 {
		return want
	}
	for _, row := range rapid.SliceOfNDistinct(rapid.SampledFrom(rows), 0, 12, rapid.ID).Draw(t, "spoilt rows") {
		other := drawModelRow(t, p.cacheArgs, row.seq)
		length := p.SeqLens.Value[row.seq]
		beforeWindow := row.token < length-p.Window.Or(length)
		wantBefore := want
		switch rapid.SampledFrom([]string{"unwritten", "misplaced", "foreign", "corrupt"}).Draw(t, "damage") {
		case "unwritten":
			copy(p.row(row), before[p.offset(row):])
			if !beforeWindow {
				want.Unwritten++
			}
		case "misplaced":
			copy(p.row(row), modelRow(1, other, p.HeadSize))
			if other != row {
				want.Misplaced++
			}
		case "foreign":
			copy(p.row(row), modelRow(2, other, p.HeadSize))
			want.Foreign++
		case "corrupt":
			p.row(row)[rapid.Int64Range(0, p.HeadSize-1).Draw(t, "byte")] ^= 0x10
			want.Corrupt++
		}
		if beforeWindow && !tailUnchanged {
			want = wantBefore
		}
	}
	want.Right -= want.Unwritten + want.Misplaced + want.Foreign + want.Corrupt
	return want
}

// strayByte draws a byte that lies in no token's row, or gives -1. It also reports whether that lies in a tail.
func strayByte(t *rapid.T, p *plainCache) (offset int, inTail bool) {
	const token, tail = 1, 2
	kinds := make([]byte, len(p.bytes))
	blockEnd := func(seq int64) int64 {
		return (p.SeqLens.Value[seq] + p.TokensPerBlock - 1) / p.TokensPerBlock * p.TokensPerBlock
	}
	for _, row := range p.rowsUpTo(blockEnd) {
		kind := byte(tail)
		if p.holds(row) {
			kind = token
		}
		copy(kinds[p.offset(row):], bytes.Repeat([]byte{kind}, int(p.HeadSize)))
	}
	start := rapid.IntRange(0, len(kinds)).Draw(t, "stray byte")
	found := slices.IndexFunc(kinds[start:], func(kind byte) bool { return kind != token })
	if found < 0 {
		return -1, false
	}
	return start + found, kinds[start+found] == tail
}

func TestEveryRowIsCountedByWhatItHolds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRigOnAnyDevice(t)
		model := drawLayoutModel(t)
		do(r, cacheOp, withModel(model, 2))
		a := drawLayout(t, model)
		if oneIn(t, 4, "lies over buffers") {
			a = r.overNewBuffers(a)
		}
		a.Fill = drawFirstFill(t)
		p := r.makePlain(a)

		check := ops.ModelCheck{Model: 1, TailUnchanged: rapid.Bool().Draw(t, "tail unchanged")}
		want := damageRows(t, p, check.TailUnchanged)
		if offset, inTail := strayByte(t, p); offset >= 0 {
			p.bytes[offset]++
			if inTail && check.TailUnchanged || !inTail && !a.Over.Set {
				want.Stray++
			}
		}
		r.store(p)

		failure := r.checkModel(p.made, check)
		if isRight := want == (ops.RowCounts{Right: int64(len(p.rows()))}); isRight && failure == nil {
			return
		}
		if failure == nil || failure.Rows == nil || *failure.Rows != want {
			t.Fatalf("want %+v, got %+v", want, failure)
		}
		hasWrongRows := want.Right < int64(len(p.rows()))
		if hasWrongRows && strings.Trim(strings.Join(failure.RowMap.Cells, ""), ". ") == "" {
			t.Fatalf("the map is blank: %+v", failure.RowMap)
		}
	})
}

// BenchmarkDiagnosis has every row wrong, in blocks of one token.
func BenchmarkDiagnosis(b *testing.B) {
	r := newRigOnAnyDevice(b)
	a := smallCache(8192)
	a.Layers = 64
	a.TokensPerBlock = 1
	a.Layout = ops.Some([]string{"plane", "layer", "block", "token", "head"})
	a.Shard = ops.Some(shard{TP: 2, PP: 1, Rank: 0})
	other := do(r, cacheOp, withModel(a, 1))
	a.Shard.Value.Rank = 1
	k := do(r, cacheOp, a)
	r.Must(r.On.Copy(k.Pools[0].Self.Get().Span, other.Pools[0].Self.Get().Span))
	for b.Loop() {
		if failure := r.checkModel(k, ops.ModelCheck{Model: 1}); failure.Rows.Misplaced != 1<<20 {
			b.Fatal(failure)
		}
	}
}
