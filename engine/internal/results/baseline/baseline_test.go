package baseline

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
	"scenariorunner/ops"
)

func measured(field string, value float64, change ...func(*results.Case)) results.Case {
	c := reporttest.Case("bench", results.Pass)
	c.Metrics = map[string]map[string]float64{"lat": {field: value}}
	for _, f := range change {
		f(&c)
	}
	return c
}

func emulated(c *results.Case) { c.Emulated = true }
func flaky(c *results.Case)    { c.Status = results.Flaky }
func failed(c *results.Case)   { c.Status = results.Fail }

func stored(t *testing.T, cases ...results.Case) string {
	t.Helper()
	var text bytes.Buffer
	path := filepath.Join(t.TempDir(), "base.json")
	if err := reporttest.Run(cases...).Encode(&text); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, text.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, cases ...results.Case) *Baseline {
	t.Helper()
	b, err := Load(stored(t, cases...), Tolerance{usual: 0.1})
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestJudge(t *testing.T) {
	const timeField, rateField = "p50_us", "gb_per_s"
	slow := []results.Case{measured(timeField, 100)}
	rate := []results.Case{measured(rateField, 100)}
	fastEmulated := []results.Case{measured(timeField, 1, emulated)}
	rounds := []results.Case{measured(timeField, 900), measured(timeField, 1), measured(timeField, 100)}
	for name, test := range map[string]struct {
		was []results.Case
		now results.Case
		// message is a part of the failure's message, or "" for a pass. warning is a part of the warnings, or "".
		message, warning string
	}{
		"faster":       {was: slow, now: measured(timeField, 1)},
		"at the limit": {was: slow, now: measured(timeField, 110)},
		"slower": {
			was:     slow,
			now:     measured(timeField, 111),
			message: "lat.p50_us is 111, 11.0% worse than the baseline's 100",
		},
		"flaky and slower": {was: slow, now: measured(timeField, 111, flaky), message: "the tolerance is 10%"},
		"no number":        {was: slow, now: measured(timeField, math.NaN()), message: "is NaN"},
		"higher rate":      {was: rate, now: measured(rateField, 500)},
		"rate at limit":    {was: rate, now: measured(rateField, 90)},
		"lower rate":       {was: rate, now: measured(rateField, 89), message: "11.0% worse"},
		"median of rounds": {was: rounds, now: measured(timeField, 150), message: "baseline's 100"},
		"both emulated":    {was: fastEmulated, now: measured(timeField, 2, emulated), message: "are emulated"},
		"now emulated": {
			was:     slow,
			now:     measured(timeField, 900, emulated),
			warning: "real figures where these are emulated",
		},
		"was emulated": {
			was:     fastEmulated,
			now:     measured(timeField, 2),
			warning: "emulated figures where these are real",
		},
		"both kinds": {was: slices.Concat(fastEmulated, slow), now: measured(timeField, 100)},
		"new figure": {was: slow, now: measured("p99_us", 900), warning: "no figure for lat.p99_us"},
		"lost figure": {
			was:     slow,
			now:     reporttest.Case("bench", results.Pass),
			warning: "this run has no figure for lat.p50_us",
		},
		"was failing": {
			was:     []results.Case{measured(timeField, 1, failed)},
			now:     measured(timeField, 2),
			warning: "no figure",
		},
		"was zero": {was: []results.Case{measured(timeField, 0)}, now: measured(timeField, 2), warning: "has zero"},
	} {
		t.Run(name, func(t *testing.T) {
			c := test.now
			load(t, test.was...).Judge(&c)
			if test.message == "" && (c.Status != results.Pass || c.Failure != nil) {
				t.Errorf("it failed: %+v", c.Failure)
			}
			isMismatch := c.Status == results.Fail && c.Failure.Code == ops.Mismatch
			if test.message != "" && (!isMismatch || !strings.Contains(c.Failure.Message, test.message)) {
				t.Errorf("got %s, %+v", c.Status, c.Failure)
			}
			warnings := strings.Join(c.Warnings, "\n")
			if !strings.Contains(warnings, test.warning) || test.warning == "" && warnings != "" {
				t.Errorf("it warns of %q", warnings)
			}
		})
	}
}

func TestALimitLiesOnTheWorseSideOfItsFigure(t *testing.T) {
	for field, want := range map[string]float64{"p50_us": 110, "gb_per_s": 90} {
		crashed := reporttest.Case("bench", results.Fail)
		if limits := load(t, measured(field, 100)).Limits(&crashed); len(limits) != 1 || limits[0].Worst != want {
			t.Errorf("%s has the limits %+v, want %v", field, limits, want)
		}
	}
}

func TestAFailureKeepsItsOwnCause(t *testing.T) {
	c := measured("p50_us", 900, failed)
	load(t, measured("p50_us", 1)).Judge(&c)
	if c.Failure != nil {
		t.Errorf("got %+v", c.Failure)
	}
}

func TestWarnings(t *testing.T) {
	host := reporttest.Laptop()
	host.Runner = "a later build"
	b := load(t, measured("p50_us", 1))
	if got := b.Warnings(host); got != nil {
		t.Errorf("on the same machine: %q", got)
	}
	host.Cores = 2
	want := []string{"the baseline's machine differs in cores: was 8, now 2"}
	if got := b.Warnings(host); !slices.Equal(got, want) {
		t.Errorf("on another machine: %q", got)
	}
	if got := load(t).Warnings(reporttest.Laptop()); len(got) != 1 || !strings.Contains(got[0], "holds no metric") {
		t.Errorf("with no figures: %q", got)
	}
}

func TestLoadRefusesBadInput(t *testing.T) {
	for _, tolerance := range []string{"-10%", "NaN", "inf", "0.1"} {
		if _, err := ParseTolerance(tolerance); err == nil {
			t.Errorf("it takes the tolerance %v", tolerance)
		}
	}
	_, err := Load("baseline.go", Tolerance{})
	if err == nil || !strings.Contains(err.Error(), "not a results file") {
		t.Errorf("got %v", err)
	}
}

func TestAnAmbiguousToleranceIsOfferedWithoutRoundingNoise(t *testing.T) {
	if _, err := ParseTolerance("0.07"); err == nil || !strings.HasSuffix(err.Error(), "write 7% or 0.07%") {
		t.Errorf("got %v", err)
	}
}
