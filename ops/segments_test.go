package ops

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"scenariorunner/native/device"
)

// byteAt is one byte of a chain.
type byteAt struct {
	address  uint64
	position int
}

// drawChain gives buffers at scattered addresses, and their bytes in order.
func drawChain(t *rapid.T, name string) (Chain, []byteAt) {
	sizes := rapid.SliceOfN(rapid.Int64Range(0, 6), 1, 6).Draw(t, name+" sizes")
	places := rapid.Permutation([]uint64{100, 106, 112, 200, 300, 400}).Draw(t, name+" addresses")
	var spans []device.Span
	var bytes []byteAt
	for i, size := range sizes {
		spans = append(spans, device.Span{Address: places[i], Size: size})
		for offset := range uint64(size) {
			bytes = append(bytes, byteAt{address: places[i] + offset, position: i})
		}
	}
	return NewChain(spans...), bytes
}

func TestSegmentsMoveTheBytesOfTheirPieces(t *testing.T) {
	type movedByte struct {
		local  uint64
		remote byteAt
	}
	rapid.Check(t, func(t *rapid.T) {
		local, localBytes := drawChain(t, "local")
		remote, remoteBytes := drawChain(t, "remote")
		var pieces []Piece
		var want []movedByte
		for range rapid.IntRange(0, 5).Draw(t, "count") {
			size := rapid.IntRange(0, min(len(localBytes), len(remoteBytes))).Draw(t, "size")
			from := rapid.IntRange(0, len(localBytes)-size).Draw(t, "local offset")
			to := rapid.IntRange(0, len(remoteBytes)-size).Draw(t, "remote offset")
			pieces = append(pieces, Piece{Local: Size(from), Remote: Size(to), Size: Size(size)})
			for i := range size {
				want = append(want, movedByte{localBytes[from+i].address, remoteBytes[to+i]})
			}
		}

		segments, err := Pieces{List: Some(pieces)}.Segments(nil, false, Side{Chain: local}, Side{Chain: remote})
		if err != nil {
			t.Fatal(err)
		}
		var got []movedByte
		nextSegment := segments.Cursor()
		for range segments.Count {
			s := nextSegment()
			if s.Size <= 0 {
				t.Fatalf("%+v is empty", s)
			}
			for i := range uint64(s.Size) {
				got = append(got, movedByte{s.Local + i, byteAt{s.Remote + i, s.RemoteBuffer}})
			}
		}
		if !slices.Equal(got, want) || segments.Bytes != int64(len(want)) {
			t.Fatalf("got %d bytes, %v; want %v", segments.Bytes, got, want)
		}
	})
}

func TestSlicesAndOverlapsAgreeWithTheBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		chain, bytes := drawChain(t, "chain")
		offset := rapid.IntRange(0, len(bytes)).Draw(t, "offset")
		size := rapid.IntRange(0, len(bytes)-offset).Draw(t, "size")
		var got, want []uint64
		for span := range chain.Slices(int64(offset), int64(size)) {
			for i := range uint64(span.Size) {
				got = append(got, span.Address+i)
			}
		}
		for _, b := range bytes[offset:][:size] {
			want = append(want, b.address)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got the addresses %v, want %v", got, want)
		}

		other := device.Span{
			Address: rapid.Uint64Range(95, 120).Draw(t, "other address"),
			Size:    rapid.Int64Range(0, 9).Draw(t, "other size"),
		}
		inOther := func(b byteAt) bool { return b.address-other.Address < uint64(other.Size) }
		if overlaps := chain.Overlaps(NewChain(other)); overlaps != slices.ContainsFunc(bytes, inOther) {
			t.Fatalf("Overlaps gives %v", overlaps)
		}
	})
}

func TestARouteIsNotFollowedBackwardsThroughAList(t *testing.T) {
	side := func(proc string, addresses ...uint64) Side {
		var spans []device.Span
		for _, address := range addresses {
			spans = append(spans, device.Span{Address: address, Size: 8})
		}
		return Side{Proc: proc, Chain: NewChain(spans...)}
	}
	route := &Route{Moves: []Move{{Size: 8}}, Source: Site{"a", 100}, Target: Site{"b", 200}}
	pieces := Pieces{Route: Some(Ref[*Route]{resource: route})}
	source, target := side("a", 100, 110), side("b", 200, 210)
	for name, test := range map[string]struct {
		from, to Side
		refused  bool
	}{
		"forwards":                          {source, target, false},
		"forwards, with the same addresses": {side("a", 100, 200), side("b", 200, 100), false},
		"backwards":                         {target, source, true},
		"from the target's pools reordered": {side("b", 210, 200), side("a", 500), true},
		"to the source's pools reordered":   {side("b", 500), side("a", 110, 100), true},
	} {
		written := pieces.CheckWay(false, test.from, test.to)
		read := pieces.CheckWay(true, test.to, test.from)
		if (written != nil) != test.refused || (read != nil) != test.refused {
			t.Errorf("%s: a write gives %v, and a read %v", name, written, read)
		}
	}
}

func TestPiecesThatWouldWrapAroundAreRefused(t *testing.T) {
	side := Side{Chain: NewChain(device.Span{Address: 100, Size: 8})}
	for _, piece := range []Piece{
		{Local: -1, Size: 1}, {Remote: -1, Size: 1}, {Size: -1}, {Local: math.MinInt64, Size: 1},
		{Local: 1, Size: math.MaxInt64}, {Remote: math.MaxInt64, Size: 2},
	} {
		_, err := Pieces{List: Some([]Piece{piece})}.Segments(nil, false, side, side)
		if err == nil || !strings.Contains(err.Error(), "piece 0 does not fit") {
			t.Errorf("%+v gives %v", piece, err)
		}
	}
}

// BenchmarkSegments checks, counts and walks a million pieces of 256 bytes, as a transfer does.
func BenchmarkSegments(b *testing.B) {
	const count, size = 1 << 20, 256
	for name, buffers := range map[string]int64{"one buffer": 1, "160 buffers": 160} {
		var spans []device.Span
		for i := range uint64(buffers) {
			spans = append(spans, device.Span{Address: i << 32, Size: count*size/buffers + 1})
		}
		side := Side{Chain: NewChain(spans...)}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				segments, _ := Pieces{Stride: Some(Stride{Count: count, Size: size})}.Segments(nil, false, side, side)
				nextSegment := segments.Cursor()
				for range segments.Count {
					nextSegment()
				}
			}
		})
	}
}
