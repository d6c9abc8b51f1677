package trend

import (
	"fmt"
	"testing"
	"time"

	"scenariorunner/engine/internal/results"
)

func TestChanges(t *testing.T) {
	statuses := map[rune]results.Status{'.': results.Pass, 'F': results.Fail, 'x': results.XFail, 'X': results.XPass, '~': results.Flaky, 's': results.Skip}
	for history, want := range map[string]string{
		"...": "", "..F": "newly_failing 3", "  F": "newly_failing 3", "xxX": "newly_failing 3", ".sF": "newly_failing 3", "FF..F": "newly_failing 5",
		".FF": "still_failing 2", "F": "still_failing 1", ".FFFFFFFFFFFF": "still_failing 2", "F.F.FFFFFFFFFFF": "still_failing 5",
		"FF.": "fixed 3", ".FF.": "fixed 4", "F.........": "fixed 2", "F..........": "",
		".F.": "flaky 3", "F.F": "flaky 3", "FF..FF..": "flaky 7", ".~.": "flaky 1", "~..........": "",
		".Fs": "not_run 2", ".F ": "not_run 2", "F. ": "fixed 2",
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
	if got, want := fmt.Sprint(trend.Metrics, trend.Cases), "[{a lat p50_us false true [1] [2]} {a lat p50_us true true [2] [50]}] [{a flaky 2 [fail pass]}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
