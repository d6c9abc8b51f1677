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
		p.expectTexts("h1, h2", "Failed: 3 of 44 cases", "Failures", "Scenarios", "Machine")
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
				want = append(want, "Of the failed cases of "+group.Name+", "+shared+".")
			}
		}
		p.show(run)
		p.click("#failures > div > .more")
		p.expectTexts("#failures .shared", want...)
	})
}
