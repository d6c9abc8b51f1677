package bundle

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/ops"
)

// readme gives the account of the failure for a person who has no runner.
func (m *Manifest) readme() string {
	const logLines = 100
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s, with seed %d, at %s\n\n",
		m.Case.Status, m.Case.ID, m.Flags.Seed, m.Created.Format(time.RFC3339))
	fmt.Fprintf(&text, "%s\n\nThe machine:\n", describe.Account(&m.Case, logLines))
	for _, fact := range m.Host.Facts() {
		if fact.Value != "" {
			fmt.Fprintf(&text, "  %-17s %s\n", fact.Name, fact.Value)
		}
	}
	for _, line := range m.Case.Libraries.Lines() {
		fmt.Fprintf(&text, "  %s\n", line)
	}
	for _, proc := range slices.Sorted(maps.Keys(m.Env)) {
		fmt.Fprintf(&text, "\nThe variables of the process %s:\n", proc)
		for _, variable := range ops.Assignments(m.Env[proc]) {
			fmt.Fprintf(&text, "  %s\n", variable)
		}
	}
	if len(m.Withheld) > 0 {
		fmt.Fprintf(&text, "\nLeft out, as hidden or as holding a credential: %s\n", strings.Join(m.Withheld, ", "))
	}
	fmt.Fprintf(&text, `
This is a failure bundle of format %d. %s holds the record, %s/ the scenario
and its data, and %s/ what the processes printed, if they printed anything.

  runner replay %[5]s.tar.gz    runs the case again
  runner shrink %[5]s.tar.gz    prints the smallest scenario that fails the same way
`, Version, manifestName, fileFolder, logFolder, m.name())
	return console.Text(text.String())
}
