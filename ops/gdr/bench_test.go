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
	if got, want := summarize(descending, 200_000), (benchResult{P50: 100, P99: 198, Rate: 2, Iterations: 200}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got, want := summarize([]time.Duration{500}, 1000), (benchResult{P50: 0.5, P99: 0.5, Rate: 2, Iterations: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
