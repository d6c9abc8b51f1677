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
	counts := map[string]results.Summary{}
	for c, install := range Attributions(group, installs) {
		count := counts[install.Name]
		count.Add(c.Status)
		counts[install.Name] = count
	}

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

// Attributions gives the install of one axis that each case of a failing scenario counts for. It leaves out a
// case that has used only other versions. It is empty if the scenario has nothing to do with the axis's library.
func Attributions(group *Group, installs []machine.Install) map[*results.Case]machine.Install {
	if group.Counts.Failed() == 0 {
		return nil
	}
	backend := installs[0].Axis
	attributions := map[*results.Case]machine.Install{}
	usesLibrary := false
	for _, c := range group.Cases {
		label, _ := splitAxes(c, backend)
		i := slices.IndexFunc(installs, func(install machine.Install) bool { return install.Name == label })
		if i < 0 || c.Libraries.Bypass(backend, installs[i].Version) {
			continue
		}
		attributions[c] = installs[i]
		if c.Libraries.Has(backend) {
			usesLibrary = true
		}
	}
	// A program that the scenario starts may use the library unseen. Only the verdicts then tell.
	if !usesLibrary && !verdictFollowsAxis(attributions, backend) {
		return nil
	}
	return attributions
}

// verdictFollowsAxis reports whether a case passes where another, which differs only on this axis, fails.
func verdictFollowsAxis(cases map[*results.Case]machine.Install, axis string) bool {
	passesOn := map[string][]string{}
	for c := range cases {
		label, otherAxes := splitAxes(c, axis)
		if c.Status == results.Pass {
			passesOn[otherAxes] = append(passesOn[otherAxes], label)
		}
	}
	for c := range cases {
		label, otherAxes := splitAxes(c, axis)
		isOtherInstall := func(passing string) bool { return passing != label }
		if c.Status.FailsRun() && slices.ContainsFunc(passesOn[otherAxes], isOtherInstall) {
			return true
		}
	}
	return false
}

// splitAxes gives a case's value on an axis of installs, and a key for its place on all other axes.
func splitAxes(c *results.Case, name string) (label, otherAxes string) {
	// The axes of installs come last, and a scenario's own axis may have the same name.
	for i, axis := range slices.Backward(c.Axes) {
		if axis.Name == name {
			return axis.Value, fmt.Sprintf("%q %q", c.Axes[:i], c.Axes[i+1:])
		}
	}
	return "", ""
}
