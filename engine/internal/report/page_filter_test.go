package report

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
	"scenariorunner/native/stack"
	"scenariorunner/ops"
)

func testFilter(t *testing.T, b *browser) {
	b.run(t, "what the filter takes", func(p tab) {
		exact := matrix("exact", passing, "size=1 65536", "v=1.1 1.10")
		exact[0].Emulated = true
		heads := reporttest.Case("heads", results.Pass, "head_size=16")
		heads.File = "suite/attention.yaml"
		others := []results.Case{heads, reporttest.Case("broken", results.Fail), reporttest.Case("gpu", results.Skip)}
		p.show(reporttest.Run(slices.Concat(exact, matrix("longer", passing, "size=1024 16"), others)...))
		for text, matches := range map[string]int{
			// Values as they are written.
			"size=1": 2, "size=16": 1, "size=2": 0, "head_size=16": 1, "size=": 6,
			"v=1.10": 2, "size=1,v=1.1": 1, "exact[size=1,v=1.1]": 1,
			// Amounts and comparisons.
			"size=64KiB": 2, "SIZE = 64 kib": 2, "size=64k": 2, "size=0x400": 1,
			"size>=1KiB": 3, "size < 1k": 3, "size≠1": 4,
			// Statuses.
			"failed": 1, "passed size=1": 2, "skipped": 1, "emulated": 1,
			// Words and phrases.
			"attention.yaml": 1, "came bytes": 1, `"came bytes"`: 0, `"holds 4096"`: 1, `( "`: 1,
			// Text as the page prints it.
			"64KiB": 2, "4KiB": 0, "size=64KiB, v=1.1": 1, "size ≥ 1KiB and v=1.10.": 1,
			"exact[size=64KiB,v=1.1]": 1, "exact[size=65536,v=1.1]": 1, "size=64KiB,v=1.1]": 1, "--case": 1,
			// Exclusions.
			"-exact": 5, "-passed": 2, "passed -emulated": 6, "exact -v=1.1": 2, "exact -size=1,v=1.1": 3,
			`-"holds 4096"`: 8, "exact -": 4,
		} {
			p.filter(text)
			if got := evaluate[string](p, `texts("#matches")`); got != fmt.Sprint(matches, " of 9 cases") {
				p.Errorf("%s leaves %s, want %d", text, got, matches)
			}
		}
	})
	b.run(t, "counts, skips and warnings follow the filter", func(p tab) {
		p.show(reporttest.Mixed())
		p.filter("tls=tcp")
		p.expectTexts(".chip.fail, .chip.pass, .chip.skip", "2 failed", "2 passed", "0 skipped")
		p.expectTexts("h1, h2", "Failed: 3 of 44 cases", "Causes", "Failures", "Scenarios", "Machine")
		p.filter("size=8")
		p.expectTexts("#warnings summary .time", "2 cases of bench/latency")
		p.filter("")
		p.click(".chip.skip")
		p.expectTexts("#scenarios .name, #skips .cause", "field/v1.2-skip", "needs a real GPU")
	})
	b.run(t, "filtering from far down shows the matches", func(p tab) {
		p.show(reporttest.Mixed())
		p.act("scrollTo(0, 1e6)")
		p.filter("size")
		p.expect(`onTop(all("h2")[0]) && onTop(all("input")[0])`, "true")
	})
	b.run(t, "a reload keeps the filter", func(p tab) {
		p.show(reporttest.Mixed())
		p.filter("size>=8KiB tls=tcp")
		p.click(".chip.fail")
		p.expectTexts("#matches", "2 of 44 cases")
		p.do(chromedp.Reload())
		p.expect(`all("input")[0].value`, "size>=8KiB tls=tcp")
		p.expectTexts("[aria-pressed=true], #matches", "2 failed", "2 of 44 cases")
	})
}

// casesWithAllTexts gives a failed case that has each part of an account, a measured case, and a known failure.
func casesWithAllTexts(int) []results.Case {
	crash := reporttest.WrongRows("crash", ".M")
	other := reporttest.Case("crash", results.Fail, "size=65536", "tls=tcp")
	crash.ID = other.ID
	crash.Axes = other.Axes
	crash.Rerun = other.Rerun
	crash.OtherFailures = []*results.Failure{other.Failure}
	crash.Failure.Message = "assert: size < 8 is false, and nothing passed\n  - got -9"
	crash.Failure.Step = "check the rows"
	crash.Failure.Logs = map[string]string{"decode": "UCX  ERROR no route\n"}
	crash.Failure.Stack = []stack.Frame{
		{Function: "send_tag", Library: "libtags.so", File: "src/tag.c", Line: 7, Inlined: true},
		{Library: "libc.so.6", Offset: "0x26"},
	}
	crash.Libraries = results.Libraries{"main": {"ucx": "1.13.1"}}
	crash.Warnings = []string{"unused variable UCX_TSL"}
	crash.Transports = []string{"rc_mlx5", "sysv"}
	crash.RDMA = ops.RDMAUsed
	crash.Bundle = "out/crash.tar.gz"
	crash.Logs = "out/logs/crash"

	bench := reporttest.Case("bench", results.Pass, "size=4096")
	bench.Metrics = metrics{"lat": {"p50_us": 1234.5}}
	return []results.Case{crash, bench, reporttest.Case("known", results.XFail)}
}

// textsNotFound types each line of the open dialog into the filter. It gives the lines that do not leave the case.
// Labels, legends and the parts of a drawing are the same for all cases, and are left out.
const textsNotFound = `await (async () => {
	const title = texts("dialog h3 .name");
	const parts = "h3 > *, dialog > div > p, .details, pre:not(:has(div)), pre > div, dd:not(:has(*)), dd > span, code";
	const lines = all("dialog :is(" + parts + ", .frame, .frame > *)").flatMap((node) =>
		node.matches(".frame") ? node.innerText.replaceAll("\n", " ") : node.textContent.split("\n"));
	const missed = [];
	for (const line of new Set(lines.filter((line) => line.trim()))) {
		await filter(line);
		if (!texts("#scenarios .name").split("|").includes(title.split("[")[0])) missed.push(line);
	}
	return lines.length < 4 ? "the dialog is empty" : missed.join("|");
})()`

func testFilterFindsPrintedText(t *testing.T, b *browser) {
	b.run(t, "the filter finds each line of a case's account", func(p tab) {
		p.show(nights(p, 2, casesWithAllTexts))
		for _, scenario := range []string{"crash", "bench", "known"} {
			p.filter(scenario + ".yaml")
			p.click("#scenarios summary")
			p.click("#scenarios button.row")
			p.expect(textsNotFound, "")
		}
		for _, text := range []string{"send_tag", "tag.c:7", "failed as expected", "p50_us", "lat.p50_us 1235 µs"} {
			p.filter(text)
			p.expectTexts("#matches", "1 of 3 cases")
		}
		p.filter("send_tag (libtags.so, tag.c:7)")
		p.expectTexts("#scenarios summary .name", "crash")
		p.filter("-failed as expected")
		p.expectTexts("#scenarios summary .name", "crash", "bench")
	})
}

// randomlyFailingMatrix fails the cells whose values are all among some random picks.
// With exceptions, a quarter of those cells pass anyway.
func randomlyFailingMatrix(random *rand.Rand, name string, withExceptions bool) []results.Case {
	picked := map[string]bool{}
	for value := range strings.FieldsSeq("a=1 a=2 a=3 a=4 a=5 a=10 b=u b=v b=w b=x b=y b=z c=0.5 c=-1") {
		picked[value] = random.IntN(4) > 0
	}
	statusOf := func(cell string) results.Status {
		values := strings.Split(cell, ",")
		allPicked := picked[values[0]] && picked[values[1]] && picked[values[2]]
		return failsIf(allPicked && (!withExceptions || random.IntN(4) > 0))
	}
	return matrix(name, statusOf, "a=1 2 3 4 5 10", "b=u v w x y z", "c=0.5 -1")
}

func testSharedTraits(t *testing.T, b *browser) {
	b.run(t, "what failed cases share follows the filter", func(p tab) {
		p.show(reporttest.Mixed())
		for text, want := range map[string]string{
			"":          "size ≥ 8KiB and tls=tcp.",
			"failed":    "size ≥ 8KiB and tls=tcp.",
			"tls=tcp":   "size ≥ 8KiB.",
			"size>1k":   "tls=tcp.",
			"size=8192": "",
		} {
			p.filter(text)
			p.expect(`texts("#scenarios .shared").replace(/.*all have /, "")`, want)
		}
	})
	b.run(t, "the page and the console agree on what failed cases share", func(p tab) {
		random := rand.New(rand.NewPCG(1, 2))
		var cases []results.Case
		for i := range 60 {
			cases = append(cases, randomlyFailingMatrix(random, fmt.Sprint("s", i), i%3 == 0)...)
		}
		run := reporttest.Run(cases...)
		var want []string
		for _, group := range describe.Groups(run) {
			if shared := group.Shared(); shared != "" {
				want = append(want, fmt.Sprintf("%d cases of %s: %s", group.Counts.Fail, group.Name, shared))
			}
		}
		slices.Sort(want)
		p.show(run)
		p.click("#causes .more")
		p.expect(`texts(".where").split("|").filter((line) => line.includes(":")).sort().join("|")`,
			strings.Join(want, "|"))
	})
}
