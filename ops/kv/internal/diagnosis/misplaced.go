package diagnosis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// misplacedRows collects the rows that hold other rows of the model.
type misplacedRows struct {
	// groups is indexed by the axes on which a row differs from its origin, and axes is the union of those.
	groups [1 << axisCount]group
	axes   axisSet
	// samples has the first rows, each with its origin.
	samples  []move
	exchange blockExchange
}

// move is a row, and the row that it holds.
type move struct{ row, origin Row }

const mostSamples = 4096

func (m *misplacedRows) add(c *Cache, run Run, origin Row) {
	axes := differences(run.Row, origin)
	m.axes |= axes
	m.groups[axes].add(run, origin)
	m.exchange.add(c, run, origin)
	for i := int64(0); i < run.Count && len(m.samples) < mostSamples; i++ {
		sample := move{row: run.Row, origin: origin}
		sample.row.Token += i
		sample.origin.Token += i
		m.samples = append(m.samples, sample)
	}
}

// describe gives the title and the lines for the simplest account of the rows.
func (m *misplacedRows) describe(c *Cache) (title string, lines []string) {
	switch m.axes {
	case only(planeAxis):
		if m.groups[m.axes].axes[planeAxis].count == 2 {
			return "K and V are swapped", m.lines(c)
		}
		return "K and V are mixed up", m.lines(c)
	case only(tokenAxis):
		return m.tokenTitle(c), m.lines(c)
	case only(headAxis) | only(tokenAxis):
		if title, found := findTransposition(c, m.samples); found {
			return title, []string{title + ": " + m.example(c)}
		}
	}
	if len(m.axes.list()) > 1 && m.exchange.found() {
		return exchangeTitle, []string{m.exchange.line(c)}
	}
	var nouns []string
	for _, a := range m.axes.list() {
		nouns = append(nouns, axisNouns[a]+"s")
	}
	return "rows hold the wrong " + joinWords(nouns), m.lines(c)
}

// tokenTitle names the damage of rows that differ from their origins only in their token or sequence.
func (m *misplacedRows) tokenTitle(c *Cache) string {
	tokens := &m.groups[only(tokenAxis)].axes[tokenAxis]
	if tokens.conflict {
		return "rows hold the wrong tokens"
	}
	spans := tokens.spans()
	wholeBlocks := slices.ContainsFunc(c.blockSizes(), func(size int64) bool {
		startsAtBlocks := func(s span) bool { return tokenAt(s.First)%size == 0 && tokenAt(s.origins.First)%size == 0 }
		return size > 1 && all(spans, startsAtBlocks)
	})
	mutual := len(spans) == 2 && spans[0].origins.First == spans[1].First && spans[1].origins.First == spans[0].First
	switch {
	case m.exchange.found():
		return exchangeTitle
	case all(spans, func(s span) bool { return tokenAt(s.First) == tokenAt(s.origins.First) }):
		return "rows hold another sequence"
	case wholeBlocks && mutual:
		return exchangeTitle
	case wholeBlocks:
		return "rows hold the wrong blocks"
	default:
		return "rows hold the wrong tokens"
	}
}

// blockSizes lists the tokens in a block of this cache, and of each cache that its rows may come from.
func (c *Cache) blockSizes() []int64 {
	sizes := []int64{c.Block.Tokens}
	for _, shape := range c.SourceBlocks {
		sizes = append(sizes, shape.Tokens)
	}
	return sizes
}

func all[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

// lines has a line for each of the largest groups.
func (m *misplacedRows) lines(c *Cache) []string {
	const mostLines = 4
	var sets []axisSet
	for axes := range axisSet(len(m.groups)) {
		if m.groups[axes].rows > 0 {
			sets = append(sets, axes)
		}
	}
	slices.SortStableFunc(sets, func(a, b axisSet) int { return cmp.Compare(m.groups[b].rows, m.groups[a].rows) })

	var lines []string
	var unnamed int64
	// Several groups tell little by themselves, and neither does an index with several origins.
	unclear := len(sets) > 1
	for i, axes := range sets {
		g := &m.groups[axes]
		if i >= mostLines {
			unnamed += g.rows
			continue
		}
		var clauses []string
		for _, a := range axes.list() {
			clauses = append(clauses, g.originClause(c, a))
			unclear = unclear || g.axes[a].conflict
		}
		lines = append(lines, strings.Join(clauses, "; and ")+g.extent(c, axes))
	}
	if unnamed > 0 {
		lines = append(lines, counted(unnamed, "more row")+" of the model went astray in other ways")
	}
	if unclear {
		lines = append(lines, m.example(c))
	}
	if len(m.axes.list()) > 1 && c.Layout != "" && c.OtherLayout != "" {
		lines = append(lines, fmt.Sprintf("one layout may have been taken for another: "+
			"this cache has %s, and a cache that was filled with the model has %s", c.Layout, c.OtherLayout))
	}
	return lines
}

// originClause says whose rows the group's indices on an axis hold, as in "heads 2-3 hold the rows of heads 0-1".
func (g *group) originClause(c *Cache, a axis) string {
	if g.axes[a].conflict {
		holds := byNumber(g.axes[a].count, "holds", "hold")
		return fmt.Sprintf("%s %s the rows of various other %ss", g.spellAxis(c, a), holds, axisNouns[a])
	}
	clauses := spellSpans(axisNouns[a], g.axes[a].spans(), func(s span) string {
		holds := byNumber(s.Count, "holds", "hold")
		if s.origins.Count < s.Count {
			holds = "all hold"
		}
		return fmt.Sprintf("%s %s the rows of %s", c.spell(a, s.Range), holds, c.spell(a, s.origins))
	})
	if last := len(clauses) - 1; last > 0 {
		clauses[last] = "and " + clauses[last]
	}
	return strings.Join(clauses, ", ")
}

// example names a few misplaced rows and their origins, by the axes on which any row differs from its origin.
func (m *misplacedRows) example(c *Cache) string {
	const examples = 3
	var clauses []string
	for _, sample := range m.samples[:min(examples, len(m.samples))] {
		clauses = append(clauses, c.spellRow(sample.row, m.axes)+" holds "+c.spellRow(sample.origin, m.axes))
	}
	return "for example, " + strings.Join(clauses, "; ")
}

// spellRow names a row by some axes, as in "head 0, token 1".
func (c *Cache) spellRow(row Row, axes axisSet) string {
	indices := [axisCount]int64{row.Layer, row.Plane, row.Head, position(row.Seq, row.Token)}
	var words []string
	for _, a := range axes.list() {
		words = append(words, c.spell(a, Range{indices[a], 1}))
	}
	return strings.Join(words, ", ")
}
