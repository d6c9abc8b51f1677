package diagnosis

import (
	"fmt"
	"maps"
	"slices"
)

const lastBlockTitle = "the last block was not written"

// describeUnwritten gives the title and the line for the rows that still hold the cache's fill.
func (r *Report) describeUnwritten() (title string, lines []string) {
	c := &r.cache
	title = r.unwrittenTitle()
	singular, plural := "was not written", "were not written"
	if c.OtherFill.Set {
		title += " over another request's rows"
		singular += fmt.Sprintf(", and still holds the cache's fill, model %d", c.OtherFill.Value)
		plural += fmt.Sprintf(", and still hold the cache's fill, model %d", c.OtherFill.Value)
	}
	line := r.unwritten.sentence(c, singular, plural)
	if r.unwrittenTitle() == lastBlockTitle {
		line = "the last block is missing: " + line
	}
	return title, []string{line}
}

func (r *Report) unwrittenTitle() string {
	if r.unwritten.rows == r.cache.rows() {
		return "no row was written"
	}
	if r.onlyWholeSequencesUnwritten() {
		return "a whole sequence was not written"
	}
	if r.onlyLastBlocksUnwritten() {
		return lastBlockTitle
	}
	switch r.unwritten.partialAxes(&r.cache) {
	case only(layerAxis):
		return "some layers were not written"
	case only(planeAxis):
		return "one of K and V was not written"
	case only(headAxis):
		return "some heads were not written"
	case only(tokenAxis):
		return "some tokens were not written"
	default:
		return "some rows were not written"
	}
}

// onlyWholeSequencesUnwritten reports whether the unwritten tokens are all those of some sequences.
func (r *Report) onlyWholeSequencesUnwritten() bool {
	c := &r.cache
	return r.unwritten.partialAxes(c) == only(tokenAxis) && all(r.unwritten.axes[tokenAxis].spans(), func(s span) bool {
		return s.Count == c.Tokens[seqAt(s.First)].Count()
	})
}

// onlyLastBlocksUnwritten reports whether the unwritten tokens are just the last block of
// each sequence that has any, by the size of this cache's blocks or of a source's.
func (r *Report) onlyLastBlocksUnwritten() bool {
	c := &r.cache
	if !r.unwritten.partialAxes(c).has(tokenAxis) {
		return false
	}
	spans := r.unwritten.axes[tokenAxis].spans()
	return slices.ContainsFunc(c.blockSizes(), func(size int64) bool {
		return all(spans, func(s span) bool {
			end := c.Tokens[seqAt(s.First)].End
			lastBlock := (end - 1) / size * size
			return tokenAt(s.First) == lastBlock && s.Count == end-lastBlock
		})
	})
}

// describeForeign gives the title and the lines for the rows of other models.
func (r *Report) describeForeign() (title string, lines []string) {
	const mostLines = 4
	models := slices.Sorted(maps.Keys(r.foreign))
	for _, model := range models[:min(len(models), mostLines)] {
		rows := fmt.Sprintf(" another request's rows, of model %d", model)
		lines = append(lines, r.foreign[model].sentence(&r.cache, "holds"+rows, "hold"+rows))
	}
	if unnamed := int64(len(models) - mostLines); unnamed > 0 {
		lines = append(lines, "there are rows of "+counted(unnamed, "more model"))
	}
	return "rows were left by another request", lines
}
