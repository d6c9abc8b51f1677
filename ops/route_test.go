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
