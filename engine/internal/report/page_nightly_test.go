package report

import (
	"strings"
	"testing"
	"time"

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
			"not run", "gone[size=4KiB]", "since run 98, 2026-04-10",
			"flaky", "shaky", "failed in 25 of 100 runs",
			"fixed", "mended", "since run 96, 2026-04-08")
		p.expect(`all(".history")[1].ariaLabel`,
			"runs 1 to 97: passed; runs 98 to 99: failed; run 100: not in the run")
		p.expect(`all("#series .change")[0].textContent`, "3 µsbench[n=7] lat.p50_us 50% worse, was 2 µs")
		p.expect(`all(".spark polyline")[0].points.length`, "100")
		p.expectCount(".runs > *", 100)
		p.expect(`all("#trend *").length < 500`, "true")

		p.click("#series .change")
		p.expect(`all("dialog .marker").at(-1).textContent`, "run 100, 2026-04-12 03:04 UTC: 3 µs")

		p.filter("size=4KiB")
		p.expectTexts("#trend .name", "gone[size=4KiB]")
		p.filter("fixed")
		p.expectTexts("#trend .name, #matches", "1 of 203 cases", "mended")
	})
	b.run(t, "newly failing, fixed and flaky cases", func(p tab) {
		p.show(nights(p, 5, func(number int) []results.Case {
			cases := []results.Case{
				reporttest.Case("mended", failsIf(number < 5)),
				reporttest.Case("shaky", failsIf(number%2 == 0)),
			}
			switch {
			case number == 2:
				cases = append(cases, reporttest.Case("new", results.Skip))
			case number > 2:
				cases = append(cases, reporttest.Case("new", failsIf(number == 5)))
			}
			return cases
		}))
		p.expectTexts("#changes h3 .muted", "1 newly failing, 1 flaky, 1 fixed")
		p.expectTexts(".runs b", "1", "2", "1", "2", "1")
		p.expectTexts("#changes > .legend > span", "not in the run", "skipped", "passed", "failed")
		const fills = `(selector) => styles(selector, "backgroundImage") + styles(selector, "backgroundColor")`
		p.expect(`new Set(["#changes > .legend .colour", "#changes .change:first-child .history > *"].map(`+
			fills+`)).size`, "1")
		for text, want := range map[string]string{"newly failing": "new", "fixed": "mended", "flaky": "shaky"} {
			p.filter(text)
			p.expectTexts("#changes .name, #scenarios summary .name", want, want)
		}

		p.filter("newly")
		p.click("#changes .change")
		p.click("dialog dd summary")
		p.expectTexts("dialog dd .folded", "run 1: not in the run\nrun 2: skipped\nruns 3 to 4: passed\nrun 5: failed")
	})
	b.run(t, "the runs of one day have different ticks, and their figures are listed", func(p tab) {
		run := nights(p, 3, func(number int) []results.Case {
			c := reporttest.Case("bench", results.Pass)
			c.Metrics = metrics{"lat": {"p50_us": float64(number)}}
			return []results.Case{c}
		})
		const ticks = `all("dialog text[text-anchor=middle]").slice(0, -1).map((tick) => tick.textContent).reverse()`
		for interval, want := range map[time.Duration]string{
			24 * time.Hour:   "2026-01-05,2026-01-06,2026-01-07",
			time.Hour:        "01-05 03:04,01-05 04:04,01-05 05:04",
			time.Millisecond: "run 1,run 2,run 3",
		} {
			for i := range run.Trend.Runs {
				run.Trend.Runs[i].Started = run.Started.Add(time.Duration(i) * interval)
			}
			p.show(run)
			p.click("#series .change")
			p.expect(ticks, want)
		}
		p.expect(`texts("dialog .values > *").replace(/, .*?UTC/g, "")`, "run 3: 3 µs|run 2: 2 µs|run 1: 1 µs")
	})
}

func ucxInstall(name, version string) machine.Install {
	return machine.Install{Axis: "ucx", Title: "UCX", Name: name, Version: version}
}

var (
	lateFinding  = results.Finding{Title: "timeout: late", Scenario: "out/late.yaml", Hits: 1}
	crashFinding = results.Finding{
		Title:        "crash: SIGBUS",
		Scenario:     "out/bus.yaml",
		Env:          map[string]string{"SEG_SIZE": "128k"},
		Hits:         3,
		ConfirmedInC: true,
		Versions:     []string{"1.17", "1.22"},
	}
)

func testMachines(t *testing.T, b *browser) {
	b.run(t, "several versions on several machines", func(p tab) {
		failsOnNew := func(cell string) results.Status { return failsIf(strings.HasSuffix(cell, "ucx=new")) }
		laptop := reporttest.Run(matrix("s", passing, "n=1 2", "ucx=old new")...)
		server := reporttest.Run(matrix("s", failsOnNew, "n=1 2", "ucx=old new")...)
		server.Host = reporttest.Server()
		server.Installs = []machine.Install{ucxInstall("old", "1.17.0"), ucxInstall("new", "1.22.0")}
		laptop.Installs = server.Installs
		merged, err := results.Merge([]*results.Run{laptop, server})
		must(p, err)
		p.show(merged)
		p.expectTexts("#causes .where", "2 cases of s: all have ucx=new and (machine)=2")
		p.expectTexts("#versions td", "✓", "✕ 2 of 4", "on 1.22.0 alone")
		p.expectTexts("#failures h3 .name", "s[n=1,ucx=new] (machine 2)")
		p.expectTexts("#machine tr:first-child th", "", "machine 1", "machine 2")
		p.expect(`["GDR", "CPU"].map((fact) => texts(".differs th").split("|").includes(fact))`, "true,false")

		for text, want := range map[string]string{
			"machine=2": "4", "(machine)=1 failed": "0", "s[n=1,ucx=new] (machine 2)": "1", "-machine=1 ucx=old": "2",
		} {
			p.filter(text)
			p.expectTexts("#matches", want+" of 8 cases")
		}
		p.filter("")
		p.click("#versions .cell.fail")
		p.click("dialog .row:last-child")
		p.expectTexts("dialog h3 .name", "s[n=2,ucx=new] (machine 2)")
		p.expect("document.activeElement.textContent", "Close")
	})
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
		p.show(hunted(lateFinding, crashFinding))
		p.expectTexts("h1, #matches, h2, h3 > *",
			"Found 2 bugs", "2 of 2 findings", "Findings",
			"crash: SIGBUS", "confirmed in C",
			"timeout: late", "not confirmed in C",
			"Machine")
		p.filter("seg_size=128k")
		p.expectTexts("#findings dl:first-of-type dd:nth-of-type(-n+2), #findings dd:last-child code",
			"SEG_SIZE=128k", "in 3 cases, on version 1.17, 1.22", "out/bus.c")
	})
	b.run(t, "a finding that could never be in C", func(p tab) {
		finding := lateFinding
		finding.Unexportable = true
		p.show(hunted(finding))
		p.expectTexts("#findings h3 > *", "timeout: late")

		p.blockScripts()
		p.show(hunted(finding))
		p.expectPlainSection("Findings", "timeout: late|needs: no variable|seen: in 1 case|scenario: out/late.yaml")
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
