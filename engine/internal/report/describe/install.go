package describe

import (
	"fmt"
	"slices"
	"strings"

	"scenariorunner/engine/internal/expr"
	"scenariorunner/engine/internal/results"
	"scenariorunner/ops/platform/backends"
)

// Versions names, for each scenario that fails in a run on several installs, the first version that it fails on and the last.
func Versions(run *results.Run) (lines []string) {
	if len(run.Installs) < 2 || run.Summary.Failed() == 0 {
		return nil
	}
	installs := slices.SortedStableFunc(slices.Values(run.Installs), func(a, b backends.Install) int { return expr.CompareVersions(a.Version, b.Version) })
	for _, g := range Groups(run) {
		counts := map[string]results.Summary{}
		for _, c := range g.Cases {
			if n := len(c.Axes); n > 0 && c.Axes[n-1].Name == backends.InstallFlag.Name {
				under := counts[c.Axes[n-1].Value]
				under.Add(c.Status)
				counts[c.Axes[n-1].Value] = under
			}
		}
		var failing []backends.Install
		var passing []string
		for _, install := range installs {
			if under := counts[install.Name]; under.Failed() > 0 {
				failing = append(failing, install)
			} else if under.Pass > 0 {
				passing = append(passing, install.Version)
			}
		}
		if failing == nil {
			continue
		}
		line := fmt.Sprintf("%s fails first on %s, and last on %s", g.Name, failing[0], failing[len(failing)-1])
		if len(failing) == 1 {
			line = fmt.Sprintf("%s fails on %s alone", g.Name, failing[0])
		}
		if passing != nil {
			line += "; it passes on " + strings.Join(passing, ", ")
		}
		lines = append(lines, line)
	}
	return lines
}
