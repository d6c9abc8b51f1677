package results

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Packages holds the versions of the packages that the user's code has used, by name.
// A package has several versions if the processes of a case differ in it.
type Packages map[string][]string

// Add notes a version of a package.
func (p Packages) Add(name, version string) {
	versions := append(p[name], version)
	slices.Sort(versions)
	p[name] = slices.Compact(versions)
}

// Differences gives a line for each package that a later run has used in another version.
func (p Packages) Differences(now Packages) []string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if now[name] != nil && !slices.Equal(p[name], now[name]) {
			was, is := strings.Join(p[name], " and "), strings.Join(now[name], " and ")
			lines = append(lines, fmt.Sprintf("%s: was %s, now %s", name, was, is))
		}
	}
	return lines
}
