package suite

import (
	"fmt"
	"regexp"
	"slices"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/scenario"
)

// sizeWithUnit matches a size that is spelt as in the HTML report.
var sizeWithUnit = regexp.MustCompile(`^\d+[KMGT]iB$`)

// ResolveID gives the id of the case that a user means. The HTML report shows copy[size=65536] as copy[size=64KiB],
// so a user may paste either. The typed id is given back if it fits no case.
func ResolveID(typed string, cases []scenario.Case) string {
	typedParts := partsOfID(typed)
	if !slices.ContainsFunc(typedParts, sizeWithUnit.MatchString) {
		return typed
	}

	// An axis may hold both the text "64KiB" and the number, so the case that needs the fewest changes wins.
	resolved := typed
	fewest := len(typedParts) + 1
	for _, c := range cases {
		for _, id := range c.AcceptedIDs() {
			if changes, fits := countRespelt(typedParts, partsOfID(id)); fits && changes < fewest {
				resolved = c.ID()
				fewest = changes
			}
		}
	}
	return resolved
}

// idPart matches a character that separates the names and values of an id, or the text between two of those.
var idPart = regexp.MustCompile(`[=,\]]|[^=,\]]+`)

func partsOfID(id string) []string { return idPart.FindAllString(id, -1) }

// countRespelt counts the sizes that have a unit in the typed id, and are plain numbers in a case's id.
// fits is false if the ids differ in anything else.
func countRespelt(typed, actual []string) (count int, fits bool) {
	if len(typed) != len(actual) {
		return 0, false
	}
	for i, part := range typed {
		switch {
		case part == actual[i]:
		case sizeWithUnit.MatchString(part) && fmt.Sprint(exprvalue.Plain(part)) == actual[i]:
			count++
		default:
			return 0, false
		}
	}
	return count, true
}
