package diagnosis

import (
	"fmt"
	"strings"
)

// This file holds the phrases that all messages are built from.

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
