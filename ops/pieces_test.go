package ops

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAStrideAgreesWithItsList(t *testing.T) {
	sizes := rapid.OneOf(rapid.Int64Range(0, 9), rapid.Just[int64](math.MaxInt64/2+1))
	rapid.Check(t, func(t *rapid.T) {
		size := func(name string) Size { return Size(sizes.Draw(t, name)) }
		stride := Stride{
			Count: rapid.Int64Range(0, 9).Draw(t, "count"), Size: size("size"),
			Local: Some(size("local stride")), Remote: Some(size("remote stride")),
		}
		local, remote := rapid.Int64Range(0, 60).Draw(t, "local"), rapid.Int64Range(0, 60).Draw(t, "remote")
		got, err := Pieces{Stride: Some(stride)}.Resolve(false, local, remote)

		var want []Piece
		for next := (Piece{Size: stride.Size}); int64(len(want)) < stride.Count; {
			if !next.fits(local, remote) {
				if err == nil || !strings.HasPrefix(err.Error(), fmt.Sprintf("piece %d does not fit", len(want))) {
					t.Fatalf("got %v, and piece %d does not fit", err, len(want))
				}
				return
			}
			want = append(want, next)
			next.Local += stride.Local.Value
			next.Remote += stride.Remote.Value
		}
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	})
}
