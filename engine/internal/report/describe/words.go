package describe

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Figure rounds a measurement to four digits, and to a whole number if it has more.
func Figure(v float64) string {
	if math.Abs(v) >= 1000 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 4, 64)
}

// Duration spells a time in seconds as precisely as a reader cares for.
func Duration(seconds float64) string {
	// The bounds keep rounding from giving "1000ms" or "60.0s".
	switch {
	case seconds < 0.001:
		return "<1ms"
	case seconds < 0.9995:
		return fmt.Sprintf("%.0fms", seconds*1000)
	case seconds < 59.95:
		return fmt.Sprintf("%.1fs", seconds)
	}
	return (time.Duration(math.Round(seconds)) * time.Second).String()
}

// Count gives "1 case" or "2 cases".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// Clip cuts text to about limit bytes, at a whole character, and marks the cut.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// namedCount is a number with the words that follow it, such as 3 and "passed".
type namedCount struct {
	count int
	name  string
}

// joinCounts gives "3 passed, 1 failed". It leaves out the counts that are zero.
func joinCounts(counts []namedCount) string {
	var parts []string
	for _, c := range counts {
		if c.count > 0 {
			parts = append(parts, strconv.Itoa(c.count)+" "+c.name)
		}
	}
	return strings.Join(parts, ", ")
}

// shortList joins the first items with commas, and counts the rest.
func shortList(items []string) string {
	const limit = 20
	if len(items) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
	}
	return strings.Join(items, ", ")
}
