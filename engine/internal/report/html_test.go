package report

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/results/trend"
	"scenariorunner/engine/internal/testdata/reporttest"
	"scenariorunner/native/stack"
)

func TestThePageInABrowser(t *testing.T) {
	b := startBrowser(t)
	for _, part := range []func(*testing.T, *browser){testHeader, testFilter, testFailures, testGrids, testPlots, testNightly, testRealRuns, testLimits} {
		part(t, b)
	}
}

// matrix gives a scenario's cases, the first axis outermost. Each axis is "name=value value…", and status gets a case's id.
func matrix(name string, status func(id string) results.Status, axes ...string) (cases []results.Case) {
	cells := [][]string{nil}
	for _, axis := range axes {
		axisName, values, _ := strings.Cut(axis, "=")
		var longer [][]string
		for _, cell := range cells {
			for value := range strings.FieldsSeq(values) {
				longer = append(longer, append(cell[:len(cell):len(cell)], axisName+"="+value))
			}
		}
		cells = longer
	}
	for _, cell := range cells {
		cases = append(cases, reporttest.Case(name, status(strings.Join(cell, ",")), cell...))
	}
	return cases
}

func passing(string) results.Status { return results.Pass }

// upTo gives "0 1 … n-1".
func upTo(n int) (values string) {
	for i := range n {
		values += strconv.Itoa(i) + " "
	}
	return values
}

func testHeader(t *testing.T, b *browser) {
	// green lists what looks green: by its colour, or by a title that starts as that of a whole run does.
	const green = `[
		/^(runner: \d+ passed|Passed:)/.test(document.title) && "title",
		...[["h1", "color"], [".bar span", "backgroundColor"]].map(([selector, property]) => styles(selector, property).split("|").some((colour) => {
			const [r, g, b] = colour.match(/\d+/g)?.map(Number) ?? [];
			return g > r + 30 && g > b + 30;
		}) && selector),
	].filter(Boolean)`
	pass, emulated := reporttest.Case("a", results.Pass), reporttest.Case("a", results.Pass)
	emulated.Emulated = true
	shard := func(merged bool) *results.Run {
		run := reporttest.Run(pass)
		run.Shards, run.Merged = []results.Shard{{Index: 1, Count: 4}}, merged
		return run
	}
	b.run(t, "a whole run is green", func(p tab) {
		p.show(reporttest.Run(pass))
		p.expect(green, "title,h1,.bar span")
	})
	hunt := func(cases ...results.Case) *results.Run {
		run := reporttest.Run(cases...)
		run.Hunt = &results.Hunt{Cases: 9}
		return run
	}
	for headline, run := range map[string]*results.Run{
		"Found no new bug, with emulation": hunt(emulated), "Partly run: 1 case not judged": hunt(pass, reporttest.Case("gpu", results.Skip)),
		"Incomplete": shard(true), "Partly run: only shard 1 of 4": shard(false), "No case ran": reporttest.Run(),
		"Partly run: 1 of 2 cases skipped": reporttest.Run(pass, reporttest.Case("gpu", results.Skip)), "Passed, with emulation": reporttest.Run(emulated),
	} {
		b.run(t, "not green: "+headline, func(p tab) {
			p.show(run)
			p.expect(green, "")
			p.expect(`texts("h1") + "|" + document.title`, headline+"|"+headline+" · runner")
		})
	}
	b.run(t, "a known failure is not counted as passed", func(p tab) {
		p.show(reporttest.Run(pass, reporttest.Case("b", results.XFail)))
		p.expect(green+` + "|" + texts("h1")`, ".bar span|Passed, with 1 known failure")
	})
	b.run(t, "the header says what is missing", func(p tab) {
		p.show(shard(true))
		p.expect(`texts(".banner") + "|" + Math.round(box(".bar .absent").width / box(".bar .pass").width)`, "Incomplete: missing shard 2, 3, 4 of 4|3")
		p.show(reporttest.Mixed())
		p.expect(`texts("h1, .banner.partial, h2")`, "Failed: 3 of 44 cases|Skipped: needs a real GPU (1 case).|Failures|Scenarios|Metrics|Known failures|Skips|Warnings|Machine")
		p.expect(`texts(".emulation").includes("27 of 44 cases") && texts("#machine").includes("UCX_NET_DEVICES=lo")`, "true")
		p.expect(`performance.getEntriesByType("resource").length`, "0")
	})
}

func testFilter(t *testing.T, b *browser) {
	b.run(t, "what the filter takes", func(p tab) {
		cases := append(matrix("exact", passing, "size=1 65536", "v=1.1 1.10"), matrix("longer", passing, "size=1024 16")...)
		cases = append(cases, reporttest.Case("heads", results.Pass, "head_size=16"), reporttest.Case("broken", results.Fail), reporttest.Case("gpu", results.Skip))
		cases[0].Emulated, cases[6].File = true, "suite/attention.yaml"
		p.show(reporttest.Run(cases...))
		for text, want := range map[string]int{
			"size=1": 2, "size=16": 1, "size=2": 0, "head_size=16": 1, "size=": 6, "v=1.10": 2, "size=1,v=1.1": 1, "exact[size=1,v=1.1]": 1,
			"size=64KiB": 2, "SIZE = 64 kib": 2, "size=64k": 2, "size=0x400": 1, "size>=1KiB": 3, "size < 1k": 3, "size≠1": 4,
			"failed": 1, "passed size=1": 2, "skipped": 1, "emulated": 1, "attention.yaml": 1, "came bytes": 1, `"came bytes"`: 0, `"holds 4096"`: 1, `( "`: 1,
		} {
			p.expect(`await filter(`+strconv.Quote(text)+`), texts("#matches")`, fmt.Sprint(want, " of 9 cases"))
		}
	})
	b.run(t, "counts, skips and warnings follow the filter", func(p tab) {
		p.show(reporttest.Mixed())
		p.expect(`await filter("tls=tcp"), texts(".chip.fail, .chip.pass, .chip.skip")`, "2 failed|2 passed|0 skipped")
		p.expect(`texts("h1, h2")`, "Failed: 3 of 44 cases|Failures|Scenarios|Machine")
		p.expect(`await filter("size=8"), texts("#warnings summary .time")`, "2 cases of bench/latency")
		p.expect(`await filter(""), await click(".chip.skip"), texts("#scenarios .name, #skips .cause")`, "field/v1.2-skip|needs a real GPU")
	})
	b.run(t, "what failed cases share follows the filter", func(p tab) {
		p.show(reporttest.Mixed())
		for text, want := range map[string]string{"": "size ≥ 8KiB and tls=tcp.", "failed": "size ≥ 8KiB and tls=tcp.", "tls=tcp": "size ≥ 8KiB.", "size>1k": "tls=tcp.", "size=8192": ""} {
			p.expect(`await filter("`+text+`"), texts("#scenarios .shared").replace(/.*all have /, "")`, want)
		}
	})
	b.run(t, "the page and the console agree on what failed cases share", func(p tab) {
		random := rand.New(rand.NewPCG(1, 2))
		var cases []results.Case
		for i := range 60 {
			picked := map[string]bool{}
			for _, value := range strings.Fields("a=1 a=2 a=3 a=4 a=5 a=10 b=u b=v b=w b=x b=y b=z c=0.5 c=-1") {
				picked[value] = random.IntN(4) > 0
			}
			cases = append(cases, matrix(fmt.Sprint("s", i), func(id string) results.Status {
				if cell := strings.Split(id, ","); picked[cell[0]] && picked[cell[1]] && picked[cell[2]] && (i%3 > 0 || random.IntN(4) > 0) {
					return results.Fail
				}
				return results.Pass
			}, "a=1 2 3 4 5 10", "b=u v w x y z", "c=0.5 -1")...)
		}
		run, want := reporttest.Run(cases...), []string(nil)
		for _, g := range describe.Groups(run) {
			if g.Shared() != "" {
				want = append(want, "Of the failed cases of "+g.Name+", "+g.Shared()+".")
			}
		}
		p.show(run)
		p.expect(`await click("#failures > div > .more"), texts("#failures .shared")`, strings.Join(want, "|"))
	})
	b.run(t, "filtering from far down shows the matches", func(p tab) {
		p.show(reporttest.Mixed())
		p.expect(`scrollTo(0, 1e6), await filter("size"), onTop(all("h2")[0]) && onTop(all("input")[0])`, "true")
	})
	b.run(t, "a reload keeps the filter", func(p tab) {
		p.show(reporttest.Mixed())
		p.expect(`await filter("size>=8KiB tls=tcp"), await click(".chip.fail"), texts("#matches")`, "2 of 44 cases")
		p.do(chromedp.Reload())
		p.expect(`all("input")[0].value + "|" + texts("[aria-pressed=true], #matches")`, "size>=8KiB tls=tcp|2 failed|2 of 44 cases")
	})
}

func testFailures(t *testing.T, b *browser) {
	const rerun = "runner run ucx/sizes.yaml --case 'ucx/sizes[size=8192,tls=tcp]'"
	b.run(t, "failures come first", func(p tab) {
		p.show(reporttest.Mixed())
		p.expect(`texts("#failures h3 .name")`, "ucx/sizes[size=8192,tls=tcp]|field/v1.2-xpass|field/v1.2-flaky")
		p.expect(`all(".caret")[0].previousSibling.textContent`, "   12 |   - ucx.recv: {conn: back, tag: 1}")
		p.expect(`texts("#known summary > *")`, "fixed in UCX 1.16|1 case of field/v1.2-xfail")
	})
	b.run(t, "a button copies the command", func(p tab) {
		p.show(reporttest.Mixed())
		p.expect(`await click(".cell.fail"), true`, "true")
		p.do(chromedp.MouseClickXY(p.near("dialog .copy")))
		p.expect(`texts("dialog .copy")`, "Copied|Copy")
		p.expect(`all("dialog")[0].close(), all("input")[0].focus(), true`, "true")
		p.do(command(input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: kb.KeyDown, Commands: []string{"paste"}}))
		p.expect(`all("input")[0].value`, rerun)
	})
	b.run(t, "a triple click takes the command alone", func(p tab) {
		p.show(reporttest.Mixed())
		p.expect(`await click(".cell.fail"), all("dialog *").findLast((node) => node.textContent.includes("runner run")).id = "command"`, "command")
		x, y := p.near("#command")
		p.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(3)))
		p.expect(`String(getSelection()).trim()`, rerun)
	})
	b.run(t, "a drag out of the dialog leaves it open", func(p tab) {
		p.show(reporttest.Mixed())
		p.expect(`await click(".cell.fail"), true`, "true")
		x, y := p.near("dialog .name")
		left := []chromedp.MouseOption{chromedp.ButtonLeft, chromedp.ClickCount(1)}
		p.do(chromedp.MouseEvent(chromedp.MousePressed, x, y, left...), chromedp.MouseEvent(chromedp.MouseMoved, 3, 3, chromedp.ButtonLeft), chromedp.MouseEvent(chromedp.MouseReleased, 3, 3, left...))
		p.expect(`all("dialog[open]").length`, "1")
		p.do(chromedp.MouseClickXY(3, 3))
		p.expect(`all("dialog[open]").length`, "0")
	})
	b.run(t, "a case shows each of its failures", func(p tab) {
		c := reporttest.Case("several", results.Fail)
		c.Failure.Code, c.Failure.Message, c.Failure.Excused = "timeout", "no end", true
		c.OtherFailures = []*results.Failure{{File: "a.yaml", Line: 3, Code: "crash", Message: "<b>it died</b>"}}
		p.show(reporttest.Run(c))
		p.expect(`texts("#failures .message")`, "timeout (excused): no end|crash: <b>it died</b>")
	})
	b.run(t, "a crash in main names its process and its frame", func(p tab) {
		c := reporttest.Case("crash", results.Fail)
		c.Failure.Proc, c.Failure.Title = "main", "crash: SIGABRT in send_tag, at its line 7"
		c.Failure.Stack = append([]stack.Frame{
			{Function: "abort", Library: "libc.so.6", Offset: "0x26"}, {Function: "send", Library: "libtags.so", File: "src/io.h", Line: 3, Inlined: true},
			{Function: "send_tag", Library: "libtags.so", File: "src/tag.c", Line: 7},
		}, make([]stack.Frame, 30)...)
		p.show(reporttest.Run(c))
		p.expect(`/process\W*main/.test(texts("#failures"))`, "true")
		p.expect(`texts(".system > *, .blamed > *")`, "0|abort|0x26|libc.so.6|2|send_tag|tag.c:7|libtags.so")
		p.expect(`all(".frame").length + " " + (await click(".stack .more"), all(".frame").length)`, "8 33")
	})
}

func testGrids(t *testing.T, b *browser) {
	b.run(t, "each cell of a grid is under its labels", func(p tab) {
		p.show(reporttest.Mixed())
		p.expect(`[...all(".grid")[0].rows].map((row) => row.textContent)`, "tlsshmtcp,size,8✓✓,1KiB✓✓,8KiB✓✕,1MiB✓✕")
		p.expect(`await click(".cell.fail"), texts("dialog[open] h3 .name")`, "ucx/sizes[size=8192,tls=tcp]")
		p.expect(`await filter("mirror"), all(".cell").length + " " + all(".grid tbody tr").length`, "24 2")
		p.expect(`all(".grid tbody tr")[1].cells[8].firstChild.title`, "pass: workspace/mirror[a=1,b=1,c=1,d=1] (emulated)")
	})
	b.run(t, "only sizes are spelt as sizes", func(p tab) {
		p.show(reporttest.Run(matrix("s", passing, "batch_size=1024 2048", "size=1536 4099 3145728")...))
		p.expect(`[...all(".grid")[0].rows].map((row) => row.textContent)`, "size153640993MiB,batch_size,1024✓✓✓,2048✓✓✓")
	})
	b.run(t, "a grid has a legend, and marks emulated cells", func(p tab) {
		p.show(reporttest.Mixed())
		p.expect(`await filter("latency"), texts("#scenarios .legend > span")`, "✓passed|emulated")
		p.expect(`all(".cell").map((cell) => getComputedStyle(cell).backgroundImage !== "none")`, "false,true,false,true,false,true")
	})
	wide := reporttest.Run(matrix("wide", passing, "row="+upTo(60), "column="+strings.ReplaceAll(upTo(30), " ", "00000 "))...)
	b.run(t, "a grid keeps its labels while it scrolls", func(p tab) {
		p.resize(600)
		p.show(wide)
		p.expect(`all(".cell").at(-1).scrollIntoView({block: "nearest"}), [".cell", ".grid th[scope=row]", ".grid th[scope=col]"].map((kind) => onTop(all(kind).at(-1)))`, "true,true,true")
		p.expect(`onTop(all("tbody tr:last-child .cell")[0])`, "false")
	})
	b.run(t, "a grid is one Tab stop, with arrow keys", func(p tab) {
		const focused = `(onTop(document.activeElement) && document.activeElement.title) || document.activeElement.textContent`
		p.show(wide)
		p.expect(`all("#scenarios summary")[0].focus(), true`, "true")
		p.do(chromedp.KeyEvent(kb.Tab + kb.ArrowUp + kb.ArrowDown + kb.End + kb.ArrowLeft))
		p.expect(focused, "pass: wide[row=1,column=2800000]")
		p.do(chromedp.KeyEvent(kb.Home + kb.ArrowRight))
		p.expect(focused, "pass: wide[row=1,column=100000]")
		p.do(chromedp.KeyEvent(kb.Tab))
		p.expect(focused, "As a list")
	})
}

func testPlots(t *testing.T, b *browser) {
	b.run(t, "a bench starts with what it is for, in units", func(p tab) {
		run := reporttest.Mixed()
		stream := reporttest.Case("stream", results.Pass)
		stream.Metrics = map[string]map[string]float64{"bandwidth": {"p50_us": 2, "gb_per_s": 12.5}}
		p.show(reporttest.Run(append(run.Cases, stream)...))
		p.expect(`texts("figcaption b")`, "lat.p50_us|lat.gb_per_s|bandwidth.gb_per_s|bandwidth.p50_us")
		p.expect(`texts(".unit, .figure")`, "µs, lower is better (log scale)|GB/s, higher is better (log scale)|12.5 GB/s|2 µs")
	})
	b.run(t, "plots keep emulated figures apart", func(p tab) {
		p.show(reporttest.Mixed())
		p.expect(`texts("figcaption .tag, #metrics .legend > span")`, "memory=host|memory=device (emulated)|partly emulated|partly emulated")
		p.expect(`all("figure:first-child .emulated .marker").map((dot) => dot.textContent.split(": ")[1])`, "1.203 µs (emulated),1.584 µs (emulated),394.4 µs (emulated)")
		p.expect(`[...all(".chart polyline")[0].points].every((p, i, line) => i === 0 || p.x > line[i - 1].x && p.y < line[i - 1].y)`, "true")
	})
	b.run(t, "a line keeps its colour and its name under a filter", func(p tab) {
		const colour = `styles("figure:first-child .emulated polyline", "stroke")`
		p.show(reporttest.Mixed())
		before := evaluate[string](p, colour)
		p.expect(`await filter("memory=device"), `+colour, before)
		p.expect(`texts("#metrics .legend > span")`, "memory=device (emulated)")
		p.expect(`await filter("size=1k"), styles("figure:first-child .emulated .length", "backgroundImage").includes("`+before+`")`, "true")
		p.expect(`texts("figure:first-child .measure")`, "memory=host0.528|memory=device (emulated)1.584")
	})
	b.run(t, "an axis with one value is named", func(p tab) {
		cases := matrix("bench", passing, "tls=sm tcp", "size=65536")
		for i := range cases {
			cases[i].Metrics = map[string]map[string]float64{"lat": {"p50_us": 1}}
		}
		p.show(reporttest.Run(cases...))
		p.expect(`["#scenarios", "#metrics"].map((id) => texts(id).includes("at size=64KiB"))`, "true,true")
	})
	b.run(t, "steps that measure the same share a scale", func(p tab) {
		cases := matrix("bench", passing, "shape=a b")
		for i := range cases {
			cases[i].Metrics = map[string]map[string]float64{"fast": {"p50_us": float64(1 + i)}, "slow": {"p50_us": float64(5 + 5*i)}}
		}
		p.show(reporttest.Run(cases...))
		p.expect(`all(".length").map((bar) => bar.style.width)`, "10%,20%,50%,100%")
	})
	b.run(t, "odd figures plot, and no label is clipped", func(p tab) {
		var cases []results.Case
		for i, value := range []float64{0, -3, math.MaxFloat64, 1e-300, math.NaN(), 0.000001, 123456789} {
			for _, c := range matrix("odd"+strconv.Itoa(i), passing, "n=0 1 123456789012345") {
				c.Metrics = map[string]map[string]float64{"constructor": {"name": value, "__proto__": 1}}
				cases = append(cases, c)
			}
		}
		p.show(reporttest.Run(cases...))
		p.expect(`all("figure svg text").filter((text) => {
			const [inner, outer] = [text, text.closest("svg")].map((node) => node.getBoundingClientRect());
			return inner.left < outer.left || inner.right > outer.right || inner.top < outer.top || inner.bottom > outer.bottom;
		}).map((text) => text.textContent)`, "")
		p.expect(`[all(".marker").length, texts("text").includes("|0.000001|"), /NaN|Infinity|∞/.test(all("#metrics")[0].innerHTML)]`, "39,true,false")
	})
}

// nights gives the last of a series of runs, each of which has the cases that night gives.
func nights(t testing.TB, n int, night func(number int) []results.Case) *results.Run {
	var series trend.Builder
	for number := 1; number <= n; number++ {
		run := reporttest.Run(night(number)...)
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
		c.ID, c.File = f.Title, f.Scenario
		cases = append(cases, c)
	}
	run := reporttest.Run(cases...)
	run.Hunt, run.Findings = &results.Hunt{Cases: 900}, findings
	return run
}

func testNightly(t *testing.T, b *browser) {
	failsIf := func(fails bool) results.Status {
		return map[bool]results.Status{true: results.Fail, false: results.Pass}[fails]
	}
	b.run(t, "a trend of 100 runs", func(p tab) {
		p.show(nights(p, 100, func(number int) []results.Case {
			cases := matrix("bench", passing, "n="+upTo(200))
			for i := range cases {
				cases[i].Metrics = map[string]map[string]float64{"lat": {"p50_us": 2, "errors": 0}}
			}
			if number == 100 {
				cases[7].Metrics["lat"] = map[string]float64{"p50_us": 3, "errors": 1}
			} else {
				cases = append(cases, reporttest.Case("gone", failsIf(number > 97), "size=4096"))
			}
			return append(cases, reporttest.Case("new", failsIf(number == 100)), reporttest.Case("mended", failsIf(number < 96)), reporttest.Case("shaky", failsIf(number%4 == 1)))
		}))
		p.expect(`all("#changes .change").map((row) => [...row.children].map((cell) => cell.textContent).filter(Boolean).join(" ")).join("|")`,
			"newly failing new since run 100, 2026-04-12|not run gone[size=4096] since run 98, 2026-04-10|flaky shaky failed in 25 of 100 runs|fixed mended since run 96, 2026-04-08")
		p.expect(`all(".history")[1].ariaLabel`, "runs 1 to 97: passed; runs 98 to 99: failed; run 100: not in the run")
		p.expect(`all("#series .change")[0].textContent + "|" + all(".spark polyline")[0].points.length`, "3 µsbench[n=7] lat.p50_us 50% worse|100")
		p.expect(`all(".runs > *").length + " " + (all("#trend *").length < 500)`, "100 true")
		p.expect(`await click("#series .change"), all("dialog .marker").at(-1).textContent`, "run 100, 2026-04-12 03:04 UTC: 3 µs")
		p.expect(`await filter("size=4KiB"), texts("#trend .name")`, "gone[size=4096]")
		p.expect(`await filter("fixed"), texts("#trend .name, #matches")`, "1 of 203 cases|mended")
	})
	b.run(t, "the first version that fails, and the last", func(p tab) {
		run := reporttest.Run(matrix("s", func(id string) results.Status { return failsIf(id == "n=1,ucx=a" || strings.HasSuffix(id, "=c")) }, "n=1 2", "ucx=a b c d")...)
		run.Installs = []machine.Install{{Axis: "ucx", Title: "UCX", Name: "a", Version: "1.15.0"}, {Axis: "ucx", Title: "UCX", Name: "b", Version: "1.22.0"}, {Axis: "ucx", Title: "UCX", Name: "c", Version: "1.9.0"}, {Axis: "ucx", Title: "UCX", Name: "d", Version: "1.8.0"}}
		p.show(run)
		p.expect(`texts("#versions th[scope=col]")`, "1.8.0d|1.9.0c|1.15.0a|1.22.0b")
		p.expect(`await filter("ucx=a"), texts("#versions td")`, "✓|✕|✕ 1 of 2|✓|first on 1.9.0, last on 1.15.0")
		p.expect(`await filter("n=2"), texts("#versions td")`, "✓|✕|✓|✓|on 1.9.0 alone")
	})
	b.run(t, "a hunt's findings", func(p tab) {
		search := results.Case{ID: "the search", Scenario: "hunt", Status: results.Pass}
		run := reporttest.Run(search)
		run.Hunt = &results.Hunt{Cases: 900, Refused: 80}
		p.show(run)
		p.expect(`texts("h1, h2")`, "Found no new bug in 820 cases|Machine")
		run = hunted(results.Finding{Title: "timeout: late", Scenario: "out/late.yaml", Hits: 1},
			results.Finding{Title: "crash: SIGBUS", Scenario: "out/bus.yaml", Env: map[string]string{"SEG_SIZE": "128k"}, Hits: 3, ConfirmedInC: true, Versions: []string{"1.17", "1.22"}})
		p.show(run)
		p.expect(`texts("h1, #matches, h2, h3 > *")`, "Found 2 bugs|2 of 2 findings|Findings|crash: SIGBUS|confirmed in C|timeout: late|not confirmed in C|Machine")
		p.expect(`await filter("seg_size=128k"), texts("#findings dl:first-of-type dd:nth-of-type(-n+2), #findings dd:last-child code")`, "SEG_SIZE=128k|in 3 cases, on version 1.17, 1.22|out/bus.c")
	})
	b.run(t, "known failures", func(p tab) {
		run := reporttest.Run(reporttest.Case("a", results.XFail), reporttest.Case("b", results.XFail))
		run.Known = []results.KnownUse{{Line: 1, What: "a", Excused: 1}, {Line: 4, What: "timeout: late"}}
		p.show(run)
		p.expect(`texts("#known summary, #known .line")`, "fixed in UCX 1.162 cases of 2 scenarios|--known, line 1aexcused 1 failure|--known, line 4timeout: latedid not show")
	})
}

// testRealRuns shows results that an NVIDIA H200 gave, with fewer cases and other paths.
func testRealRuns(t *testing.T, b *browser) {
	show := func(p tab, path string) {
		run, err := results.Read(path)
		must(p, err)
		p.show(run)
		p.expect(`[texts(".using").includes("NVIDIA H"), /emulated|undefined|NaN|null/.test(texts("main"))]`, "true,false")
	}
	b.run(t, "kernels on a GPU", func(p tab) {
		show(p, "testdata/h100-kernels.json")
		p.expect(`[texts("h1"), all("#scenarios .grid").length, all("#metrics figure").length]`, "Passed: 20 cases,5,3")
	})
	b.run(t, "a hunt on a GPU", func(p tab) {
		show(p, "testdata/h200-hunt.json")
		p.expect(`texts("h1, .banner")`, "Found 4 bugs|Incomplete: the run was interrupted")
		p.expect(`texts(".blamed .function")`, "ucp_proto_multi_init|memcpy inlined")
	})
}

func testLimits(t *testing.T, b *browser) {
	b.run(t, "users' text stays text", func(p tab) {
		run := nights(p, 2, func(int) []results.Case { return reporttest.Attack().Cases })
		const hostile = reporttest.Hostile
		run.Host, run.Trend.Runs[0].Using, run.Trend.Runs[0].File, run.Trend.Runs[0].Gap = reporttest.Attack().Host, hostile, hostile, hostile
		run.Known, run.Installs = []results.KnownUse{{What: hostile}}, []machine.Install{{Axis: "ucx", Title: "UCX", Name: hostile, Version: hostile}, {Axis: "ucx", Title: "UCX", Name: "b", Version: "1"}}
		first := &run.Cases[0]
		first.Axes, first.Logs = append(first.Axes, results.Axis{Name: "ucx", Value: hostile}), hostile
		first.Failure.Title, first.Failure.Stack = hostile, []stack.Frame{{Function: hostile, Library: hostile, Offset: hostile}}
		first.Libraries = results.Libraries{hostile: {hostile: hostile}}
		p.show(hunted(results.Finding{Title: hostile, Scenario: hostile, Env: map[string]string{hostile: hostile}, Versions: []string{hostile}, ConfirmedInC: true}))
		p.expect(`all("#findings article").length + " " + all("img, a").length + " " + /[\0-\x08\x0b-\x1f\u202e]/.test(texts("main"))`, "1 0 false")
		p.show(run)
		p.expect(`await click("#trend summary"), await click(".cell"), all("img, a").length + " " + all("script").length + " " + document.title.includes("owned")`, "0 2 false")
		p.expect(`texts("dialog").includes("<img src=x") && !/[\0-\x08\x0b-\x1f\u202e]/.test(texts("main"))`, "true")
	})
	b.run(t, "nothing is wider than a phone", func(p tab) {
		p.resize(380)
		p.show(nights(p, 3, func(int) []results.Case { return reporttest.Mixed().Cases }))
		p.expect(`document.documentElement.scrollWidth <= innerWidth`, "true")
	})
	b.run(t, "100,000 cases take few elements", func(p tab) {
		p.show(reporttest.Large(100_000, func(i int) bool { return i >= 75_000 }))
		p.expect(`all("*").length < 300 && all("canvas").length`, "1")
		p.expect(`all("canvas")[0].focus(), true`, "true")
		p.do(chromedp.KeyEvent(kb.ArrowRight), command(input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: kb.KeyDown, Key: "Enter"}))
		p.expect(`texts("dialog[open] h3 .name")`, "large[a=0,b=0,c=1]")
		p.expect(`await filter("a=99 b=24"), all(".cell.fail").length`, "40")
		p.expect(`texts("#failures code")`, "runner run large.yaml --case 'large[a=99,b=24,c=0]'")
	})
	b.run(t, "without scripts the summary stays", func(p tab) {
		p.do(command(emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}))
		defer p.do(command(emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: false}))
		for run, want := range map[*results.Run]string{reporttest.Mixed(): "ucx/sizes.yaml:12:5", reporttest.Attack(): "<img src=x"} {
			p.show(run)
			p.expect(`all("nav, img").length + " " + texts("#plain").includes("`+want+`")`, "0 true")
		}
	})
}
