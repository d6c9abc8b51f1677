package diagnosis

import (
	"fmt"
	"strings"
)

// group is rows that are wrong in the same way. It keeps their indices on each axis, and not the rows themselves.
type group struct {
	rows int64
	axes [axisCount]marks
}

// add adds a run, whose first row holds the row origin. A run that has no origin is its own.
func (g *group) add(run Run, origin Row) {
	g.rows += run.Count
	g.axes[layerAxis].mark(run.Layer, origin.Layer)
	g.axes[planeAxis].mark(run.Plane, origin.Plane)
	g.axes[headAxis].mark(run.Head, origin.Head)
	first, firstOrigin := position(run.Seq, run.Token), position(origin.Seq, origin.Token)
	for i := range run.Count {
		g.axes[tokenAxis].mark(first+i, firstOrigin+i)
	}
}

// partialAxes gives the axes on which the group lacks some of the cache's indices.
func (g *group) partialAxes(c *Cache) axisSet {
	var partial axisSet
	for a := range axisCount {
		if g.axes[a].count != c.length(a) || !g.liesWithin(c, a) {
			partial |= only(a)
		}
	}
	return partial
}

// liesWithin reports whether the cache has all the group's indices on an axis that ranks split.
// The rows that stray rows hold may be another rank's.
func (g *group) liesWithin(c *Cache, a axis) bool {
	held, isSplit := map[axis]Range{layerAxis: c.Layers, headAxis: c.Heads}[a]
	return !isSplit || all(g.axes[a].spans(), func(s span) bool {
		return s.First >= held.First && s.First+s.Count <= held.First+held.Count
	})
}

// spellAxis names the group's indices on an axis, as in "layer 0 and layers 2-3".
func (g *group) spellAxis(c *Cache, a axis) string {
	spans := g.axes[a].spans()
	if a == tokenAxis && len(spans) > mostSpans {
		if slots, found := c.spellSlots(spans); found {
			return slots
		}
	}
	return joinWords(spellSpans(axisNouns[a], spans, func(s span) string { return c.spell(a, s.Range) }))
}

// spellSlots names tokens by their place in a block, if that is the same for all spans. A last block may cut its span.
func (c *Cache) spellSlots(spans []span) (text string, found bool) {
	for _, size := range c.blockSizes() {
		slots := Range{First: tokenAt(spans[0].First) % size, Count: spans[0].Count}
		isRegular := func(s span) bool {
			seq, end := seqAt(s.First), tokenAt(s.First)+s.Count
			isCut := s.Count < slots.Count && seq < int64(len(c.Tokens)) && end == c.Tokens[seq].End
			return tokenAt(s.First)%size == slots.First && (s.Count == slots.Count || isCut)
		}
		if slots.First+slots.Count <= size && slots.Count < size && all(spans, isRegular) {
			where := spellRange("slot", slots)
			return fmt.Sprintf("the tokens in %s of %d blocks of %d", where, len(spans), size), true
		}
	}
	return "", false
}

// sentence says where the group's rows lie, and what is the matter with them: singular for one index, else plural.
// Its subject is the axis that sets them apart, as in "tokens 64-76 were not written, in every layer and head".
func (g *group) sentence(c *Cache, singular, plural string) string {
	subject := tokenAxis
	if partial := g.partialAxes(c); partial != 0 && !partial.has(tokenAxis) {
		subject = partial.list()[0]
	}
	return g.sentenceAbout(c, subject, singular, plural)
}

func (g *group) sentenceAbout(c *Cache, subject axis, singular, plural string) string {
	predicate := byNumber(g.axes[subject].count, singular, plural)
	return g.spellAxis(c, subject) + " " + predicate + g.extent(c, only(subject))
}

// extent ends a sentence that has named some axes with the other axes, as in ", in layer 1, in every head and token".
func (g *group) extent(c *Cache, named axisSet) string {
	var text strings.Builder
	var whole []string
	partial := g.partialAxes(c)
	combinations := int64(1)
	for a := range axisCount {
		combinations *= g.axes[a].count
		switch {
		case named.has(a):
		case partial.has(a):
			text.WriteString(", in " + g.spellAxis(c, a))
		case a != planeAxis: // A row is in both K and V unless the line says otherwise.
			whole = append(whole, axisNouns[a])
		}
	}
	if whole != nil {
		text.WriteString(", in every " + joinWords(whole))
	}
	if g.rows < combinations {
		fmt.Fprintf(&text, " (only %d of those %d rows)", g.rows, combinations)
	}
	return text.String()
}
