package diagnosis

import (
	"fmt"
	"slices"
)

const exchangeTitle = "two blocks are exchanged"

// blockExchange finds out whether all misplaced rows lie in two blocks, each of which holds the other's rows.
type blockExchange struct {
	// moves pairs the first row of a wrong block with that of the block whose rows it holds. It has at most two.
	moves   []move
	refuted bool
}

func (e *blockExchange) add(c *Cache, run Run, origin Row) {
	for row := run.Row; row.Token < run.Token+run.Count && !e.refuted; {
		e.addBlock(c, row, origin)
		toNextBlock := c.Block.Tokens - row.Token%c.Block.Tokens
		row.Token += toNextBlock
		origin.Token += toNextBlock
	}
}

// addBlock takes the first misplaced row of a run within one block.
func (e *blockExchange) addBlock(c *Cache, row, origin Row) {
	block, place := c.splitAtBlock(row)
	originBlock, originPlace := c.splitAtBlock(origin)
	seen := move{row: block, origin: originBlock}
	switch {
	case place != originPlace:
		e.refuted = true
	case slices.Contains(e.moves, seen):
		// This block is known already.
	case len(e.moves) == 2:
		e.refuted = true
	default:
		e.moves = append(e.moves, seen)
	}
}

// splitAtBlock splits a row's indices into those that choose its block, and those that choose its place in the block.
func (c *Cache) splitAtBlock(row Row) (block, place Row) {
	slot := row.Token % c.Block.Tokens
	block = Row{Seq: row.Seq, Token: row.Token - slot}
	place = Row{Head: row.Head, Token: slot}
	if c.OneTable {
		place.Layer, place.Plane = row.Layer, row.Plane
	} else {
		block.Layer, block.Plane = row.Layer, row.Plane
	}
	return block, place
}

// found reports whether the rows so far are exactly two blocks that hold each other's rows.
func (e *blockExchange) found() bool {
	return !e.refuted && len(e.moves) == 2 && e.moves[0] == move{row: e.moves[1].origin, origin: e.moves[1].row}
}

// line names the two blocks of a cache in which each layer and plane has blocks of its own.
func (e *blockExchange) line(c *Cache) string {
	axes := only(layerAxis) | only(planeAxis) | only(tokenAxis)
	return fmt.Sprintf("the block that starts at %s and the block that starts at %s hold each other's rows",
		c.spellRow(e.moves[0].row, axes), c.spellRow(e.moves[1].row, axes))
}
