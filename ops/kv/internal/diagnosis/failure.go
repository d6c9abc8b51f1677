package diagnosis

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"scenariorunner/ops"
)

// Failure gives the comparison's failure, or nil if no row is wrong.
//
// One bug often does several kinds of damage: layers that are off by one leave a layer unwritten too.
// So the kinds stand in the order of how much they tell, and the first gives the title.
func (r *Report) Failure() error {
	c := &r.cache
	counts := r.counts
	wrong := counts.Unwritten + counts.Misplaced + counts.Foreign + counts.Corrupt
	if wrong+counts.Stray == 0 {
		return nil
	}
	counts.Right = c.rows() - wrong

	failure := &ops.Error{
		Code:     ops.Mismatch,
		Wrong:    wrong + counts.Stray,
		Compared: c.rows() + counts.Stray,
		Rows:     &counts,
		RowMap:   r.rowMap.finish(c),
	}
	lines := []string{summary(counts, wrong)}
	add := func(title string, more []string) {
		failure.Title = cmp.Or(failure.Title, title)
		lines = append(lines, more...)
	}
	if counts.Misplaced > 0 {
		add(r.misplaced.describe(c))
	}
	if counts.Foreign > 0 {
		add(r.describeForeign())
	}
	if counts.Stray > 0 {
		add(r.stray.describe(c, counts.Stray))
	}
	// A few short rows equal the fill by chance, whatever was written to them.
	byChance := counts.Unwritten <= c.matchesByChance(counts.Corrupt)
	if counts.Unwritten > 0 && !byChance {
		add(r.describeUnwritten())
	}
	if r.noToken.rows > 0 {
		const what = " bytes from an unused block or a tail of the source"
		add("rows came from outside the source's tokens", []string{r.noToken.sentence(c, "holds"+what, "hold"+what)})
	}
	if r.corrupt.rows > 0 {
		hasBetterAccount := failure.Title != ""
		title, more, quotes := r.corrupt.describe(c, hasBetterAccount)
		failure.Quotes = quotes
		add(title, more)
	}
	if counts.Unwritten > 0 && byChance {
		lines = append(lines, "rows this short equal the cache's fill by chance, as the unwritten ones may")
	}
	failure.Message = strings.Join(lines, "\n  ")
	return failure
}

// matchesByChance gives a generous bound on how many of some random rows equal given rows, or 0 if none is likely to.
func (c *Cache) matchesByChance(rows int64) int64 {
	expected := math.Ldexp(float64(rows), -8*int(min(c.RowBytes, 8)))
	if expected < 0.001 {
		return 0
	}
	return int64(2*expected) + 3
}

// summary gives the message's first line.
func summary(counts ops.RowCounts, wrong int64) string {
	stray := fmt.Sprintf("%s that %s written", counted(counts.Stray, "row"),
		byNumber(counts.Stray, "holds no token was", "hold no token were"))
	if wrong == 0 {
		return "the rows of all tokens are right, but " + stray
	}

	kinds := []struct {
		count            int64
		singular, plural string
	}{
		{counts.Misplaced, "holds another row of the model", "hold another row of the model"},
		{counts.Foreign, "holds a row of another model", "hold a row of another model"},
		{counts.Unwritten, "is unwritten", "are unwritten"},
		{counts.Corrupt, "is corrupt", "are corrupt"},
	}
	var parts []string
	for _, k := range kinds {
		subject := fmt.Sprint(k.count)
		if k.count == wrong {
			subject = byNumber(wrong, "it", "all")
		}
		if k.count > 0 {
			parts = append(parts, subject+" "+byNumber(k.count, k.singular, k.plural))
		}
	}
	text := fmt.Sprintf("%d of %s %s wrong: %s",
		wrong, counted(wrong+counts.Right, "row"), byNumber(wrong, "is", "are"), joinWords(parts))
	if counts.Stray > 0 {
		text += "; and " + stray
	}
	return text
}
