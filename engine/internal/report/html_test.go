package report

import (
	"math"
	"strconv"
	"testing"

	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
)

func TestThePageInABrowser(t *testing.T) {
	b := startBrowser(t)

	t.Run("failures come first", func(t *testing.T) {
		b.show(t, reporttest.Mixed())
		b.expect(t, `texts("h1, h2")`, "Failed|Failures|Scenarios|Metrics|Skips|Warnings|Machine")
		b.expect(t, `texts("#failures h3 .name")`, "ucx/sizes[size=8192,tls=tcp]|field/v1.2-xpass|field/v1.2-flaky")
		b.expect(t, `all(".caret")[0].previousSibling.textContent`, "   12 |   - ucx.recv: {conn: back, tag: 1}")
		b.expect(t, `texts(".emulation").includes("27 of 44 cases") && texts("#machine").includes("UCX_NET_DEVICES=lo")`, "true")
		b.expect(t, `performance.getEntriesByType("resource").length`, "0")
	})

	t.Run("each cell of a grid is under its labels", func(t *testing.T) {
		b.show(t, reporttest.Mixed())
		b.expect(t, `[...all(".grid")[0].rows].map((row) => row.textContent)`, "tlsshmtcp,size,8✓✓,1024✓✓,8192✓✕,1048576✓✕")
		b.expect(t, `await click(".cell.fail"), texts("dialog[open] .name")`, "ucx/sizes[size=8192,tls=tcp]")
		b.expect(t, `await filter("mirror"), all(".cell").length + " " + all(".grid tbody tr").length`, "24 2")
		b.expect(t, `all(".grid tbody tr")[1].cells[8].firstChild.title`, "pass: workspace/mirror[a=1,b=1,c=1,d=1] (emulated)")
	})

	t.Run("the filter", func(t *testing.T) {
		b.show(t, reporttest.Mixed())
		b.expect(t, `await filter("SIZES size=8"), texts("#matches, h2")`, "2 of 44 cases|Scenarios|Skips|Warnings|Machine")
		b.expect(t, `await filter("bytes came"), texts("#matches")`, "2 of 44 cases")
		b.expect(t, `await filter("emulated"), texts("#matches")`, "27 of 44 cases")
		b.expect(t, `await filter(""), await click(".chip.skip"), texts("#scenarios .name")`, "field/v1.2-skip")
	})

	t.Run("plots keep emulated figures apart", func(t *testing.T) {
		b.show(t, reporttest.Mixed())
		b.expect(t, `texts("figcaption > *")`, "lat.gb_per_s|partly emulated|lat.p50_us|partly emulated")
		b.expect(t, `texts("figure:last-child .legend span")`, "memory=host|memory=device (emulated)")
		b.expect(t, `all("figure:last-child .emulated circle").map((dot) => dot.textContent.split(": ")[1])`, "1.203 (emulated),1.584 (emulated),394.4 (emulated)")
		b.expect(t, `[...all("polyline")[2].points].every((p, i, line) => i === 0 || p.x > line[i - 1].x && p.y < line[i - 1].y)`, "true")
	})

	t.Run("odd figures and axes still plot", func(t *testing.T) {
		var cases []results.Case
		for i, value := range []float64{0, -3, 1e300, 1e-300, math.NaN(), 5} {
			for _, size := range []string{"0", "1", "1048576"} {
				c := reporttest.Case("odd"+strconv.Itoa(i), results.Pass, "size="+size)
				c.Metrics = map[string]map[string]float64{"constructor": {"name": value, "__proto__": 1}}
				cases = append(cases, c)
			}
		}
		b.show(t, reporttest.Run(cases...))
		b.expect(t, `all("circle").length + " " + /NaN|Infinity/.test(all("#metrics")[0].innerHTML)`, "33 false")
	})

	t.Run("users' text stays text", func(t *testing.T) {
		b.show(t, reporttest.Attack())
		b.expect(t, `await click(".cell"), all("img, a").length + " " + all("script").length + " " + document.title.includes("owned")`, "0 2 false")
		b.expect(t, `texts("dialog").includes("<img src=x") && !/[\0-\x08\x0b-\x1f\u202e]/.test(texts("main"))`, "true")
	})

	t.Run("no case and a missing shard are not green", func(t *testing.T) {
		run := reporttest.Run()
		b.show(t, run)
		b.expect(t, `texts("h1")`, "No case ran")
		run.Shards, run.Merged = []results.Shard{{Index: 1, Count: 2}}, true
		b.show(t, run)
		b.expect(t, `texts("h1, .banner")`, "Incomplete|Incomplete: missing shard 2 of 2")
	})

	t.Run("100,000 cases take few elements", func(t *testing.T) {
		b.show(t, reporttest.Large(100_000, func(i int) bool { return i >= 75_000 }))
		b.expect(t, `all("*").length < 300 && all("canvas").length`, "1")
		b.expect(t, `await filter("a=99 b=24"), all(".cell.fail").length`, "40")
		b.expect(t, `texts("#failures pre").endsWith("--case 'large[a=99,b=24,c=0]'")`, "true")
	})

	t.Run("without scripts the summary stays", func(t *testing.T) {
		b.call(t, "Emulation.setScriptExecutionDisabled", object{"value": true})
		for run, want := range map[*results.Run]string{reporttest.Mixed(): "ucx/sizes.yaml:12:5", reporttest.Attack(): "<img src=x"} {
			b.show(t, run)
			b.expect(t, `all("nav, img").length + " " + texts("#plain").includes("`+want+`")`, "0 true")
		}
	})
}
