package report

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
)

// unreachableCells presses each arrow key on each cell that it has reached, and gives the cells that are left.
const unreachableCells = `(() => {
	const reached = new Set(all(".cell[tabindex='0']"));
	for (const cell of reached) {
		for (const key of ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"]) {
			cell.focus();
			cell.dispatchEvent(new FocusEvent("focusin", { bubbles: true }));
			cell.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
			reached.add(document.activeElement);
		}
	}
	return all(".cell").filter((cell) => !reached.has(cell)).map((cell) => cell.title);
})()`

// focusIsClear is true if the focused element starts below the filter bar, and within the window.
const focusIsClear = `(({ top }) => top >= box("nav").bottom && top < innerHeight)(
	document.activeElement.getBoundingClientRect())`

func testKeyboard(t *testing.T, b *browser) {
	b.run(t, "arrow keys reach every cell of a sparse grid", func(p tab) {
		random := rand.New(rand.NewPCG(3, 4))
		isHole := func(results.Case) bool { return random.IntN(5) > 0 }
		sparse := slices.DeleteFunc(matrix("sparse", passing, "a="+upTo(9), "b="+upTo(9)), isHole)
		diagonal := []results.Case{
			reporttest.Case("diagonal", results.Pass, "a=1", "b=1"),
			reporttest.Case("diagonal", results.Pass, "a=2", "b=2"),
			reporttest.Case("diagonal", results.Pass, "a=3", "b=3"),
		}
		p.show(reporttest.Run(slices.Concat(diagonal, sparse, matrix("strip", passing, "n="+upTo(34)))...))
		p.expect(unreachableCells, "")

		p.act(`all(".cell")[0].focus()`)
		p.do(chromedp.KeyEvent(kb.ArrowDown))
		p.expect("document.activeElement.title", "passed: diagonal[a=2,b=2]")
	})
	b.run(t, "the focus does not hide under the filter bar", func(p tab) {
		// The page must be long enough to scroll.
		p.show(reporttest.Run(matrix("s", passing, "a="+upTo(20), "b=1 2")...))
		putUnderBar := func(selector string) {
			p.act(`scrollBy(0, box("` + selector + `").bottom - box("nav").height)`)
			p.expect(`onTop(all("`+selector+`")[0])`, "false")
		}
		p.act(`all(".cell")[2].focus()`)
		putUnderBar(".cell")
		p.do(chromedp.KeyEvent(kb.ArrowUp))
		p.expect(`onTop(all(".cell")[0]) && `+focusIsClear, "true")

		putUnderBar("#scenarios summary")
		p.do(chromedp.KeyEvent(kb.Tab, chromedp.KeyModifiers(kb.ModifierShift)))
		p.expect(`document.activeElement.matches("summary") && `+focusIsClear, "true")
	})
	b.run(t, "a link to a section moves the focus there", func(p tab) {
		p.show(reporttest.Mixed())
		p.act(`all("#contents button").find((link) => link.textContent === "Scenarios").focus()`)
		p.do(chromedp.KeyEvent(kb.Enter))
		p.expect("document.activeElement.textContent", "Scenarios")
		p.do(chromedp.KeyEvent(kb.Tab))
		p.expect(`document.activeElement === all("#scenarios summary")[0] && `+focusIsClear, "true")
	})
	b.run(t, "Show more moves the focus to the first new item", func(p tab) {
		p.show(reporttest.Run(matrix("s", passing, "n="+upTo(40))...))
		p.click(".folded summary")
		p.click(".folded .more")
		p.expect(`document.activeElement.querySelector(".name").textContent`, "s[n=20]")
	})
}
