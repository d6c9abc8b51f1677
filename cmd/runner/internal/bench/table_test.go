package main

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"scenariorunner/ops"
)

func giving(got reading, err error) func() (reading, error) {
	return func() (reading, error) { return got, err }
}

func TestVerdicts(t *testing.T) {
	both := []goal{atMost(12, times), atMost(300*mebibyte, mebibytes)}
	for _, test := range []struct {
		goals             []goal
		figures           []float64
		measured, verdict string
	}{
		{[]goal{atLeast(0.85, percent)}, []float64{0.85}, "85% (d)", met},
		{[]goal{atLeast(0.85, percent)}, []float64{0.8494}, "84.9% (d)", missed},
		{[]goal{within(0.05)}, []float64{1.04}, "104% (d)", met},
		{[]goal{within(0.05)}, []float64{1.06}, "106% (d)", missed},
		{[]goal{within(0.05)}, []float64{0.94}, "94% (d)", missed},
		{both, []float64{9.876, 200 * mebibyte}, "9.88×, 200 MiB (d)", met},
		{both, []float64{9, 1301 * mebibyte}, "9×, 1301 MiB (d)", missed},
		{both, []float64{13, mebibyte}, "13×, 1 MiB (d)", missed},
		{[]goal{atMost(3, seconds)}, []float64{0}, "0 is no measurement (d)", failed},
		{[]goal{atLeast(1, times)}, []float64{math.Inf(1)}, "+Inf is no measurement (d)", failed},
		{[]goal{atLeast(1, times)}, []float64{math.NaN()}, "NaN is no measurement (d)", failed},
	} {
		measured, verdict := row{goals: test.goals, measure: giving(reading{figures: test.figures, detail: "d"}, nil)}.judge()
		if measured != test.measured || verdict != test.verdict {
			t.Errorf("%v gave %q, %s; want %q, %s", test.figures, measured, verdict, test.measured, test.verdict)
		}
	}
}

func TestTableGoesOnPastRowsWithoutFigures(t *testing.T) {
	goals := []goal{atLeast(2, times)}
	var out strings.Builder
	host := ops.Host{CPU: "Chip", Cores: 4, OS: "Linux", Runner: "abc"}
	host.Record = ops.Record{"device": realGPU, "gpu": "Card", "driver": "580", "ucx": "1.22.0"}
	err := printTable(context.Background(), &out, host, []row{
		{"a", "A", "x", goals, giving(reading{}, errors.New("one | two\nthree"))},
		{"b", "B", "x", goals, giving(reading{}, errNoGPU)},
		{"c", "C", "x", goals, giving(reading{figures: []float64{77}, detail: "77 µs", emulated: true}, nil)},
		{"d", "D", "x", goals, giving(reading{figures: []float64{3}, detail: "n = 1"}, nil)},
	})
	const want = `Machine: Chip, 4 cores; Card, driver 580; UCX 1.22.0; Linux. Runner: abc.

| id | what | beside | target | measured | verdict |
| --- | --- | --- | --- | --- | --- |
| a | A | x | ≥ 2× | one \| two three | **failed** |
| b | B | x | ≥ 2× | the runner finds no GPU | not measured |
| c | C | x | ≥ 2× | the device is emulated | not measured |
| d | D | x | ≥ 2× | 3× (n = 1) | met |
`
	if out.String() != want || err == nil || err.Error() != "could not measure a" {
		t.Errorf("got the error %v and:\n%s", err, out.String())
	}
}

func TestInterleaveTakesTurnsAndMedians(t *testing.T) {
	var clock float64
	tick := func() (float64, error) { clock++; return clock * clock, nil }
	medians, rounds, err := (&bench{patience: 1}).interleave(time.Hour, tick, tick)
	if !slices.Equal(medians, []float64{41 * 41, 42 * 42}) || rounds != "n = 41" || err != nil {
		t.Errorf("with time to spare: %v, %s, %v", medians, rounds, err)
	}
	if _, rounds, _ := (&bench{}).interleave(time.Hour, tick); rounds != "n = 1" {
		t.Errorf("with no patience: %s", rounds)
	}
	if got := median([]float64{9, 1, 4, 2}); got != 3 {
		t.Errorf("the median of an even count is %v", got)
	}
}

func TestKernelRatios(t *testing.T) {
	parallel := map[string]float64{"p50_us": 40, "gb_per_s": 1600, "copy_ratio": 0.9}
	pipelined := map[string]float64{"p50_us": 1000, "gb_per_s": 64, "copy_ratio": 0.036}
	if got := againstPipelined(metrics{"parallel": parallel, "pipelined": pipelined}); got.figures[0] != 25 || got.detail != "40 against 1000 µs; 90% of a copy" {
		t.Errorf("against pipelined: %+v", got)
	}
	if got := againstCopy("parallel")(metrics{"parallel": parallel}); got.figures[0] != 0.9 || got.detail != "64 MB in 40 µs" {
		t.Errorf("against a copy: %+v", got)
	}
}
