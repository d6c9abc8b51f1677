package report

import (
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
	"scenariorunner/native/stack"
)

func testFailures(t *testing.T, b *browser) {
	b.run(t, "failures come first", func(p tab) {
		p.show(reporttest.Mixed())
		p.expectTexts("#failures h3 .name", "ucx/sizes[size=8KiB,tls=tcp]", "field/v1.2-xpass", "field/v1.2-flaky")
		p.expect(`all(".caret")[0].previousSibling.textContent`, "   12 |   - ucx.recv: {conn: back, tag: 1}")
		p.expectTexts("#known summary > *", "fixed in UCX 1.16", "1 case of field/v1.2-xfail")
	})
	b.run(t, "a case shows each of its failures", func(p tab) {
		c := reporttest.Case("several", results.Fail)
		c.Failure.Code = "timeout"
		c.Failure.Message = "no end"
		c.Failure.Excused = true
		c.OtherFailures = []*results.Failure{{File: "a.yaml", Line: 3, Code: "crash", Message: "<b>it died</b>"}}
		p.show(reporttest.Run(c))
		p.expectTexts("#failures .message", "timeout (excused): no end", "crash: <b>it died</b>")
	})
	b.run(t, "a crash in main names its process and its frame", func(p tab) {
		c := reporttest.Case("crash", results.Fail)
		c.Failure.Proc = "main"
		c.Failure.Title = "crash: SIGABRT in send_tag, at its line 7"
		c.Failure.Stack = []stack.Frame{
			{Function: "abort", Library: "libc.so.6", Offset: "0x26"},
			{Function: "send", Library: "libtags.so", File: "src/io.h", Line: 3, Inlined: true},
			{Function: "send_tag", Library: "libtags.so", File: "src/tag.c", Line: 7},
		}
		c.Failure.Stack = append(c.Failure.Stack, make([]stack.Frame, 30)...)
		p.show(reporttest.Run(c))
		p.expect(`/process\W*main/.test(texts("#failures"))`, "true")
		p.expectTexts(".system > *", "0", "abort", "0x26", "libc.so.6")
		p.expectTexts(".blamed > *", "2", "send_tag", "tag.c:7", "libtags.so")
		p.expectCount(".frame", 8)
		p.click(".stack .more")
		p.expectCount(".frame", 33)
	})
}

func testDialog(t *testing.T, b *browser) {
	const rerun = "runner run ucx/sizes.yaml --case 'ucx/sizes[size=8192,tls=tcp]'"
	openFailure := func(p tab) {
		p.show(reporttest.Mixed())
		p.click(".cell.fail")
	}
	b.run(t, "a button copies the command", func(p tab) {
		openFailure(p)
		p.do(chromedp.MouseClickXY(p.near("dialog .copy")))
		p.expectTexts("dialog .copy", "Copied", "Copy")

		p.act(`all("dialog")[0].close()`)
		p.act(`all("input")[0].focus()`)
		paste := input.DispatchKeyEventParams{Type: kb.KeyDown, Commands: []string{"paste"}}
		p.act(`window.filtered = settled(() => {})`)
		p.do(command(input.DispatchKeyEvent, paste))
		// The page then changes its address, which the next test would take for the end of its own navigation.
		p.act(`await window.filtered`)
		p.expect(`all("input")[0].value`, rerun)
	})
	b.run(t, "a case with a size gives its id in the results", func(p tab) {
		p.show(reporttest.Run(matrix("s", passing, "size=4096 8")...))
		p.click(".cell:not([title*='size=8'])")
		p.expectTexts("dialog :is(h3 .name, dt, code)", "s[size=4KiB]", "id in the results", "s[size=4096]")
	})
	b.run(t, "a triple click takes the command alone", func(p tab) {
		openFailure(p)
		p.act(`all("dialog *").findLast((node) => node.textContent.includes("runner run")).id = "command"`)
		x, y := p.near("#command")
		p.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(3)))
		p.expect(`String(getSelection()).trim()`, rerun)
	})
	b.run(t, "a drag out of the dialog leaves it open", func(p tab) {
		openFailure(p)
		x, y := p.near("dialog .name")
		left := []chromedp.MouseOption{chromedp.ButtonLeft, chromedp.ClickCount(1)}
		p.do(
			chromedp.MouseEvent(chromedp.MousePressed, x, y, left...),
			chromedp.MouseEvent(chromedp.MouseMoved, 3, 3, chromedp.ButtonLeft),
			chromedp.MouseEvent(chromedp.MouseReleased, 3, 3, left...),
		)
		p.expectCount("dialog[open]", 1)
		p.do(chromedp.MouseClickXY(3, 3))
		p.expectCount("dialog[open]", 0)
	})
}

func testGrids(t *testing.T, b *browser) {
	const rowsOfFirstGrid = `[...all(".grid")[0].rows].map((row) => row.textContent)`
	b.run(t, "each cell of a grid is under its labels", func(p tab) {
		p.show(reporttest.Mixed())
		p.expect(rowsOfFirstGrid, "tlsshmtcp,size,8✓✓,1KiB✓✓,8KiB✓✕,1MiB✓✕")
		p.click(".cell.fail")
		p.expectTexts("dialog[open] h3 .name", "ucx/sizes[size=8KiB,tls=tcp]")

		p.filter("mirror")
		p.expectCount(".cell", 24)
		p.expectCount(".grid tbody tr", 2)
		const title = "passed: workspace/mirror[a=1,b=1,c=1,d=1] (emulated)"
		p.expect(`all(".grid tbody tr")[1].cells[8].firstChild.title`, title)
	})
	b.run(t, "only sizes are spelt as sizes", func(p tab) {
		p.show(reporttest.Run(matrix("s", passing, "batch_size=1024 2048", "size=1536 4099 3145728")...))
		p.expect(rowsOfFirstGrid, "size153640993MiB,batch_size,1024✓✓✓,2048✓✓✓")
	})
	b.run(t, "a grid has a legend, and marks emulated cells", func(p tab) {
		p.show(reporttest.Mixed())
		p.filter("latency")
		p.expectTexts("#scenarios .legend > span", "✓passed", "emulated")
		const areMarked = `all(".cell").map((cell) => getComputedStyle(cell).backgroundImage !== "none")`
		p.expect(areMarked, "false,true,false,true,false,true")
	})

	longValues := strings.ReplaceAll(upTo(30), " ", "00000 ")
	wide := reporttest.Run(matrix("wide", passing, "row="+upTo(60), "column="+longValues)...)
	b.run(t, "a grid keeps its labels while it scrolls", func(p tab) {
		p.resize(600)
		p.show(wide)
		p.act(`all(".cell").at(-1).scrollIntoView({block: "nearest"})`)
		for _, selector := range []string{".cell", ".grid th[scope=row]", ".grid th[scope=col]"} {
			p.expect(`onTop(all("`+selector+`").at(-1))`, "true")
		}
		p.expect(`onTop(all("tbody tr:last-child .cell")[0])`, "false")
	})
	b.run(t, "a grid is one Tab stop, with arrow keys", func(p tab) {
		// A cell is known by its title, but only if no label covers it.
		const focused = `(onTop(document.activeElement) && document.activeElement.title) ||
			document.activeElement.textContent`
		p.show(wide)
		p.act(`all("#scenarios summary")[0].focus()`)
		p.do(chromedp.KeyEvent(kb.Tab + kb.ArrowUp + kb.ArrowDown + kb.End + kb.ArrowLeft))
		p.expect(focused, "passed: wide[row=1,column=2800000]")
		p.do(chromedp.KeyEvent(kb.Home + kb.ArrowRight))
		p.expect(focused, "passed: wide[row=1,column=100000]")
		p.do(chromedp.KeyEvent(kb.Tab))
		p.expect(focused, "As a list")
	})
}
