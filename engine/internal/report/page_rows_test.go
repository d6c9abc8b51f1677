package report

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
	"scenariorunner/ops"
)

// largestMap gives a case whose map has 64 by 128 cells, with a missing block and one corrupt row.
// Its layers start at 10, and the last cell of each axis is short.
func largestMap() results.Case {
	lines := slices.Repeat([]string{strings.Repeat(".", 126) + "UU"}, 64)
	lines[40] = ".....c" + lines[40][6:]
	c := reporttest.WrongRows("largest", lines...)
	c.Failure.RowMap.Layers = ops.MapAxis{First: 10, Count: 127, PerCell: 2}
	c.Failure.RowMap.Tokens = ops.MapAxis{Count: 131_000, PerCell: 1024}
	return c
}

// noisyMap gives a case with a map of the largest size, in which no two lines are the same.
func noisyMap(scenario string, seed int) results.Case {
	random := rand.New(rand.NewPCG(uint64(seed), 1))
	lines := make([]string, ops.MapLayerCells)
	for i := range lines {
		line := make([]byte, ops.MapTokenCells)
		for j := range line {
			line[j] = ".UMFCumfc "[random.IntN(10)]
		}
		lines[i] = string(line)
	}
	c := reporttest.WrongRows(scenario, lines...)
	c.ID = fmt.Sprintf("%s[n=%d]", scenario, seed)
	return c
}

// pointAt moves the mouse to a place in the first map, which is given in fractions of its width and height.
func (p tab) pointAt(across, down float64) {
	p.Helper()
	p.act(`all(".row-cells")[0].scrollIntoView({block: "center"})`)
	at := evaluate[struct{ X, Y, Width, Height float64 }](p, `box(".row-cells").toJSON()`)
	p.do(chromedp.MouseEvent(chromedp.MouseMoved, at.X+across*at.Width, at.Y+down*at.Height))
}

func testRowMaps(t *testing.T, b *browser) {
	b.run(t, "a small map of rows labels each cell", func(p tab) {
		p.show(reporttest.Run(reporttest.WrongRows("small", ".MMc ")))
		p.expectTexts(".axis-name", "↓ layer 0", "→ tokens 0–4")
		p.expectTexts(".token-ticks span", "0", "1", "2", "3", "4")
		p.expectTexts(".row-legend :is(.value, .value + *)",
			"1000", "right", "2", "unwritten", "3", "misplaced", "0", "foreign", "9", "corrupt", "6", "stray")
		p.expect(`all(".row-legend li")[5].textContent.includes("no cell")`, "true")
		p.expect(`box(".row-cells .misplaced").left === box(".token-ticks span", 1).left`, "true")
		p.expect(`box(".row-cells .misplaced").right === box(".token-ticks span", 2).right`, "true")
		p.pointAt(0.7, 0.5)
		p.expectTexts(".readout", "layer 0, token 3: some rows are wrong, mainly corrupt")
		p.pointAt(0.9, 0.5)
		p.expectTexts(".readout", "layer 0, token 4: no sequence holds these tokens")
	})
	b.run(t, "each kind of row has its own pattern", func(p tab) {
		p.show(reporttest.Run(reporttest.WrongRows("kinds", "UMFC")))
		const patterns = `styles(".row-cells .paint", "backgroundImage").replace(/rgba?\(.*?\)/g, "").split("|")`
		p.expect(`new Set([...`+patterns+`, "none"]).size`, "5")
	})
	b.run(t, "the largest map of rows fits a phone, and can be read aloud", func(p tab) {
		const block = "layers 10–136, tokens 129024–130999: all rows are wrong, mainly unwritten"
		const bit = "layers 90–91, tokens 5120–6143: some rows are wrong, mainly corrupt"
		p.resize(390)
		p.show(reporttest.Run(largestMap()))
		p.expect(`document.documentElement.scrollWidth <= innerWidth`, "true")
		p.expect(`all(".row-map span").every((label) => label.scrollWidth <= label.clientWidth)`, "true")
		p.expectTexts(".token-ticks span", "0", "32768", "65536", "98304")
		p.pointAt(5.5/128, 40.5/64)
		p.expectTexts(".readout", bit)
		p.expect(`JSON.stringify(box(".pointed")) === JSON.stringify(box(".row-cells .corrupt"))`, "true")

		p.expect(`all(".row-map[role=img]")[0].ariaLabel.includes("`+block+`")`, "true")
		p.click(".rows summary")
		p.expectTexts(".rows [role=listitem]", block, bit)
	})
	b.run(t, "a further failure has its map", func(p tab) {
		c := reporttest.Case("several", results.Fail)
		c.OtherFailures = []*results.Failure{largestMap().Failure}
		p.show(reporttest.Run(c))
		p.expectCount("#failures .row-map", 1)
	})
	b.run(t, "without scripts the map is in letters", func(p tab) {
		c := reporttest.WrongRows("plain", "..U", "..U", "c.U")
		c.Failure.RowMap.Layers.First = 8
		c.Failure.RowMap.Tokens = ops.MapAxis{Count: 40, PerCell: 16}
		p.blockScripts()
		p.show(reporttest.Run(c))
		p.expectTexts("#plain pre + pre", `the rows at plain.yaml:9:
layers  tokens 0-39, 16 in a cell
   8-9 |..U|
    10 |c.U|
1000 right (.), 2 unwritten (U), 3 misplaced (M), 0 foreign (F), 9 corrupt (C), 6 stray (no cell)
A small letter means that some rows are right, and a blank that no sequence holds these tokens.`)
	})
	b.run(t, "a damaged map leaves its counts and a note", func(p tab) {
		p.show(reporttest.Run(reporttest.WrongRows("hostile", reporttest.Hostile[:100])))
		p.expectCount(".row-map, img", 0)
		p.expectCount(".row-legend li", 6)
		p.expectTexts(".rows > p", describe.DamagedRowMap)
	})
}

func pageOf(t *testing.T, cases ...results.Case) string {
	t.Helper()
	var page bytes.Buffer
	must(t, encodeHTML(reporttest.Run(cases...), &page))
	return page.String()
}

func TestADamagedRowMapIsNotDrawn(t *testing.T) {
	for name, damage := range map[string]func(m *ops.RowMap){
		"no cells":        func(m *ops.RowMap) { m.Cells = nil },
		"nothing at all":  func(m *ops.RowMap) { *m = ops.RowMap{} },
		"ragged":          func(m *ops.RowMap) { m.Cells[1] = "UU" },
		"unknown letter":  func(m *ops.RowMap) { m.Cells[1] = "UxU" },
		"markup":          func(m *ops.RowMap) { m.Cells[1] = "<i>" },
		"a wide letter":   func(m *ops.RowMap) { m.Cells[1] = "Ué" },
		"too few lines":   func(m *ops.RowMap) { m.Layers.Count = 3 },
		"empty cells":     func(m *ops.RowMap) { m.Tokens.PerCell = 0 },
		"a negative axis": func(m *ops.RowMap) { m.Tokens = ops.MapAxis{Count: -5, PerCell: -2} },
		"before token 0":  func(m *ops.RowMap) { m.Tokens.First = -1 },
		"overflow":        func(m *ops.RowMap) { m.Layers.First = math.MaxInt64 },
		"too many lines": func(m *ops.RowMap) {
			*m = *reporttest.WrongRows("", slices.Repeat([]string{"U"}, 65)...).Failure.RowMap
		},
		"too long a line": func(m *ops.RowMap) {
			*m = *reporttest.WrongRows("", strings.Repeat("U", 129)).Failure.RowMap
		},
	} {
		c := reporttest.WrongRows("a", "...", "UUU")
		damage(c.Failure.RowMap)
		// The note is in the summary, and in the script's data.
		if page := pageOf(t, c); strings.Count(page, describe.DamagedRowMap) != 2 {
			t.Errorf("%s: the map is drawn", name)
		}
	}
}

func TestThousandsOfRowMapsKeepThePageSmall(t *testing.T) {
	const cases = 3000
	var equal, different, without []results.Case
	for i := range cases {
		different = append(different, noisyMap("many", i))
		c := different[i]
		c.Failure = different[0].Failure
		equal = append(equal, c)
		c.Failure = reporttest.WrongRows("many", "U").Failure
		c.Failure.RowMap = nil
		without = append(without, c)
	}
	base := len(pageOf(t, without...))
	page := pageOf(t, equal...)
	if added := len(page) - base; added > 100<<10 || strings.Contains(page, "no room for the map") {
		t.Errorf("equal maps add %d bytes, or some are left out", added)
	}

	// Another kind of failure comes last, and its card must still have a map.
	last := noisyMap("other", cases)
	page = pageOf(t, append(different, last)...)
	if added := len(page) - base; added > 1<<20 || !strings.Contains(page, "no room for the map") {
		t.Errorf("different maps add %d bytes, or the page does not say that some are left out", added)
	}
	if !strings.Contains(page, `"cells":"`+last.Failure.RowMap.Cells[0]) {
		t.Error("the last card has no map")
	}
}
