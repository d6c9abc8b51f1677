package timing

import (
	"testing"
	"time"
)

func TestPercentiles(t *testing.T) {
	var descending []time.Duration
	for d := time.Duration(200); d > 0; d-- {
		descending = append(descending, d)
	}
	for _, test := range []struct {
		times    []time.Duration
		p50, p99 time.Duration
	}{
		{descending, 100, 198},
		{[]time.Duration{7, 2, 1}, 2, 7},
		{[]time.Duration{500}, 500, 500},
		{[]time.Duration{0}, 1, 1},
	} {
		if p50, p99 := Percentiles(test.times); p50 != test.p50 || p99 != test.p99 {
			t.Errorf("%d times give %d and %d, want %d and %d", len(test.times), p50, p99, test.p50, test.p99)
		}
	}
}
