package diagnosis

import (
	"fmt"
	"maps"
	"slices"

	"scenariorunner/native/device"
)

// strayRows collects the rows that hold no token, and were written.
type strayRows struct {
	// blocks has the entries of the blocks that no sequence holds.
	blocks    marks
	blockRows int64
	tails     group
	// padding counts the written gaps after the steps of each axis.
	padding map[string]int64
	// contents has the rows of the model that stray rows hold.
	contents group
	// models has the other models whose rows they hold, and foreignRows counts those rows.
	models      marks
	foreignRows int64
}

// StrayInBlock adds written rows of a block that no sequence holds. A table would name the block by entry.
func (r *Report) StrayInBlock(entry uint32, count int64) {
	r.counts.Stray += count
	r.stray.blockRows += count
	r.stray.blocks.mark(int64(entry), int64(entry))
}

// StrayInTail adds written rows that lie past their sequence's last token.
func (r *Report) StrayInTail(run Run) {
	r.counts.Stray += run.Count
	r.stray.tails.add(run, run.Row)
}

// StrayInPadding adds written gaps after the steps of an axis. Each gap counts as a row.
func (r *Report) StrayInPadding(axis string, count int64) {
	r.counts.Stray += count
	if r.stray.padding == nil {
		r.stray.padding = map[string]int64{}
	}
	r.stray.padding[axis] += count
}

// StrayHolds says that stray rows, which have been added, hold these rows of the cache's model.
func (r *Report) StrayHolds(origins Run) { r.stray.contents.add(origins, origins.Row) }

// StrayHoldsForeign says that stray rows, which have been added, hold rows of another model.
func (r *Report) StrayHoldsForeign(model, count int64) {
	r.stray.foreignRows += count
	r.stray.models.mark(model, 0)
}

// describe gives the lines about that many stray rows, and the title of the first.
func (s *strayRows) describe(c *Cache, rows int64) (title string, lines []string) {
	add := func(lineTitle, line string) {
		if title == "" {
			title = lineTitle
		}
		lines = append(lines, line)
	}
	if s.blockRows > 0 {
		blocks := joinWords(spellSpans("block", s.blocks.spans(), spellBlocks))
		add("a block of no sequence was written", fmt.Sprintf("%s, which no sequence holds, %s written (%s)",
			blocks, byNumber(s.blocks.count, "was", "were"), counted(s.blockRows, "row")))
	}
	if s.tails.rows > 0 {
		const past = " past the sequence's end, and "
		add("rows past a sequence's end were written",
			s.tails.sentenceAbout(c, tokenAxis, "lies"+past+"was written", "lie"+past+"were written"))
	}
	for _, axis := range slices.Sorted(maps.Keys(s.padding)) {
		add("padding was written",
			fmt.Sprintf("the padding after a %s was written, in %s", axis, counted(s.padding[axis], "place")))
	}

	someHold := func(count int64) string {
		if count == rows {
			return byNumber(count, "it holds", "they hold")
		}
		return fmt.Sprintf("%d of them %s", count, byNumber(count, "holds", "hold"))
	}
	if s.contents.rows > 0 {
		tokens := s.contents.spellAxis(c, tokenAxis)
		lines = append(lines, someHold(s.contents.rows)+" the rows of "+tokens+s.contents.extent(c, only(tokenAxis)))
	}
	if s.foreignRows > 0 {
		models := spellSpans("model", s.models.spans(), func(s span) string { return spellRange("model", s.Range) })
		lines = append(lines, someHold(s.foreignRows)+" rows of "+joinWords(models))
	}
	return title, lines
}

func spellBlocks(s span) string {
	if s.First < device.SecondaryBit {
		return spellRange("block", s.Range)
	}
	return spellRange("block", Range{s.First - device.SecondaryBit, s.Count}) + " of the secondary pool"
}
