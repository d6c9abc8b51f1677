package trend

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// trendOf gives the trend of runs that follow each other in time.
func trendOf(t *testing.T, runs ...*results.Run) *results.Trend {
	t.Helper()
	var b Builder
	for i, run := range runs {
		run.Started = time.Unix(int64(i), 0)
		if err := b.Add("", run); err != nil {
			t.Fatal(err)
		}
	}
	return b.Last().Trend
}

// A history has a letter for each run. A space is a run that lacks the case.
func TestChanges(t *testing.T) {
	statuses := map[rune]results.Status{
		'.': results.Pass, 'F': results.Fail, 'x': results.XFail,
		'X': results.XPass, '~': results.Flaky, 's': results.Skip,
	}
	for history, want := range map[string]string{
		"...": "", "F..........": "", "~..........": "",

		"..F": "newly_failing 3", "  F": "newly_failing 3", "xxX": "newly_failing 3",
		".sF": "newly_failing 3", "FF..F": "newly_failing 5",

		".FF": "still_failing 2", "F": "still_failing 1",
		".FFFFFFFFFFFF": "still_failing 2", "F.F.FFFFFFFFFFF": "still_failing 5",

		"FF.": "fixed 3", ".FF.": "fixed 4", "F.........": "fixed 2", "F. ": "fixed 2", "Fx.": "fixed 2",

		".F.": "flaky 3", "F.F": "flaky 3", "FF..FF..": "flaky 7", ".~.": "flaky 1",

		".Fs": "not_run 2", ".F ": "not_run 2", "Fx": "excused 2",
	} {
		var runs []*results.Run
		for _, letter := range history {
			run := &results.Run{}
			if letter != ' ' {
				run.Cases = []results.Case{{ID: "a", Status: statuses[letter]}}
			}
			runs = append(runs, run)
		}
		got := ""
		for _, c := range trendOf(t, runs...).Cases {
			got = fmt.Sprint(c.Change, " ", c.Since)
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", history, got, want)
		}
	}
}

func TestOnlyAPassOnTheSameTermsIsAFix(t *testing.T) {
	gpu := ops.Host{Record: ops.Record{ops.DeviceKey: "cuda"}}
	laptop := ops.Host{Record: ops.Record{ops.DeviceKey: ops.Emulated}}
	tuned := ops.Host{Env: map[string]string{"UCX_TLS": "tcp"}}
	launched := []string{"--launch peer"}
	older := map[string]string{"ucx": "1.9.0"}
	newer := map[string]string{"ucx": "1.22.0"}
	set := []string{"n=2"}
	nights := map[rune]struct {
		host ops.Host
		set  []string
		c    results.Case
	}{
		'F': {gpu, nil, results.Case{Status: results.Fail}},
		'.': {gpu, nil, results.Case{Status: results.Pass}},
		'f': {laptop, nil, results.Case{Status: results.Fail}}, // It fails before it asks for the device.
		'e': {laptop, nil, results.Case{Status: results.Pass, Emulated: true}},
		'B': {gpu, nil, results.Case{Status: results.Fail, Compared: 2}},
		'b': {gpu, nil, results.Case{Status: results.Pass, Compared: 2}},
		'L': {gpu, nil, results.Case{Status: results.Fail, Under: launched}},
		'l': {gpu, nil, results.Case{Status: results.Pass, Under: launched}},
		'S': {gpu, set, results.Case{Status: results.Fail}},
		's': {gpu, set, results.Case{Status: results.Pass}},
		'O': {tuned, nil, results.Case{Status: results.Fail, Versions: older}},
		'o': {gpu, nil, results.Case{Status: results.Pass, Versions: older}},
		'N': {gpu, nil, results.Case{Status: results.Fail, Versions: newer}},
		'n': {gpu, nil, results.Case{Status: results.Pass, Versions: newer}},
	}
	for want, histories := range map[results.Change]string{
		results.Unconfirmed:  "Fe Ffe Feeeeeeeeeeee FeFe B. L. S. Fs FSs FS. No Oo ONo",
		results.StillFailing: "FeF S.S",
		results.Fixed:        "Fe. F.e fe f. Bb Ll Ss S.s FSs. On Nn Non ONn",
	} {
		for history := range strings.FieldsSeq(histories) {
			var runs []*results.Run
			for _, letter := range history {
				night := nights[letter]
				night.c.ID = "a"
				runs = append(runs, &results.Run{Host: night.host, Set: night.set, Cases: []results.Case{night.c}})
			}
			if cases := trendOf(t, runs...).Cases; len(cases) != 1 || cases[0].Change != want {
				t.Errorf("%q gives %v, want %s", history, cases, want)
			}
		}
	}
}

func TestRoundsGiveAMedianAndEmulationASeriesOfItsOwn(t *testing.T) {
	measured := func(status results.Status, emulated bool, value float64) results.Case {
		metrics := map[string]map[string]float64{"lat": {"p50_us": value}}
		return results.Case{ID: "a", Status: status, Emulated: emulated, Metrics: metrics}
	}
	rounds := &results.Run{Cases: []results.Case{
		measured(results.Pass, false, 9),
		measured(results.Fail, false, 1),
		measured(results.Pass, false, 2),
	}}
	emulated := &results.Run{Cases: []results.Case{measured(results.Pass, true, 50)}}
	trend := trendOf(t, rounds, emulated)
	const want = "[{a lat p50_us false true [1] [2]} {a lat p50_us true true [2] [50]}] [{a unconfirmed 1 [fail pass]}]"
	if got := fmt.Sprint(trend.Metrics, trend.Cases); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
