package describe

import (
	"fmt"
	"strings"

	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// This file checks the map of a cache's wrong rows, and draws it in letters.

// DamagedRowMap stands in the place of a map that [Bands] refuses.
const DamagedRowMap = "The results hold a damaged map of these rows, so it is not drawn."

// Band is a stretch of a map's lines that are all the same. A line has the cells of one range of layers.
type Band struct {
	Lines int    `json:"lines"`
	Cells string `json:"cells"`
}

// Bands gives the lines of a map, with equal neighbours joined. Results may have been edited,
// so it gives nil unless the cells fill the map's axes exactly, and with known letters.
func Bands(m *ops.RowMap) []Band {
	if !fillsAxis(len(m.Cells), m.Layers, ops.MapLayerCells) {
		return nil
	}
	var bands []Band
	for i, line := range m.Cells {
		hasKnownLetters := strings.Trim(line, ".UMFCumfc ") == ""
		if !hasKnownLetters || !fillsAxis(len(line), m.Tokens, ops.MapTokenCells) {
			return nil
		}
		if i == 0 || line != m.Cells[i-1] {
			bands = append(bands, Band{Cells: line})
		}
		bands[len(bands)-1].Lines++
	}
	return bands
}

// fillsAxis reports whether an axis is sound, and has this number of cells.
func fillsAxis(cells int, axis ops.MapAxis, mostCells int) bool {
	// The page's script computes exactly with numbers up to this size.
	const largest = 1 << 48
	isSound := axis.First >= 0 && min(axis.Count, axis.PerCell) >= 1 &&
		max(axis.First, axis.Count, axis.PerCell) <= largest
	return isSound && cells <= mostCells && int64(cells) == (axis.Count+axis.PerCell-1)/axis.PerCell
}

// Rows gives the map and the counts of a failure that has Rows, as lines of text.
func Rows(f *results.Failure) string {
	counts := fmt.Sprintf(
		"%d right (.), %d unwritten (U), %d misplaced (M), %d foreign (F), %d corrupt (C), %d stray (no cell)",
		f.Rows.Right, f.Rows.Unwritten, f.Rows.Misplaced, f.Rows.Foreign, f.Rows.Corrupt, f.Rows.Stray)
	if f.RowMap == nil {
		return counts
	}
	bands := Bands(f.RowMap)
	if bands == nil {
		return counts + "\n" + DamagedRowMap
	}
	const key = "A small letter means that some rows are right, and a blank that no sequence holds these tokens."
	return strings.Join(append(mapLines(f.RowMap, bands), counts, key), "\n")
}

// mapLines gives a heading that names the axes, and then each band after its layers.
func mapLines(m *ops.RowMap, bands []Band) []string {
	labels := []string{"layers"}
	tokens := spellCells(m.Tokens, 0, len(bands[0].Cells))
	texts := []string{fmt.Sprintf(" tokens %s, %d in a cell", tokens, m.Tokens.PerCell)}
	line := 0
	for _, band := range bands {
		labels = append(labels, spellCells(m.Layers, line, band.Lines))
		texts = append(texts, "|"+band.Cells+"|")
		line += band.Lines
	}

	width := 0
	for _, label := range labels {
		width = max(width, len(label))
	}
	lines := make([]string, len(labels))
	for i := range lines {
		lines[i] = fmt.Sprintf("%*s %s", width, labels[i], texts[i])
	}
	return lines
}

// spellCells gives the layers or tokens in n cells of an axis, as in "8-15".
func spellCells(axis ops.MapAxis, firstCell, n int) string {
	first := axis.First + int64(firstCell)*axis.PerCell
	last := min(first+int64(n)*axis.PerCell, axis.First+axis.Count) - 1
	if first == last {
		return fmt.Sprint(first)
	}
	return fmt.Sprintf("%d-%d", first, last)
}
