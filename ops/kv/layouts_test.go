package kv

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// routeRows lists the rows of a route, in their packed order.
func routeRows(from, to *plainCache, a routeArgs) []rowName {
	roundUp := func(n, unit int64) int64 { return (n + unit - 1) / unit * unit }
	end := func(seq int64) int64 {
		length := min(from.SeqLens.Value[seq], to.SeqLens.Value[seq])
		last := a.Tokens.Value.To.Or(length)
		first := max(a.Tokens.Value.From.Value, from.firstHeld(seq), to.firstHeld(seq))
		takesLastToken := first < length && last >= length-1
		if a.WholeBlocks && takesLastToken {
			return min(roundUp(length, from.TokensPerBlock), roundUp(length, to.TokensPerBlock))
		}
		return min(length, last+1)
	}
	return slices.DeleteFunc(from.rowsUpTo(end), func(row rowName) bool {
		early := row.token < max(to.firstHeld(row.seq), a.Tokens.Value.From.Value)
		leftOut := a.Layers.Set && !slices.Contains(a.Layers.Value, row.layer)
		row.token = to.firstHeld(row.seq)
		return early || leftOut || !to.holds(row)
	})
}

// countPieces counts the rows that are not followed by the same row in both caches, within their pools.
func countPieces(from, to *plainCache, rows []rowName) int64 {
	sourceOf := map[int64]int64{}
	for _, row := range rows {
		sourceOf[to.offset(row)] = from.offset(row)
	}
	var pieces int64
	size := from.HeadSize
	for target, source := range sourceOf {
		next, found := sourceOf[target+size]
		contiguous := found && next == source+size
		if !contiguous || to.poolOf(target) != to.poolOf(target+size) || from.poolOf(source) != from.poolOf(next) {
			pieces++
		}
	}
	return pieces
}

func drawRouteArgs(t *rapid.T, from, to *plainCache) routeArgs {
	a := routeArgs{From: from.made.Self, To: to.made.Self, WholeBlocks: rapid.Bool().Draw(t, "whole_blocks")}
	if oneIn(t, 4, "has layers") {
		a.Layers = drawNarrowing(t, "layers", from.Layers, 3)
	}
	if oneIn(t, 3, "has a first token") {
		a.Tokens.Value.From = ops.Some(rapid.Int64Range(0, 15).Draw(t, "first token"))
	}
	if oneIn(t, 4, "has a last token") {
		a.Tokens.Value.To = ops.Some(a.Tokens.Value.From.Value + rapid.Int64Range(0, 20).Draw(t, "further tokens"))
	}
	return a
}

func TestEveryWayMovesARouteBetweenAnyTwoLayouts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRigOnAnyDevice(t)
		model := drawLayoutModel(t)
		from := r.makePlain(drawLayout(t, model))
		if oneIn(t, 5, "has another length") {
			model.SeqLens.Value = slices.Clone(model.SeqLens.Value)
			model.SeqLens.Value[0] = rapid.Int64Range(0, 20).Draw(t, "other length")
		}
		to := r.makePlain(drawLayout(t, model))
		a := drawRouteArgs(t, from, to)

		rows := routeRows(from, to, a)
		var wantPacked []byte
		want := slices.Clone(to.bytes)
		for _, row := range rows {
			wantPacked = append(wantPacked, from.row(row)...)
			copy(want[to.offset(row):], from.row(row))
		}
		way := do(r, routeOp, a)
		pieces := r.pieces(way)
		if wantPieces := countPieces(from, to, rows); way.Bytes != int64(len(wantPacked)) ||
			way.Pieces != wantPieces || int64(len(pieces)) != wantPieces {
			t.Fatalf("got %d bytes in %d pieces, of which %d are listed; want %d in %d",
				way.Bytes, way.Pieces, len(pieces), len(wantPacked), wantPieces)
		}

		byPieces := slices.Clone(to.bytes)
		for _, p := range pieces {
			copy(byPieces[p.Remote:][:p.Size], from.bytes[p.Local:][:p.Size])
		}
		if !bytes.Equal(byPieces, want) {
			t.Fatal("the pieces give other bytes")
		}

		packed := r.buffer(device.Global, way.Bytes)
		moves := map[string]func(){
			"kv.copy": func() { do(r, copyOp, copyArgs{way.Self}) },
			"kv.pack and kv.unpack": func() {
				r.move(way, packed, pack)
				r.move(way, packed, unpack)
			},
		}
		if way.Bytes > 0 && oneIn(t, 4, "is timed") {
			moves["kv.bench_pack"] = func() { do(r, packBenchOp, benchOf(way, direct, packed, 1)) }
		}
		for name, move := range moves {
			r.store(to)
			move()
			if !bytes.Equal(r.poolBytes(to.made), want) || !bytes.Equal(r.poolBytes(from.made), from.bytes) {
				t.Fatalf("%s gives other bytes", name)
			}
		}
		if !bytes.Equal(r.read(packed.Get().Span), wantPacked) {
			t.Fatal("the rows are not packed in the order layer, sequence, plane, head, token")
		}
	})
}

func TestEveryLayoutIsCompactedAndRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRigOnAnyDevice(t)
		a := drawLayout(t, drawLayoutModel(t))
		if oneIn(t, 4, "lies over buffers") {
			a = r.overNewBuffers(a)
		}
		p := r.makePlain(a)
		k := p.made.Self

		// Beside another cache, a cache is the tokens of its windows.
		var tokens []byte
		for _, row := range p.rows() {
			if length := a.SeqLens.Value[row.seq]; row.token >= length-a.Window.Or(length) {
				tokens = append(tokens, p.row(row)...)
			}
		}
		if !bytes.Equal(r.contents(k.Get(), ops.CacheKind, rapid.Int64Range(3000, 90000).Draw(t, "limit")), tokens) {
			t.Fatal("the tokens are not in the order layer, sequence, plane, head, token")
		}

		kept := r.keep(k, rapid.Int64Range(0, 100).Draw(t, "keep"))
		want := slices.Clone(p.bytes)
		for _, row := range p.rows() {
			list := kept.Get().list(row.layer-p.firstLayer, row.seq, row.head-p.firstHead)
			if slot := row.token - p.firstHeld(row.seq); slot < int64(len(list)) {
				source := row
				source.token = int64(list[slot])
				copy(want[p.offset(row):], p.row(source))
			}
		}
		ref := do(r, referenceOp, referenceArgs{k, kept}).Self.Get()
		kernel := rapid.SampledFrom([]string{"parallel", "pipelined", "serial"}).Draw(t, "kernel")
		do(r, compactOp, compactArgs{k, kept, kernelArg{Name: ops.Some(kernel)}})
		if !bytes.Equal(r.poolBytes(p.made), want) {
			t.Fatal("the compacted cache is not the gather")
		}
		if !bytes.Equal(r.contents(ref, ops.CacheKind, 1<<20), r.contents(k.Get(), ops.ReferenceKind, 1<<20)) {
			t.Fatal("the reference is not the gather")
		}
	})
}

func TestRowsAndPlacesFollowEveryLayout(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRig(t)
		p := r.makePlain(drawLayout(t, drawLayoutModel(t)))
		if len(p.rows()) == 0 {
			return
		}
		row := rapid.SampledFrom(p.rows()).Draw(t, "row")
		at := rowArgs{p.made.Self, ops.Some(row.layer), row.seq, row.head, row.token, planeNames[row.plane]}
		if !bytes.Equal(r.read(do(r, rowOp, at).Self.Get().Span), p.row(row)) {
			t.Fatal("kv.row gives other bytes")
		}

		k := p.made.Self.Get()
		contents, err := k.Contents(r, ops.ReferenceKind)
		r.Must(err)
		rowLane := lane{row.layer - p.firstLayer, row.seq, row.plane}
		want := k.layout.tokenPlace(rowLane, row.head-p.firstHead, row.token, 3)
		if got := contents.Place(p.offset(row) + 3); got != want {
			t.Fatalf("the byte is at %q, not %q", got, want)
		}

		s := p.made.Strides
		byStrides := (row.layer-p.firstLayer)*s.Layer + p.blockOf(row)*s.Block + row.plane*s.Plane +
			(row.head-p.firstHead)*s.Head + row.token%p.TokensPerBlock*s.Token
		if want := p.offset(row) % p.made.Pools[0].Size; byStrides != want || p.blockOf(row) < p.ReservedBlocks {
			t.Fatalf("the strides %+v lead to %d in block %d, not to %d", s, byStrides, p.blockOf(row), want)
		}
	})
}

func TestAFillOverABufferWritesOnlyTheRowsOfTokens(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRigOnAnyDevice(t)
		a := r.overNewBuffers(drawLayout(t, drawLayoutModel(t)))
		a.Fill = cacheFill{Word: ops.Some(ops.FillNone)}
		p := r.makePlain(a)

		do(r, fillOp, fillArgs{p.made.Self, recipeFill(ops.FillRecipe{Byte: ops.Some[int64](7)})})
		for _, row := range p.rows() {
			copy(p.row(row), bytes.Repeat([]byte{7}, int(p.HeadSize)))
		}
		if !bytes.Equal(r.poolBytes(p.made), p.bytes) {
			t.Fatal("the fill has written other bytes")
		}

		do(r, fillOp, fillArgs{p.made.Self, withModel(a, 1).Fill})
		filled := r.poolBytes(p.made)
		for _, row := range p.rows() {
			copy(p.row(row), modelRow(1, row, p.HeadSize))
		}
		if !bytes.Equal(filled, p.bytes) {
			t.Fatal("the model has written other bytes")
		}
	})
}
