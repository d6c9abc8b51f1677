package results

import "math"

// Median gives that of sorted figures, of which there must be one.
func Median(sorted []float64) float64 { return sorted[(len(sorted)-1)/2]/2 + sorted[len(sorted)/2]/2 }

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
