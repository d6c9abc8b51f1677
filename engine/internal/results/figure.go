package results

import (
	"maps"
	"math"
	"strings"
)

// Median gives the median of a sorted list, which must not be empty.
func Median(sorted []float64) float64 {
	lower := sorted[(len(sorted)-1)/2]
	upper := sorted[len(sorted)/2]
	// The sum of two huge figures would overflow.
	return lower/2 + upper/2
}

// Loss is the fraction by which a figure is now worse than it was.
func Loss(lowerIsBetter bool, was, now float64) float64 {
	switch {
	case now == was:
		return 0
	case lowerIsBetter:
		return (now - was) / math.Abs(was)
	default:
		return (was - now) / math.Abs(was)
	}
}

// Exceeds reports whether a loss is more than a tolerance allows. NaN exceeds every tolerance.
func Exceeds(loss, tolerance float64) bool {
	// The margin keeps rounding from failing a figure that is right at the limit.
	const margin = 1e-12
	return math.IsNaN(loss) || loss > tolerance+margin
}

// NoteBetter records which way a figure should go: "lower" or "higher".
func (c *Case) NoteBetter(step, field, direction string) {
	if c.Better == nil {
		c.Better = map[string]map[string]string{}
	}
	if c.Better[step] == nil {
		c.Better[step] = map[string]string{}
	}
	c.Better[step][field] = direction
}

// LowerIsBetter reports whether a figure should fall. A bench's times should fall, and its other figures should rise.
func (c *Case) LowerIsBetter(step, field string) bool {
	if direction := c.Better[step][field]; direction != "" {
		return direction == "lower"
	}
	return strings.HasSuffix(field, "_us")
}

// FiniteMetrics gives Metrics without NaN and infinities, which
// measure nothing and which JSON cannot hold. The caller must not change the maps.
func (c *Case) FiniteMetrics() map[string]map[string]float64 {
	finite := c.Metrics
	for step, fields := range c.Metrics {
		for field, value := range fields {
			if math.IsNaN(value) || math.IsInf(value, 0) {
				finite = maps.Clone(finite)
				finite[step] = maps.Clone(finite[step])
				delete(finite[step], field)
			}
		}
	}
	return finite
}
