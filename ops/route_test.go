package ops

import (
	"reflect"
	"testing"
)

func TestARouteIsRestoredWholeOrNotAtAll(t *testing.T) {
	original := Route{Moves: []Move{{0, 1 << 40, 300}, {7, 0, 1}}, Refusal: "no", Detail: []byte{0, 0xff}}
	description := original.Describe()
	var restored Route
	if err := restored.Restore(description); err != nil || !reflect.DeepEqual(restored, original) {
		t.Errorf("got %+v, %v", restored, err)
	}
	for size := 1; size < len(description); size++ {
		if new(Route).Restore(description[:size]) == nil {
			t.Errorf("%d bytes of %d are taken", size, len(description))
		}
	}
}

func BenchmarkDescribingAndRestoringARoute(b *testing.B) {
	route := Route{Moves: make([]Move, 81920)}
	for i := range route.Moves {
		route.Moves[i] = Move{From: int64(i) * 32768, To: int64(i*7919%81920) * 8192, Size: 8192}
	}
	for b.Loop() {
		if err := new(Route).Restore(route.Describe()); err != nil {
			b.Fatal(err)
		}
	}
}
