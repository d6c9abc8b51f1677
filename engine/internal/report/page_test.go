package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/results/trend"
	"scenariorunner/engine/internal/testdata/reporttest"
	"scenariorunner/native/stack"
	"scenariorunner/ops"
)

// All tests of the page share one browser, which is slow to start.
func TestThePageInABrowser(t *testing.T) {
	b := startBrowser(t)
	testHeader(t, b)
	testStatuses(t, b)
	testFilter(t, b)
	testFilterFindsPrintedText(t, b)
	testCauses(t, b)
	testSharedTraits(t, b)
	testFailures(t, b)
	testRowMaps(t, b)
	testTimelines(t, b)
	testDialog(t, b)
	testGrids(t, b)
	testKeyboard(t, b)
	testPlots(t, b)
	testPlotScales(t, b)
	testTrend(t, b)
	testNightly(t, b)
	testMachines(t, b)
	testRealRuns(t, b)
	testUsersText(t, b)
	testLimits(t, b)
	testWithoutScripts(t, b)
}

// matrix gives a scenario's cases, the first axis outermost.
// Each axis is "name=value value…", and statusOf gets a cell such as "a=1,b=2".
func matrix(name string, statusOf func(cell string) results.Status, axes ...string) []results.Case {
	cells := [][]string{nil}
	for _, axis := range axes {
		axisName, values, _ := strings.Cut(axis, "=")
		var longer [][]string
		for _, cell := range cells {
			for value := range strings.FieldsSeq(values) {
				longer = append(longer, append(slices.Clip(cell), axisName+"="+value))
			}
		}
		cells = longer
	}
	var cases []results.Case
	for _, cell := range cells {
		cases = append(cases, reporttest.Case(name, statusOf(strings.Join(cell, ",")), cell...))
	}
	return cases
}

func passing(string) results.Status { return results.Pass }

func failsIf(fails bool) results.Status {
	if fails {
		return results.Fail
	}
	return results.Pass
}

// upTo gives "0 1 … n-1 ".
func upTo(n int) string {
	var values strings.Builder
	for i := range n {
		values.WriteString(strconv.Itoa(i) + " ")
	}
	return values.String()
}

// nights gives the last of a series of n runs. casesOf gives the cases of each run, by its number.
func nights(t testing.TB, n int, casesOf func(number int) []results.Case) *results.Run {
	var series trend.Builder
	for number := 1; number <= n; number++ {
		run := reporttest.Run(casesOf(number)...)
		run.Started = run.Started.Add(time.Duration(number) * 24 * time.Hour)
		must(t, series.Add(fmt.Sprint(number, ".json"), run))
	}
	return series.Last()
}

// hunted gives the record of a hunt with these findings.
func hunted(findings ...results.Finding) *results.Run {
	cases := []results.Case{{ID: "the search", Scenario: "hunt", Status: results.Pass}}
	for _, f := range findings {
		c := reporttest.Case("hunt", results.Fail)
		c.ID = f.Title
		c.File = f.Scenario
		cases = append(cases, c)
	}
	run := reporttest.Run(cases...)
	run.Hunt = &results.Hunt{Cases: 900}
	run.Findings = findings
	return run
}

// greenParts lists the parts of the page that look green: by their colour, or by a title that starts as a whole run's.
const greenParts = `(() => {
	const isGreen = (colour) => {
		const [r, g, b] = colour.match(/\d+/g)?.map(Number) ?? [];
		return g > r + 30 && g > b + 30;
	};
	const hasGreen = (selector, property) => styles(selector, property).split("|").some(isGreen);
	return [
		/^(runner: \d+ passed|Passed:)/.test(document.title) && "title",
		hasGreen("h1", "color") && "h1",
		hasGreen(".bar span", "backgroundColor") && ".bar span",
		hasGreen("nav *", "color") && "nav",
		hasGreen("#scenarios summary .badge", "color") && "scenario",
	].filter(Boolean);
})()`

func testHeader(t *testing.T, b *browser) {
	pass := reporttest.Case("a", results.Pass)
	skip := reporttest.Case("a", results.Skip)
	emulated := reporttest.Case("a", results.Pass)
	emulated.Emulated = true
	shard := func(merged bool) *results.Run {
		run := reporttest.Run(pass)
		run.Shards = []results.Shard{{Index: 1, Count: 4}}
		run.Merged = merged
		return run
	}
	hunt := func(cases ...results.Case) *results.Run {
		run := reporttest.Run(cases...)
		run.Hunt = &results.Hunt{Cases: 9}
		return run
	}

	b.run(t, "a whole run is green", func(p tab) {
		p.show(reporttest.Run(pass))
		p.expect(greenParts, "title,h1,.bar span,nav,scenario")
	})
	for headline, run := range map[string]*results.Run{
		"Found no new bug, with emulation": hunt(emulated),
		"Partly run: 1 case not judged":    hunt(pass, skip),
		"Incomplete":                       shard(true),
		"Partly run: only shard 1 of 4":    shard(false),
		"No case ran":                      reporttest.Run(),
		"Partly run: 1 of 2 cases skipped": reporttest.Run(pass, skip),
		"Passed, with emulation":           reporttest.Run(emulated),
	} {
		b.run(t, "not green: "+headline, func(p tab) {
			p.show(run)
			p.expect(greenParts, "")
			p.expectTexts("h1", headline)
			p.expect("document.title", headline+" · runner")
		})
	}
	b.run(t, "a known failure is not counted as passed", func(p tab) {
		p.show(reporttest.Run(pass, reporttest.Case("a", results.XFail)))
		p.expect(greenParts, ".bar span,nav")
		p.expectTexts("h1", "Passed, but 1 case failed as expected")
	})
	b.run(t, "the header and each case name their transports", func(p tab) {
		cases := matrix("s", passing, "n=1 2")
		cases[0].Transports = []string{"sysv"}
		cases[1].Transports = []string{"sysv", "tcp"}
		cases[1].RDMA = ops.RDMAUnused
		p.show(reporttest.Run(cases...))
		p.expectTexts(".using:last-child, .banner", "Transports: sysv in 2 cases, tcp in 1",
			"RDMA: the machine has RDMA, and no case used it (runner doctor gives the variables that would)")
		p.filter("tcp")
		p.click("#scenarios summary")
		p.click("#scenarios button.row")
		p.expectTexts("#matches, dialog dd", "1 of 2 cases", "sysv, tcp", "RDMA unused")
	})
	b.run(t, "the header says what is missing", func(p tab) {
		p.show(shard(true))
		p.expectTexts(".banner", "Incomplete: missing shard 2, 3, 4 of 4")
		p.expect(`Math.round(box(".bar .absent").width / box(".bar .pass").width)`, "3")

		p.show(reporttest.Mixed())
		p.expectTexts("h1, .banner.partial, h2",
			"Failed: 3 of 44 cases", "Skipped: needs a real GPU (1 case).",
			"Causes", "Failures", "Scenarios", "Metrics", "Unfinished", "Failed as expected", "Skipped",
			"Warnings", "Machine")
		p.expect(`texts(".emulation").includes("27 of 44 cases")`, "true")
		p.expect(`texts("#machine").includes("UCX_NET_DEVICES=lo")`, "true")
		p.expect(`performance.getEntriesByType("resource").length`, "0")
	})
}

// testRealRuns shows results that NVIDIA's H100 and H200 gave, with fewer cases and other paths.
func testRealRuns(t *testing.T, b *browser) {
	show := func(p tab, path string) {
		run, err := results.Read(path)
		must(p, err)
		p.show(run)
		p.expect(`texts(".using").includes("NVIDIA H")`, "true")
		p.expect(`/emulated|undefined|NaN|null/.test(texts("main"))`, "false")
	}
	b.run(t, "kernels on a GPU", func(p tab) {
		show(p, "testdata/h100-kernels.json")
		p.expectTexts("h1", "Passed: 20 cases")
		p.expectCount("#scenarios .grid", 5)
		p.expectCount("#metrics figure", 3)
	})
	b.run(t, "a hunt on a GPU", func(p tab) {
		show(p, "testdata/h200-hunt.json")
		p.expectTexts("h1, .banner", "Found 4 bugs", "Incomplete: the run was interrupted")
		p.expectTexts(".blamed .function", "ucp_proto_multi_init", "memcpy inlined")
	})
}

// hostileSeries gives the last run of a series, with hostile text wherever a user's text can be.
func hostileSeries(t testing.TB) *results.Run {
	const hostile = reporttest.Hostile
	run := nights(t, 2, func(int) []results.Case { return reporttest.Attack().Cases })
	run.Host = reporttest.Attack().Host
	run.Trend.Runs[0].Using = hostile
	run.Trend.Runs[0].File = hostile
	run.Trend.Runs[0].Gap = hostile
	run.Known = []results.KnownUse{{What: hostile}}
	run.Installs = []machine.Install{ucxInstall(hostile, hostile), ucxInstall("b", "1")}

	first := &run.Cases[0]
	first.Axes = append(first.Axes, results.Axis{Name: "ucx", Value: hostile})
	first.Logs = hostile
	first.Transports = []string{hostile}
	first.RDMA = hostile
	first.Failure.Title = hostile
	first.Failure.Stack = []stack.Frame{{Function: hostile, Library: hostile, Offset: hostile}}
	first.Libraries = results.Libraries{hostile: {hostile: hostile}}
	return run
}

func hostileHunt() *results.Run {
	const hostile = reporttest.Hostile
	return hunted(results.Finding{
		Title:        hostile,
		Scenario:     hostile,
		Env:          map[string]string{hostile: hostile},
		Versions:     []string{hostile},
		ConfirmedInC: true,
	})
}

func testUsersText(t *testing.T, b *browser) {
	const showsControlCharacter = `/[\0-\x08\x0b-\x1f\u202e]/.test(texts("main"))`
	b.run(t, "a finding's text stays text", func(p tab) {
		p.show(hostileHunt())
		p.expectCount("#findings article", 1)
		p.expectCount("img, a", 0)
		p.expect(showsControlCharacter, "false")
	})
	b.run(t, "users' text stays text", func(p tab) {
		p.show(hostileSeries(p))
		p.click("#trend summary")
		p.click(".cell")
		p.expectCount("img, a", 0)
		p.expectCount("script", 2)
		p.expect(`document.title.includes("owned")`, "false")
		p.expect(`texts("dialog").includes("<img src=x")`, "true")
		p.expect(showsControlCharacter, "false")
	})
}

func testLimits(t *testing.T, b *browser) {
	b.run(t, "nothing is wider than a phone", func(p tab) {
		p.resize(380)
		p.show(nights(p, 3, func(int) []results.Case { return reporttest.Mixed().Cases }))
		p.expect(`document.documentElement.scrollWidth <= innerWidth`, "true")
	})
	b.run(t, "a phone shows the whole figures of a list", func(p tab) {
		p.resize(390)
		p.show(reporttest.Mixed())
		p.filter("latency size=1MiB")
		p.click(".folded summary")
		p.expectTexts(".row .verdict > *",
			"lat.p50_us 131.5 µs", "lat.gb_per_s 7.976 GB/s", "lat.p50_us 394.4 µs", "lat.gb_per_s 2.659 GB/s")
		p.expect(`all(".verdict").every((node) => node.scrollWidth <= node.clientWidth && node.clientWidth > 250)`,
			"true")
	})
	b.run(t, "100,000 cases take few elements", func(p tab) {
		p.show(reporttest.Large(100_000, func(i int) bool { return i >= 75_000 }))
		p.expect(`all("*").length < 300`, "true")
		p.expectCount("canvas", 1)

		p.act(`all("canvas")[0].focus()`)
		enter := command(input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: kb.KeyDown, Key: "Enter"})
		p.do(chromedp.KeyEvent(kb.ArrowRight), enter)
		p.expectTexts("dialog[open] h3 .name", "large[a=0,b=0,c=1]")

		p.filter("8192 bytes came -b=0")
		p.expectTexts("#matches", "24000 of 100000 cases")
		p.filter("a=99 b=24")
		p.expectCount(".cell.fail", 40)
		p.expectTexts("#failures code", "runner run large.yaml --case 'large[a=99,b=24,c=0]'")
	})
	b.run(t, "past 3,000 cases a grid is a map of dots", func(p tab) {
		p.show(reporttest.Large(3001, func(i int) bool { return i == 41 }))
		p.expectTexts("h1, .chip", "Failed: 1 of 3001 cases", "1 failed", "3000 passed")
		p.expectCount(".cell", 0)

		// Each dot has 12 pixels, and the first row has more than 41 dots.
		const areRed = `((pixels) => [40, 41, 42].map((dot) => 4 * (12 * dot + 5))
			.map((i) => pixels[i] > pixels[i + 1]))(
			all("canvas")[0].getContext("2d").getImageData(0, 5, 12 * 43, 1).data)`
		p.expect(areRed, "false,true,false")
		p.act(`all("canvas")[0].scrollIntoView({block: "center"})`)
		at := evaluate[[2]float64](p,
			`[box("canvas").x + box("canvas").width / all("canvas")[0].width * 12 * 41.5, box("canvas").y + 5]`)
		p.do(chromedp.MouseClickXY(at[0], at[1]))
		p.expectTexts("dialog[open] h3 .name", "large[a=0,b=1,c=1]")
	})
}
