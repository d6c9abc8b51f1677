package gdr

import (
	"testing"
	"time"
)

func TestSummarize(t *testing.T) {
	var descending []time.Duration
	for us := 200; us > 0; us-- {
		descending = append(descending, time.Duration(us)*time.Microsecond)
	}
	for _, test := range []struct {
		samples []time.Duration
		size    int64
		want    benchResult
	}{
		{descending, 200_000, benchResult{P50: 100, P99: 198, Rate: 2, Iterations: 200}},
		{[]time.Duration{500}, 1000, benchResult{P50: 0.5, P99: 0.5, Rate: 2, Iterations: 1}},
	} {
		if got := summarize(test.samples, test.size); got != test.want {
			t.Errorf("got %+v, want %+v", got, test.want)
		}
	}
}
