package describe

import (
	"fmt"

	"scenariorunner/engine/internal/results"
)

// Hunted gives "2 findings from 900 cases (80 refused)".
func Hunted(h results.Hunt, findings int) string {
	text := Count(findings, "finding") + " from " + Count(h.Cases, "case")
	asides := joinCounts([]namedCount{
		{h.Refused, "refused"},
		{h.Known, "known"},
		{h.Unrepeated, "slow or unrepeated"},
	})
	if asides != "" {
		text += " (" + asides + ")"
	}
	return text
}

// Findings gives a text of two lines for each finding of a hunt.
func Findings(run *results.Run) []string {
	var texts []string
	for _, f := range run.Findings {
		text := fmt.Sprintf("%s\n%s: %s", f.Title, f.Scenario, Count(f.Hits, "hit"))
		if confirmation := Confirmation(f); confirmation != "" {
			text += ", " + confirmation
		}
		if len(f.Versions) > 0 {
			text += ", on " + shortList(f.Versions)
		}
		texts = append(texts, text)
	}
	return texts
}

// Confirmation says whether a finding fails as a plain C program too. It gives "" if the target has no such programs.
func Confirmation(f results.Finding) string {
	switch {
	case f.Unexportable:
		return ""
	case f.ConfirmedInC:
		return "confirmed in C"
	default:
		return "not confirmed in C"
	}
}
