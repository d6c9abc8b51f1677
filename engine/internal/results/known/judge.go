package known

import (
	"cmp"
	"fmt"
	"slices"

	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/results"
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
	if c.Scenario == nil || e.id == "" && e.scenario == "" {
		r.Scope.Set("host", &yamleval.Binding{Value: host})
	} else {
		r.Scope = l.loader.Names(c.Scenario, c.Cell, host, l.loader.FreeContext(&source.Diagnostics{}), mode)
	}
	return r.Condition(condition) == yamleval.True
}

// applies is holds on a machine. An `if` that cannot be computed there excuses nothing, and says why.
func (l *List) applies(e *entry, c scenario.Case, survey *machine.Survey) (holds bool, warnings []string) {
	if e.node.Get("if") == nil {
		return true, nil
	}
	record, _ := survey.Host(machine.HostFields)
	diagnostics := &source.Diagnostics{}
	holds = l.holds(e, c, l.loader.Host(record), diagnostics, yamleval.Running)
	return holds, suite.Placed(diagnostics.List())
}

// excuses reports whether the entry covers one of a case's failures.
// An entry with neither a title nor codes stands for the code of the first.
func (e *entry) excuses(f, first *results.Failure) bool {
	switch {
	case f.Mistake:
		return false
	case e.title == "" && e.codes == nil:
		return f.Code == first.Code
	}
	return (e.title == "" || e.title == f.Title) && (e.codes == nil || slices.Contains(e.codes, f.Code))
}

// excuse marks the failures of a case that the entry covers, and reports whether there are any.
func (e *entry) excuse(result *results.Case) (covers bool) {
	for _, f := range result.Failures() {
		if e.excuses(f, result.Failure) {
			f.Excused, covers = true, true
		}
	}
	return covers
}

// Judge makes an xfail of a case whose failures are all excused, and an xpass of a pass where an entry expects one.
func (l *List) Judge(c scenario.Case, m *machine.Machine, result *results.Case) {
	ended := result.Status
	if ended != results.Pass && ended != results.Fail {
		return
	}
	var met, unmet *entry
	for _, e := range append(l.naming(c), l.byScenario[""]...) {
		holds, warnings := l.applies(e, c, m.Under(l.loader.Installs(c)))
		result.Warnings = append(slices.Clip(result.Warnings), warnings...)
		if !holds {
			continue
		}
		e.ran.Add(1)
		switch {
		case ended == results.Fail && e.excuse(result):
			e.excused.Add(1)
			met = cmp.Or(met, e)
		case ended == results.Pass && !e.allowsPass():
			result.Status = results.XPass
			result.Reason = fmt.Sprintf("%s (the known failure at %s has gone)", scenario.Abridged(e.reason), e.node.Place)
		case e.id != "" || e.scenario != "":
			unmet = e
		}
	}
	left, nearest := result.Unexcused(), cmp.Or(unmet, met)
	switch {
	case left == nil && met != nil:
		result.Status, result.Reason = results.XFail, scenario.Abridged(met.reason)
	case left != nil && nearest != nil:
		left.Message += fmt.Sprintf("\nthe known failure at %s is another one", nearest.node.Place)
	}
}

// Titles gives the titles of the entries that hold, under one install, for every case.
func (l *List) Titles(survey *machine.Survey) []Title {
	return l.titles(l.byScenario[""], scenario.Case{}, survey)
}

// Generated is the scenario by which an entry names the programs that a hunt generates.
const Generated = "hunt"

// TitlesOfGenerated gives the titles of the entries that name [Generated] and hold under one install.
func (l *List) TitlesOfGenerated(survey *machine.Survey) []Title {
	return l.titles(l.byScenario[Generated], scenario.Case{}, survey)
}

// TitlesOf gives the titles of the entries that name a case and hold for it.
func (l *List) TitlesOf(c scenario.Case, survey *machine.Survey) []Title {
	return l.titles(l.naming(c), c, survey)
}

func (l *List) titles(entries []*entry, c scenario.Case, survey *machine.Survey) (titles []Title) {
	for _, e := range entries {
		title := ParseTitle(e.title)
		holds, _ := l.applies(e, c, survey)
		if holds && e.title != "" && (e.codes == nil || slices.Contains(e.codes, title.Code())) {
			titles = append(titles, title)
		}
	}
	return titles
}
