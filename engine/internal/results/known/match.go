package known

import (
	"slices"

	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/machine"
)

// Check finds the errors in each entry's `if`, under the names of each case that the entry fits.
func (l *List) Check(cases []scenario.Case) error {
	checking := evaluation{
		loader:      l.loader,
		host:        l.loader.UnknownHost(),
		mode:        yamleval.Checking,
		diagnostics: &source.Diagnostics{},
	}
	for _, e := range l.general {
		checking.holds(e, scenario.Case{})
	}
	for _, c := range cases {
		for _, e := range l.entriesNaming(c) {
			e.matched = true
			checking.holds(e, c)
		}
	}
	return asError(checking.diagnostics)
}

// entriesNaming lists the entries that name a case, by its id or by its scenario and axes.
func (l *List) entriesNaming(c scenario.Case) []*entry {
	var entries []*entry
	// An id takes work to build, and most files name no case.
	if len(l.byCase) > 0 {
		for _, id := range c.AcceptedIDs() {
			entries = append(entries, l.byCase[id]...)
		}
	}
	for _, e := range l.byScenario[c.Scenario.Name] {
		if hasAxes(c, e.node.Get("axes")) {
			entries = append(entries, e)
		}
	}
	return entries
}

// hasAxes reports whether a case has one of the wanted values on each axis that an entry's `axes` names.
func hasAxes(c scenario.Case, wanted *yamltree.Node) bool {
	matrix := c.Scenario.Matrix
	for _, name := range wanted.Names() {
		i := slices.IndexFunc(matrix.Axes, func(axis scenario.Axis) bool { return axis.Name.Text == name })
		if i < 0 {
			return false
		}
		point := matrix.Points(c.Cell)[i]
		masked := matrix.Axes[i].MaskedLabel(point)
		isPoint := func(value *yamltree.Node) bool {
			return spells(value, point) || value.Kind == yamltree.Scalar && value.Text == masked
		}
		if !slices.ContainsFunc(wanted.Get(name).Each(), isPoint) {
			return false
		}
	}
	return true
}

// spells reports whether a node is a point's label, or another spelling of its whole number or duration.
func spells(node *yamltree.Node, point scenario.Point) bool {
	if node.Kind != yamltree.Scalar {
		return false
	}
	if node.Text == point.Label {
		return true
	}
	// A decimal counts only as it is spelt, since the version 1.10 is not 1.1.
	_, isDecimal := node.Value.(float64)
	return !isDecimal && exprvalue.Equal(node.Value, point.Value)
}

// applies reports whether an entry's `if` holds for a case on a machine.
// An `if` that cannot be computed there excuses nothing, and the warnings say why.
func (l *List) applies(e *entry, c scenario.Case, survey *machine.Survey) (holds bool, warnings []string) {
	// Without an `if`, no library needs to be probed.
	if e.node.Get("if") == nil {
		return true, nil
	}
	record, _ := survey.Host(machine.HostFields)
	running := evaluation{
		loader:      l.loader,
		host:        l.loader.Host(record),
		mode:        yamleval.Running,
		diagnostics: &source.Diagnostics{},
	}
	holds = running.holds(e, c)
	return holds, suite.Placed(running.diagnostics.List())
}

// evaluation computes the `if` of entries, on a real machine or for the check.
type evaluation struct {
	loader      *scenario.Loader
	host        *exprvalue.Object
	mode        yamleval.Mode
	diagnostics *source.Diagnostics
}

// holds computes an entry's `if` for a case. A general entry can use only `host`, and so can any entry
// for the zero Case.
func (v evaluation) holds(e *entry, c scenario.Case) bool {
	condition := e.node.Get("if")
	if condition == nil {
		return true
	}
	reader := &yamleval.Reader{Context: v.loader.FreeContext(v.diagnostics), Mode: v.mode}
	if c.Scenario == nil || e.isGeneral() {
		reader.Scope = &yamleval.Scope{}
		reader.Scope.Set("host", &yamleval.Binding{Value: v.host})
	} else {
		// An error in the scenario's own vars is no error of the entry.
		ignoring := v.loader.FreeContext(&source.Diagnostics{})
		reader.Scope = v.loader.Names(c.Scenario, c.Cell, v.host, ignoring, v.mode)
	}
	return reader.Condition(condition) == yamleval.True
}
