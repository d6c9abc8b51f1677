package diagnosis

import (
	"math"
	"math/bits"
	"slices"
	"unicode"

	"scenariorunner/ops"
)

// kind is a way in which the row of a token can be wrong.
type kind int

const (
	unwrittenKind kind = iota
	misplacedKind
	foreignKind
	corruptKind
	kindCount
)

// kindLetters has the letter of each kind in an [ops.RowMap].
const kindLetters = "UMFC"

// rowMap counts the wrong rows in each cell of an [ops.RowMap].
type rowMap struct {
	layers, tokens ops.MapAxis
	cells          [ops.MapLayerCells][ops.MapTokenCells][kindCount]int64
}

func newRowMap(c *Cache) rowMap {
	first, end := int64(math.MaxInt64), int64(0)
	for _, tokens := range c.Tokens {
		first, end = min(first, tokens.First), max(end, tokens.End)
	}
	return rowMap{
		layers: mapAxis(c.Layers, ops.MapLayerCells),
		tokens: mapAxis(Range{first, end - first}, ops.MapTokenCells),
	}
}

// mapAxis gives each cell a power of two of indices, so that the edges of the usual blocks are edges of cells.
func mapAxis(r Range, mostCells int64) ops.MapAxis {
	a := ops.MapAxis{First: r.First, Count: r.Count, PerCell: 1}
	for cellCount(a) > mostCells {
		a.PerCell *= 2
	}
	return a
}

func cellCount(a ops.MapAxis) int64 { return (a.Count + a.PerCell - 1) / a.PerCell }

// cellOf gives the cell of an index. It runs for every wrong row, so it shifts and does not divide.
func cellOf(a *ops.MapAxis, index int64) int64 {
	return (index - a.First) >> bits.TrailingZeros64(uint64(a.PerCell))
}

// eachCell visits the cells that some indices fall into, with the number of them in each.
func eachCell(a *ops.MapAxis, r Range, visit func(cell, count int64)) {
	end := r.First + r.Count
	for index := r.First; index < end; {
		cell := cellOf(a, index)
		count := min(end, a.First+(cell+1)*a.PerCell) - index
		visit(cell, count)
		index += count
	}
}

func (m *rowMap) add(k kind, run Run) {
	line := &m.cells[cellOf(&m.layers, run.Layer)]
	eachCell(&m.tokens, Range{run.Token, run.Count}, func(cell, count int64) { line[cell][k] += count })
}

// finish gives the map, or nil if the cache has no tokens.
func (m *rowMap) finish(c *Cache) *ops.RowMap {
	if c.tokenCount() == 0 {
		return nil
	}
	tokensIn := make([]int64, cellCount(m.tokens))
	for _, tokens := range c.Tokens {
		eachCell(&m.tokens, Range{tokens.First, tokens.Count()}, func(cell, count int64) { tokensIn[cell] += count })
	}
	result := &ops.RowMap{Layers: m.layers, Tokens: m.tokens}
	eachCell(&m.layers, c.Layers, func(layerCell, layers int64) {
		letters := make([]rune, len(tokensIn))
		for i, tokens := range tokensIn {
			letters[i] = letterOf(m.cells[layerCell][i], layers*tokens*c.Planes*c.Heads.Count)
		}
		result.Cells = append(result.Cells, string(letters))
	})
	return result
}

// letterOf gives the letter of a cell that has that many rows, of which some are wrong.
func letterOf(wrong [kindCount]int64, rows int64) rune {
	var allWrong int64
	for _, count := range wrong {
		allWrong += count
	}
	letter := rune(kindLetters[slices.Index(wrong[:], slices.Max(wrong[:]))])
	switch {
	case rows == 0:
		return ' '
	case allWrong == 0:
		return '.'
	case allWrong < rows:
		return unicode.ToLower(letter)
	default:
		return letter
	}
}
