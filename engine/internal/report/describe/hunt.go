package describe

import (
	"fmt"
	"strings"

	"scenariorunner/engine/internal/results"
)

// Hunted gives "2 findings from 900 cases (80 refused)".
func Hunted(h results.Hunt, findings int) string {
	var asides []string
	for i, n := range []int{h.Refused, h.Known, h.Unrepeated} {
		if n > 0 {
			asides = append(asides, fmt.Sprint(n, []string{" refused", " known", " slow or unrepeated"}[i]))
		}
	}
	text := Count(findings, "finding") + " from " + Count(h.Cases, "case")
	if asides != nil {
		text += " (" + strings.Join(asides, ", ") + ")"
	}
	return text
}

// Findings gives two lines for each of a hunt's.
func Findings(run *results.Run) (lines []string) {
	for _, f := range run.Findings {
		confirmed := "not confirmed in C"
		if f.ConfirmedInC {
			confirmed = "confirmed in C"
		}
		lines = append(lines, fmt.Sprintf("%s\n%s: %s, %s, on %s", f.Title, f.Scenario, Count(f.Hits, "hit"), confirmed, list(f.Versions)))
	}
	return lines
}
