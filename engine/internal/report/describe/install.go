package describe

import (
	"fmt"
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/expr"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/results"
)

// InstallAxes groups the installs that a run compares by their axis. Each group has the oldest version first.
func InstallAxes(run *results.Run) [][]machine.Install {
	var axes [][]machine.Install
	for _, install := range run.Installs {
		i := slices.IndexFunc(axes, func(axis []machine.Install) bool { return axis[0].Axis == install.Axis })
		if i < 0 {
			axes = append(axes, []machine.Install{install})
		} else {
			axes[i] = append(axes[i], install)
		}
	}
	for _, axis := range axes {
		slices.SortStableFunc(axis, func(a, b machine.Install) int {
			return expr.CompareVersions(a.Version, b.Version)
		})
	}
	return axes
}

// Versions names the first and the last version that each scenario fails on, in a run on several installs.
func Versions(run *results.Run) []string {
	if len(run.Installs) == 0 || run.Summary.Failed() == 0 {
		return nil
	}
	axes := InstallAxes(run)
	var lines []string
	for _, group := range Groups(run) {
		for _, installs := range axes {
			if line := failingVersions(group, installs); line != "" {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// failingVersions says on which installs of one axis a scenario fails, or gives "" if it fails on none.
func failingVersions(group *Group, installs []machine.Install) string {
	counts := countByInstall(group, installs[0].Axis)
	var failing []machine.Install
	var passing []string
	for _, install := range installs {
		switch count := counts[install.Name]; {
		case count.Failed() > 0:
			failing = append(failing, install)
		case count.Pass > 0:
			passing = append(passing, install.Version)
		}
	}
	if failing == nil {
		return ""
	}
	line := fmt.Sprintf("%s fails first on %s, and last on %s", group.Name, failing[0], failing[len(failing)-1])
	if len(failing) == 1 {
		line = fmt.Sprintf("%s fails on %s alone", group.Name, failing[0])
	}
	if passing != nil {
		line += "; it passes on " + strings.Join(passing, ", ")
	}
	return line
}

// countByInstall counts a scenario's cases for each value of an axis of installs.
func countByInstall(group *Group, axisName string) map[string]results.Summary {
	counts := map[string]results.Summary{}
	for _, c := range group.Cases {
		// The axes of installs come last, and a scenario's own axis may have the same name.
		for _, axis := range slices.Backward(c.Axes) {
			if axis.Name == axisName {
				count := counts[axis.Value]
				count.Add(c.Status)
				counts[axis.Value] = count
				break
			}
		}
	}
	return counts
}
