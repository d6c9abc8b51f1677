package diagnosis

import (
	"fmt"
	"strings"
)

// axis is one of the ways in which the rows of a model differ.
type axis int

const (
	layerAxis axis = iota
	planeAxis
	headAxis
	// tokenAxis runs through the tokens of all sequences. Its indices come from [position].
	tokenAxis
	axisCount
)

var axisNouns = [axisCount]string{"layer", "plane", "head", "token"}

// axisSet has a bit for each axis.
type axisSet int

func only(a axis) axisSet { return 1 << a }

func (s axisSet) has(a axis) bool { return s&only(a) != 0 }

func (s axisSet) list() []axis {
	var axes []axis
	for a := range axisCount {
		if s.has(a) {
			axes = append(axes, a)
		}
	}
	return axes
}

// position gives a token's index on the token axis. No two sequences are neighbours there.
func position(seq, token int64) int64 { return seq<<32 | token }

func seqAt(position int64) int64 { return position >> 32 }

func tokenAt(position int64) int64 { return position & (1<<32 - 1) }

// differences gives the axes on which two rows differ.
func differences(a, b Row) axisSet {
	var axes axisSet
	if a.Layer != b.Layer {
		axes |= only(layerAxis)
	}
	if a.Plane != b.Plane {
		axes |= only(planeAxis)
	}
	if a.Head != b.Head {
		axes |= only(headAxis)
	}
	if a.Seq != b.Seq || a.Token != b.Token {
		axes |= only(tokenAxis)
	}
	return axes
}

// length counts the indices that the cache has on an axis.
func (c *Cache) length(a axis) int64 {
	return [axisCount]int64{c.Layers.Count, c.Planes, c.Heads.Count, c.tokenCount()}[a]
}

// spell names indices of an axis, as in "heads 2-3", "V" or "token 7 of sequence 1".
func (c *Cache) spell(a axis, r Range) string {
	switch a {
	case planeAxis:
		return joinWords([]string{"K", "V"}[r.First:][:r.Count])
	case tokenAxis:
		tokens := spellRange("token", Range{tokenAt(r.First), r.Count})
		if len(c.Tokens) == 1 && seqAt(r.First) == 0 {
			return tokens
		}
		return fmt.Sprintf("%s of sequence %d", tokens, seqAt(r.First))
	default:
		return spellRange(axisNouns[a], r)
	}
}

func spellRange(noun string, r Range) string {
	if r.Count == 1 {
		return fmt.Sprintf("%s %d", noun, r.First)
	}
	return fmt.Sprintf("%ss %d-%d", noun, r.First, r.First+r.Count-1)
}

// mostSpans is how many spans of an axis a line names.
const mostSpans = 4

// spellSpans names the first spans, each by spellOne, and counts the indices of the rest.
func spellSpans(noun string, spans []span, spellOne func(span) string) []string {
	var words []string
	var unnamed int64
	for i, s := range spans {
		if i < mostSpans {
			words = append(words, spellOne(s))
		} else {
			unnamed += s.Count
		}
	}
	if unnamed > 0 {
		words = append(words, counted(unnamed, "more "+noun))
	}
	return words
}

// joinWords gives "a", "a and b" or "a, b and c".
func joinWords(words []string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " and " + words[last]
}

// counted gives "1 row" or "2 rows".
func counted(n int64, noun string) string {
	return fmt.Sprintf("%d %s", n, byNumber(n, noun, noun+"s"))
}

func byNumber(n int64, singular, plural string) string {
	if n == 1 {
		return singular
	}
	return plural
}
