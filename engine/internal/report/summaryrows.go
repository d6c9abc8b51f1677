package report

import (
	"fmt"
	"slices"
	"strings"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// runRemarks lists why a run says less than its counts suggest.
func runRemarks(run *results.Run) []string {
	var remarks []string
	for _, gap := range describe.Gaps(run) {
		remarks = append(remarks, "incomplete: "+gap)
	}
	if emulation := describe.Emulation(run); emulation != "" {
		remarks = append(remarks, "emulated: "+emulation)
	}
	if transports := describe.Transports(run); transports != "" {
		remarks = append(remarks, "transports: "+transports)
	}
	if unused := describe.UnusedRDMA(run); unused != "" {
		remarks = append(remarks, unused)
	}
	return remarks
}

// trendRemarks lists the cases that have failed lately, and then the figures, the worst first.
func trendRemarks(t *results.Trend) []string {
	if t == nil {
		return nil
	}
	var remarks []string
	for _, c := range t.Cases {
		remarks = append(remarks, describe.Change(c.Change)+": "+describe.History(t, c))
	}
	return append(remarks, describe.SeriesWorstFirst(t)...)
}

// machineLabel starts a line about the machine at an index of the run's origins. It is "" if the run lists no machines.
func machineLabel(run *results.Run, index int) string {
	if len(run.Machines) == 0 {
		return ""
	}
	return fmt.Sprintf("machine %d: ", index+1)
}

// machineRemarks lists the libraries, the variables and the values of --set of each machine.
func machineRemarks(run *results.Run) []string {
	var remarks []string
	for i, m := range run.Origins() {
		label := machineLabel(run, i)
		remarks = append(remarks, label+m.Host.Summary())
		if variables := ops.Assignments(m.Host.Env); len(variables) > 0 {
			remarks = append(remarks, label+strings.Join(variables, " "))
		}
		for _, value := range m.Set {
			remarks = append(remarks, label+"--set "+value)
		}
	}
	return remarks
}

func (s summary) remarkRow(remark string) string {
	return "<li>" + cell(s.sizes.InIDs(remark)) + "</li>"
}

// nestedRow gives an item of a list, with a list of details under it.
func nestedRow(heading string, details []string) string {
	row := "<li><b>" + cell(heading) + "</b><ul>"
	for _, detail := range details {
		row += "<li>" + cell(detail) + "</li>"
	}
	return row + "</ul></li>"
}

func findingRow(f results.Finding) string {
	var details []string
	for _, variable := range ops.Assignments(f.Env) {
		details = append(details, "needs: "+variable)
	}
	if details == nil {
		details = []string{"needs: no variable"}
	}
	seen := "in " + describe.Count(f.Hits, "case")
	if len(f.Versions) > 0 {
		seen += ", on version " + strings.Join(f.Versions, ", ")
	}
	details = append(details, "seen: "+seen, "scenario: "+f.Scenario)
	confirmation := describe.Confirmation(f)
	if program := describe.CProgram(f); program != "" {
		confirmation += ": " + program
	}
	if confirmation != "" {
		details = append(details, confirmation)
	}
	return nestedRow(f.Title, details)
}

// causeRow names a cause, and says what its cases share in each scenario.
func (s summary) causeRow(cause *describe.Cause) string {
	var details []string
	for _, group := range cause.Groups[:min(len(cause.Groups), scenariosPerCause)] {
		detail := describe.Count(len(group.Cases), "case") + " of " + group.Name
		if len(group.Cases) == 1 {
			detail = s.sizes.InIDs(describe.Title(group.Cases[0]))
		} else if shared := group.SharedIn(s.sizes); shared != "" {
			detail += ": " + shared
		}
		details = append(details, detail)
	}
	if more := len(cause.Groups) - scenariosPerCause; more > 0 {
		details = append(details, "and "+describe.Count(more, "more scenario"))
	}
	return nestedRow(fmt.Sprintf("%d %s: %s", cause.Cases, describe.InFull[cause.Status], cause.Text), details)
}

func (s summary) failureRow(alike *alikeCases) string {
	return fmt.Sprintf("<details><summary>%s %s: %s</summary><pre>%s</pre>%s</details>",
		outcomeIcons[alike.first.Status],
		escapeHTML(s.sizes.InIDs(alike.title())),
		cell(describe.Verdict(alike.first)),
		escapeHTML(alike.account()),
		rowMaps(alike.first))
}

// rowMaps draws the wrong rows of a case's caches in letters, which need neither a script nor a style.
func rowMaps(c *results.Case) string {
	var maps []string
	for _, f := range c.Failures() {
		if f.Rows != nil && len(maps) < mapsPerCase {
			heading := "the rows at " + cell(describe.Place(f)) + ":&#10;"
			maps = append(maps, "<pre>"+heading+escapeHTML(describe.Rows(f))+"</pre>")
		}
	}
	return strings.Join(maps, "")
}

// failingFirst moves the scenarios that have a failure to the front, where no limit cuts them off.
func failingFirst(groups []*describe.Group) []*describe.Group {
	var failing, others []*describe.Group
	for _, group := range groups {
		if group.Counts.Failed() > 0 {
			failing = append(failing, group)
		} else {
			others = append(others, group)
		}
	}
	return slices.Concat(failing, others)
}

func (s summary) scenarioRow(group *describe.Group) string {
	outcome, verdict := group.Conclusion(s.lacksCases)
	counts := describe.InFull.Counts(group.Counts)
	if group.Emulated > 0 {
		counts += fmt.Sprintf(" (%d emulated)", group.Emulated)
	}
	return fmt.Sprintf("<tr><td>%s %s</td><td>%s</td><td>%s</td><td>%s</td></tr>",
		outcomeIcons[outcome], verdict, cell(group.Name), counts, cell(group.SharedIn(s.sizes)))
}

func measuredCases(run *results.Run) []*results.Case {
	var measured []*results.Case
	for i := range run.Cases {
		if len(run.Cases[i].Metrics) > 0 {
			measured = append(measured, &run.Cases[i])
		}
	}
	return measured
}

func (s summary) metricRow(c *results.Case) string {
	return nestedRow(s.sizes.InIDs(describe.Title(c)), describe.Metrics(c))
}
