package known

import (
	"fmt"
	"slices"

	"scenariorunner/engine/internal/exprvalue"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/scenario"
	"scenariorunner/engine/internal/source"
	"scenariorunner/engine/internal/suite"
	"scenariorunner/engine/internal/yamleval"
	"scenariorunner/engine/internal/yamltree"
	"scenariorunner/ops/platform/backends"
)

// Check finds the errors in each entry's `if`, under the names of each case that it fits.
func (l *List) Check(cases []scenario.Case) error {
	diagnostics, host := &source.Diagnostics{}, l.loader.UnknownHost()
	for _, e := range l.byScenario[""] {
		l.holds(e, scenario.Case{}, host, diagnostics, yamleval.Checking)
	}
	for _, c := range cases {
		for _, e := range l.naming(c) {
			e.matched = true
			l.holds(e, c, host, diagnostics, yamleval.Checking)
		}
	}
	return invalid(diagnostics)
}

// naming lists the entries that name a case, by its id or its scenario.
func (l *List) naming(c scenario.Case) (entries []*entry) {
	if len(l.byCase) > 0 {
		entries = slices.Clone(l.byCase[c.ID()])
	}
	for _, e := range l.byScenario[c.Scenario.Name] {
		if hasAxes(c, e.node.Get("axes")) {
			entries = append(entries, e)
		}
	}
	return entries
}

func hasAxes(c scenario.Case, wanted *yamltree.Node) bool {
	matrix := c.Scenario.Matrix
	for _, name := range wanted.Names() {
		i := slices.IndexFunc(matrix.Axes, func(axis scenario.Axis) bool { return axis.Name.Text == name })
		if i < 0 {
			return false
		}
		point := matrix.Points(c.Cell)[i]
		if !slices.ContainsFunc(wanted.Get(name).Each(), func(n *yamltree.Node) bool { return spells(n, point) }) {
			return false
		}
	}
	return true
}

// spells reports whether a node is a point's label, or another spelling of its whole number or duration.
func spells(n *yamltree.Node, point scenario.Point) bool {
	_, decimal := n.Value.(float64) // 1.10 is not 1.1 among versions.
	return n.Kind == yamltree.Scalar && (n.Text == point.Label || !decimal && exprvalue.Equal(n.Value, point.Value))
}

// holds computes an entry's `if`. One that names no case or scenario can use only `host`.
func (l *List) holds(e *entry, c scenario.Case, host *exprvalue.Object, diagnostics *source.Diagnostics, mode yamleval.Mode) bool {
	condition := e.node.Get("if")
	if condition == nil {
		return true
	}
	r := &yamleval.Reader{Context: l.loader.FreeContext(diagnostics), Scope: &yamleval.Scope{}, Mode: mode}
	if e.id == "" && e.scenario == "" {
		r.Scope.Set("host", &yamleval.Binding{Value: host})
	} else {
		r.Scope = l.loader.Names(c.Scenario, c.Cell, host, l.loader.FreeContext(&source.Diagnostics{}), mode)
	}
	return r.Condition(condition) == yamleval.True
}

// applies is holds on a machine. An `if` that cannot be computed there excuses nothing, and says why.
func (l *List) applies(e *entry, c scenario.Case, survey *backends.Survey) (holds bool, warnings []string) {
	if e.node.Get("if") == nil {
		return true, nil
	}
	record, _ := survey.Host(backends.HostFields)
	diagnostics := &source.Diagnostics{}
	holds = l.holds(e, c, l.loader.Host(record), diagnostics, yamleval.Running)
	return holds, suite.Placed(diagnostics.List())
}

func (e *entry) excuses(f *results.Failure) bool {
	return !f.Mistake && (e.title == "" || e.title == f.Title) && (e.codes == nil || slices.Contains(e.codes, f.Code))
}

// Judge makes an xfail of a failure that an entry excuses, and an xpass of a pass where one expects a failure.
func (l *List) Judge(c scenario.Case, machine backends.Machine, result *results.Case) {
	ended := result.Status
	if ended != results.Pass && ended != results.Fail {
		return
	}
	var unmet *entry
	for _, e := range append(l.naming(c), l.byScenario[""]...) {
		holds, warnings := l.applies(e, c, machine.Under(l.loader.Install(c)))
		if result.Warnings = append(slices.Clip(result.Warnings), warnings...); !holds {
			continue
		}
		e.ran.Add(1)
		switch {
		case ended == results.Fail && e.excuses(result.Failure):
			if e.excused.Add(1); result.Status == ended {
				result.Status, result.Reason = results.XFail, scenario.Abridged(e.reason)
			}
		case ended == results.Pass && !e.allowsPass():
			result.Status, result.Reason = results.XPass, fmt.Sprintf("%s (the known failure at %s has gone)", scenario.Abridged(e.reason), e.node.Place)
		case e.id != "" || e.scenario != "":
			unmet = e
		}
	}
	if result.Status == results.Fail && unmet != nil {
		result.Failure.Message += fmt.Sprintf("\nthe known failure at %s is another one", unmet.node.Place)
	}
}

// Titles gives those of the entries that list a failure by its title alone, and hold under one install.
func (l *List) Titles(survey *backends.Survey) (titles []string) {
	for _, e := range l.byScenario[""] {
		if holds, _ := l.applies(e, scenario.Case{}, survey); holds {
			titles = append(titles, e.title)
		}
	}
	return titles
}
