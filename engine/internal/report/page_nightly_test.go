package report

import (
	"strings"
	"testing"

	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
)

// casesOfNight gives the cases of one of 100 runs, which together have most kinds of change.
func casesOfNight(number int) []results.Case {
	cases := matrix("bench", passing, "n="+upTo(200))
	for i := range cases {
		cases[i].Metrics = metrics{"lat": {"p50_us": 2, "errors": 0}}
	}
	if number == 100 {
		cases[7].Metrics = metrics{"lat": {"p50_us": 3, "errors": 1}}
	} else {
		cases = append(cases, reporttest.Case("gone", failsIf(number > 97), "size=4096"))
	}
	return append(cases,
		reporttest.Case("new", failsIf(number == 100)),
		reporttest.Case("mended", failsIf(number < 96)),
		reporttest.Case("shaky", failsIf(number%4 == 1)))
}

func testTrend(t *testing.T, b *browser) {
	b.run(t, "a trend of 100 runs", func(p tab) {
		p.show(nights(p, 100, casesOfNight))
		p.expectTexts("#changes .change > :not(.history)",
			"newly failing", "new", "since run 100, 2026-04-12",
			"not run", "gone[size=4096]", "since run 98, 2026-04-10",
			"flaky", "shaky", "failed in 25 of 100 runs",
			"fixed", "mended", "since run 96, 2026-04-08")
		p.expect(`all(".history")[1].ariaLabel`,
			"runs 1 to 97: passed; runs 98 to 99: failed; run 100: not in the run")
		p.expect(`all("#series .change")[0].textContent`, "3 µsbench[n=7] lat.p50_us 50% worse")
		p.expect(`all(".spark polyline")[0].points.length`, "100")
		p.expectCount(".runs > *", 100)
		p.expect(`all("#trend *").length < 500`, "true")

		p.click("#series .change")
		p.expect(`all("dialog .marker").at(-1).textContent`, "run 100, 2026-04-12 03:04 UTC: 3 µs")

		p.filter("size=4KiB")
		p.expectTexts("#trend .name", "gone[size=4096]")
		p.filter("fixed")
		p.expectTexts("#trend .name, #matches", "1 of 203 cases", "mended")
	})
}

func ucxInstall(name, version string) machine.Install {
	return machine.Install{Axis: "ucx", Title: "UCX", Name: name, Version: version}
}

func testNightly(t *testing.T, b *browser) {
	b.run(t, "the first version that fails, and the last", func(p tab) {
		statusOf := func(cell string) results.Status {
			return failsIf(cell == "n=1,ucx=a" || strings.HasSuffix(cell, "ucx=c"))
		}
		run := reporttest.Run(matrix("s", statusOf, "n=1 2", "ucx=a b c d")...)
		run.Installs = []machine.Install{
			ucxInstall("a", "1.15.0"),
			ucxInstall("b", "1.22.0"),
			ucxInstall("c", "1.9.0"),
			ucxInstall("d", "1.8.0"),
		}
		p.show(run)
		p.expectTexts("#versions th[scope=col]", "1.8.0d", "1.9.0c", "1.15.0a", "1.22.0b")
		p.filter("ucx=a")
		p.expectTexts("#versions td", "✓", "✕", "✕ 1 of 2", "✓", "first on 1.9.0, last on 1.15.0")
		p.filter("n=2")
		p.expectTexts("#versions td", "✓", "✕", "✓", "✓", "on 1.9.0 alone")
	})
	b.run(t, "a version is named only for the cases that it served", func(p tab) {
		alwaysFails := func(string) results.Status { return results.Fail }
		run := reporttest.Run(matrix("pinned", alwaysFails, "ucx=a b", "nixl=x y")...)
		for i := range run.Cases {
			run.Cases[i].Libraries = results.Libraries{"main": {"ucx": "1.13.1"}}
		}
		run.Installs = []machine.Install{
			ucxInstall("a", "1.13.1"),
			ucxInstall("b", "1.22.0"),
			{Axis: "nixl", Name: "x", Version: "1.5.1"},
			{Axis: "nixl", Name: "y", Version: "1.6.0"},
		}
		p.show(run)
		p.expectTexts("#versions td", "✕", "", "on 1.13.1 alone")
	})
	b.run(t, "a hunt without findings", func(p tab) {
		run := hunted()
		run.Hunt.Refused = 80
		p.show(run)
		p.expectTexts("h1, h2", "Found no new bug in 820 cases", "Machine")
	})
	b.run(t, "a hunt's findings", func(p tab) {
		late := results.Finding{Title: "timeout: late", Scenario: "out/late.yaml", Hits: 1}
		crash := results.Finding{
			Title:        "crash: SIGBUS",
			Scenario:     "out/bus.yaml",
			Env:          map[string]string{"SEG_SIZE": "128k"},
			Hits:         3,
			ConfirmedInC: true,
			Versions:     []string{"1.17", "1.22"},
		}
		p.show(hunted(late, crash))
		p.expectTexts("h1, #matches, h2, h3 > *",
			"Found 2 bugs", "2 of 2 findings", "Findings",
			"crash: SIGBUS", "confirmed in C",
			"timeout: late", "not confirmed in C",
			"Machine")
		p.filter("seg_size=128k")
		p.expectTexts("#findings dl:first-of-type dd:nth-of-type(-n+2), #findings dd:last-child code",
			"SEG_SIZE=128k", "in 3 cases, on version 1.17, 1.22", "out/bus.c")
	})
	b.run(t, "known failures", func(p tab) {
		run := reporttest.Run(reporttest.Case("a", results.XFail), reporttest.Case("b", results.XFail))
		run.Known = []results.KnownUse{{Line: 1, What: "a", Excused: 1}, {Line: 4, What: "timeout: late"}}
		p.show(run)
		p.expectTexts("#known summary > *", "fixed in UCX 1.16", "2 cases of 2 scenarios")
		p.expectTexts("#known .line > *",
			"--known, line 1", "a", "excused 1 failure",
			"--known, line 4", "timeout: late", "did not show")
	})
}
