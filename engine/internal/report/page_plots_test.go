package report

import (
	"math"
	"strconv"
	"testing"

	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
)

// metrics is the type of a case's Metrics.
type metrics = map[string]map[string]float64

func testPlots(t *testing.T, b *browser) {
	b.run(t, "a bench starts with what it is for, in units", func(p tab) {
		stream := reporttest.Case("stream", results.Pass)
		stream.Metrics = metrics{"bandwidth": {"p50_us": 2, "gb_per_s": 12.5}}
		p.show(reporttest.Run(append(reporttest.Mixed().Cases, stream)...))
		p.expectTexts("figcaption b", "lat.p50_us", "lat.gb_per_s", "bandwidth.gb_per_s", "bandwidth.p50_us")
		p.expectTexts(".unit, .figure",
			"µs, lower is better (log scale)", "GB/s, higher is better (log scale)", "12.5 GB/s", "2 µs")
	})
	b.run(t, "plots keep emulated figures apart", func(p tab) {
		p.show(reporttest.Mixed())
		p.expectTexts("figcaption .tag, #metrics .legend > span",
			"memory=host", "memory=device (emulated)", "partly emulated", "partly emulated")
		p.expect(`all("figure:first-child .emulated .marker").map((dot) => dot.textContent.split(": ")[1])`,
			"1.203 µs (emulated),1.584 µs (emulated),394.4 µs (emulated)")
		const firstLineRises = `[...all(".chart polyline")[0].points]
			.every((point, i, line) => i === 0 || (point.x > line[i - 1].x && point.y < line[i - 1].y))`
		p.expect(firstLineRises, "true")
	})
	b.run(t, "a line keeps its colour and its name under a filter", func(p tab) {
		const lineColour = `styles("figure:first-child .emulated polyline", "stroke")`
		const barPattern = `styles("figure:first-child .emulated .length", "backgroundImage")`
		p.show(reporttest.Mixed())
		colour := evaluate[string](p, lineColour)
		p.filter("memory=device")
		p.expect(lineColour, colour)
		p.expectTexts("#metrics .legend > span", "memory=device (emulated)")
		p.filter("size=1k")
		p.expect(barPattern+`.includes("`+colour+`")`, "true")
		p.expectTexts("figure:first-child .measure", "memory=host0.528", "memory=device (emulated)1.584")
	})
	b.run(t, "the user's choice of an axis outlasts a filter", func(p tab) {
		p.show(reporttest.Mixed())
		p.act(`Object.assign(all("select")[0], {value: "memory"}).dispatchEvent(new Event("change"))`)
		p.expectCount("#metrics .chart", 0)
		p.expectTexts("figure:first-child .group", "memory=host", "memory=device")
		p.expect("document.activeElement.value", "memory")
		p.filter("latency")
		p.expect(`all("select")[0].value`, "memory")
	})
	b.run(t, "an axis with one value is named", func(p tab) {
		cases := matrix("bench", passing, "tls=sm tcp", "size=65536")
		for i := range cases {
			cases[i].Metrics = metrics{"lat": {"p50_us": 1}}
		}
		p.show(reporttest.Run(cases...))
		p.expect(`texts("#scenarios").includes("at size=64KiB")`, "true")
		p.expect(`texts("#metrics").includes("at size=64KiB")`, "true")
	})
}

func testPlotScales(t *testing.T, b *browser) {
	b.run(t, "steps that measure the same share a scale", func(p tab) {
		cases := matrix("bench", passing, "shape=a b")
		cases[0].Metrics = metrics{"fast": {"p50_us": 1}, "slow": {"p50_us": 5}}
		cases[1].Metrics = metrics{"fast": {"p50_us": 2}, "slow": {"p50_us": 10}}
		p.show(reporttest.Run(cases...))
		p.expect(`all(".length").map((bar) => bar.style.width)`, "10%,20%,50%,100%")
	})
	b.run(t, "odd figures plot, and no label is clipped", func(p tab) {
		var cases []results.Case
		for i, value := range []float64{0, -3, math.MaxFloat64, 1e-300, math.NaN(), 0.000001, 123456789} {
			for _, c := range matrix("odd"+strconv.Itoa(i), passing, "n=0 1 123456789012345") {
				// Every object of JavaScript has properties with these names.
				c.Metrics = metrics{"constructor": {"name": value, "__proto__": 1}}
				cases = append(cases, c)
			}
		}
		p.show(reporttest.Run(cases...))
		const clippedLabels = `all("figure svg text").filter((text) => {
			const inner = text.getBoundingClientRect();
			const outer = text.closest("svg").getBoundingClientRect();
			return inner.left < outer.left || inner.right > outer.right ||
				inner.top < outer.top || inner.bottom > outer.bottom;
		}).map((text) => text.textContent)`
		p.expect(clippedLabels, "")
		p.expectCount(".marker", 39)
		p.expect(`texts("text").includes("|0.000001|")`, "true")
		p.expect(`/NaN|Infinity|∞/.test(all("#metrics")[0].innerHTML)`, "false")
	})
}
