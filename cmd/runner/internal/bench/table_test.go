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

func TestACellShowsFiguresOrFails(t *testing.T) {
	both := []unit{times, mebibytes}
	for _, test := range []struct {
		units   []unit
		figures []float64
		want    string
		ok      bool
	}{
		{[]unit{percent}, []float64{0.85}, "85% (d)", true},
		{[]unit{percent}, []float64{0.8494}, "84.9% (d)", true},
		{[]unit{percent}, []float64{1.04}, "104% (d)", true},
		{both, []float64{9.876, 200 * mebibyte}, "9.88×, 200 MiB (d)", true},
		{both, []float64{9, 1301 * mebibyte}, "9×, 1301 MiB (d)", true},
		{both, []float64{13, 0}, "**failed**: 0 is no measurement (d)", false},
		{[]unit{seconds}, []float64{0}, "**failed**: 0 is no measurement (d)", false},
		{[]unit{times}, []float64{math.Inf(1)}, "**failed**: +Inf is no measurement (d)", false},
		{[]unit{times}, []float64{math.NaN()}, "**failed**: NaN is no measurement (d)", false},
	} {
		r := row{units: test.units, measure: giving(reading{figures: test.figures, detail: "d"}, nil)}
		if text, ok := r.cell(); text != test.want || ok != test.ok {
			t.Errorf("%v gave %q, %v; want %q, %v", test.figures, text, ok, test.want, test.ok)
		}
	}
}

func TestTableGoesOnPastRowsWithoutFigures(t *testing.T) {
	units := []unit{times}
	var out strings.Builder
	host := ops.Host{CPU: "Chip", Cores: 4, OS: "Linux", Runner: "abc"}
	host.Record = ops.Record{"device": realGPU, "gpu": "Card", "driver": "580", "ucx": "1.22.0"}
	err := printTable(context.Background(), &out, host, []row{
		{"a", "A", "x", units, giving(reading{}, errors.New("one | two\nthree"))},
		{"b", "B", "x", units, giving(reading{}, errNoGPU)},
		{"c", "C", "x", units, giving(reading{figures: []float64{77}, detail: "77 µs", emulated: true}, nil)},
		{"d", "D", "x", units, giving(reading{figures: []float64{3}, detail: "n = 1"}, nil)},
	})
	const want = `Machine: Chip, 4 cores; Card, driver 580; UCX 1.22.0; Linux. Runner: abc.

| id | what | beside | measured |
| --- | --- | --- | --- |
| a | A | x | **failed**: one \| two three |
| b | B | x | not measured: the runner finds no GPU |
| c | C | x | not measured: the device is emulated |
| d | D | x | 3× (n = 1) |
`
	if out.String() != want || err == nil || err.Error() != "could not measure a" {
		t.Errorf("got the error %v and:\n%s", err, out.String())
	}
}

func TestInterleaveTakesTurnsAndMedians(t *testing.T) {
	var clock float64
	tick := func() (float64, error) {
		clock++
		return clock * clock, nil
	}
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
	got := againstPipelined(metrics{"parallel": parallel, "pipelined": pipelined})
	if got.figures[0] != 25 || got.detail != "40 against 1000 µs; 90% of a copy" {
		t.Errorf("against pipelined: %+v", got)
	}
	got = againstCopy("parallel")(metrics{"parallel": parallel})
	if got.figures[0] != 0.9 || got.detail != "64 MB in 40 µs" {
		t.Errorf("against a copy: %+v", got)
	}
}
