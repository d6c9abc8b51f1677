package trend

import (
	"fmt"
	"testing"
	"time"

	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

func TestChanges(t *testing.T) {
	statuses := map[rune]results.Status{'.': results.Pass, 'F': results.Fail, 'x': results.XFail, 'X': results.XPass, '~': results.Flaky, 's': results.Skip}
	for history, want := range map[string]string{
		"...": "", "..F": "newly_failing 3", "  F": "newly_failing 3", "xxX": "newly_failing 3", ".sF": "newly_failing 3", "FF..F": "newly_failing 5",
		".FF": "still_failing 2", "F": "still_failing 1", ".FFFFFFFFFFFF": "still_failing 2", "F.F.FFFFFFFFFFF": "still_failing 5",
		"FF.": "fixed 3", ".FF.": "fixed 4", "F.........": "fixed 2", "F..........": "",
		".F.": "flaky 3", "F.F": "flaky 3", "FF..FF..": "flaky 7", ".~.": "flaky 1", "~..........": "",
		".Fs": "not_run 2", ".F ": "not_run 2", "F. ": "fixed 2",
		"Fx": "excused 2", "Fx.": "fixed 2",
	} {
		var b Builder
		for i, letter := range history {
			run := &results.Run{Started: time.Unix(int64(i), 0)}
			if letter != ' ' {
				run.Cases = []results.Case{{ID: "a", Status: statuses[letter]}}
			}
			if err := b.Add("", run); err != nil {
				t.Fatal(err)
			}
		}
		got := ""
		for _, c := range b.Last().Trend.Cases {
			got = fmt.Sprint(c.Change, " ", c.Since)
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", history, got, want)
		}
	}
}

func TestOnlyAPassOnTheSameTermsIsAFix(t *testing.T) {
	gpu, laptop := ops.Host{Record: ops.Record{ops.DeviceKey: "cuda"}}, ops.Host{Record: ops.Record{ops.DeviceKey: ops.Emulated}}
	launched := []string{"--launch peer"}
	nights := map[rune]struct {
		host ops.Host
		c    results.Case
	}{
		'F': {gpu, results.Case{Status: results.Fail}},
		'.': {gpu, results.Case{Status: results.Pass}},
		'f': {laptop, results.Case{Status: results.Fail}}, // It fails before it asks for the device.
		'e': {laptop, results.Case{Status: results.Pass, Emulated: true}},
		'B': {gpu, results.Case{Status: results.Fail, Compared: 2}},
		'b': {gpu, results.Case{Status: results.Pass, Compared: 2}},
		'L': {gpu, results.Case{Status: results.Fail, Under: launched}},
		'l': {gpu, results.Case{Status: results.Pass, Under: launched}},
	}
	for history, want := range map[string]results.Change{
		"Fe": results.Unconfirmed, "Ffe": results.Unconfirmed, "Feeeeeeeeeeee": results.Unconfirmed,
		"FeFe": results.Unconfirmed, "FeF": results.StillFailing,
		"Fe.": results.Fixed, "F.e": results.Fixed, "fe": results.Fixed, "f.": results.Fixed,
		"B.": results.Unconfirmed, "Bb": results.Fixed, "L.": results.Unconfirmed, "Ll": results.Fixed,
	} {
		var b Builder
		for i, letter := range history {
			night := nights[letter]
			night.c.ID = "a"
			run := &results.Run{Started: time.Unix(int64(i), 0), Host: night.host, Cases: []results.Case{night.c}}
			if err := b.Add("", run); err != nil {
				t.Fatal(err)
			}
		}
		if cases := b.Last().Trend.Cases; len(cases) != 1 || cases[0].Change != want {
			t.Errorf("%q gives %v, want %s", history, cases, want)
		}
	}
}

func TestRoundsGiveAMedianAndEmulationASeriesOfItsOwn(t *testing.T) {
	measured := func(status results.Status, emulated bool, value float64) results.Case {
		return results.Case{ID: "a", Status: status, Emulated: emulated, Metrics: map[string]map[string]float64{"lat": {"p50_us": value}}}
	}
	var b Builder
	if err := b.Add("", &results.Run{Cases: []results.Case{
		measured(results.Pass, false, 9), measured(results.Fail, false, 1), measured(results.Pass, false, 2),
	}}); err != nil {
		t.Fatal(err)
	}
	if err := b.Add("", &results.Run{Started: time.Unix(1, 0), Cases: []results.Case{measured(results.Pass, true, 50)}}); err != nil {
		t.Fatal(err)
	}
	trend := b.Last().Trend
	if got, want := fmt.Sprint(trend.Metrics, trend.Cases), "[{a lat p50_us false true [1] [2]} {a lat p50_us true true [2] [50]}] [{a unconfirmed 1 [fail pass]}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
