package command

import (
	"maps"
	"slices"
	"strings"

	"scenariorunner/engine/internal/repro/bundle"
	"scenariorunner/engine/internal/secret"
)

// withoutMasked drops the recorded variables whose values have been masked, and gives the rest.
func withoutMasked(variables map[string]string) map[string]string {
	maps.DeleteFunc(variables, func(_, value string) bool { return secret.Masked(value) != nil })
	return variables
}

// lacking names the credentials and files that a bundle left out and that the user has not supplied.
func lacking(b *bundle.Bundle, inForce map[string]string) (lines []string) {
	var names []string
	for name, value := range b.Host.Variables() {
		if secret.Masked(value) != nil && inForce[name] == "" {
			names = append(names, name)
		}
	}
	if names != nil {
		slices.Sort(names)
		lines = append(lines,
			"The bundle lacks the credentials in these variables (set your own): "+strings.Join(names, " "))
	}
	if b.Withheld != nil {
		lines = append(lines,
			"The bundle lacks these files ("+bundle.AddWithheld+"): "+strings.Join(b.Withheld, " "))
	}
	return lines
}
