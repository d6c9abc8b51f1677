package console

import (
	"fmt"
	"strings"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// listLimit is how many warnings, causes or failed scenarios the last lines list.
const listLimit = 20

// showLastLines sums up the run. The nearer a line is to the end, the more it matters.
func (c *Console) showLastLines(run *results.Run) {
	shownAnyCase := c.failed > 0 || !c.options.Quiet && len(run.Cases) > 0
	if shownAnyCase {
		c.screen.line()
	}
	c.showList(yellow, "warning", describe.Warnings(run))
	c.showMachines(run)
	if transports := describe.Transports(run); transports != "" {
		c.screen.labelled(dim, "transports", transports)
	}
	if unused := describe.UnusedRDMA(run); unused != "" {
		c.screen.labelled(yellow, "rdma", unused)
	}
	if emulation := describe.Emulation(run); emulation != "" {
		c.screen.labelled(yellow, "emulated", emulation)
	}
	c.showList(yellow, "skipped", describe.Skips(run))
	if run.Hunt != nil {
		for _, finding := range describe.Findings(run) {
			c.screen.labelled(red, "finding", finding)
		}
	} else if c.failed > 0 {
		c.showList(red, "cause", describe.Titles(run))
		c.showList(red, "failed", failedScenarios(run))
		c.showList(red, "versions", describe.Versions(run))
	}
	if run.Trend != nil {
		c.showTrend(run.Trend)
	}
	c.showList(red, "incomplete", describe.Gaps(run))
	c.screen.line(badge(describe.RunOutcome(run)), span{bold, describe.Totals(run)})
}

// showMachines shows the back ends and the variables of each machine.
func (c *Console) showMachines(run *results.Run) {
	for i, m := range run.Origins() {
		summary := c.options.Using.Or(m.Host.Summary())
		if len(run.Machines) > 0 {
			c.screen.labelled(dim, fmt.Sprintf("machine %d", i+1), summary)
		} else if summary != "" {
			c.screen.labelled(dim, "using", summary)
		}
		if variables := ops.Assignments(m.Host.Env); len(variables) > 0 {
			c.screen.labelled(dim, "env", oneLine(strings.Join(variables, " ")))
		}
	}
}

// failedScenarios repeats where to look, for a run whose failures have scrolled away.
func failedScenarios(run *results.Run) []string {
	groups := describe.Groups(run)
	if len(groups) == 1 {
		return nil
	}
	var lines []string
	for _, group := range groups {
		if failed := group.Counts.Failed(); failed > 0 {
			lines = append(lines, fmt.Sprintf("%s (%d of %d)", oneLine(group.Name), failed, len(group.Cases)))
		}
	}
	return lines
}

// showList gives each item a line with the label, up to listLimit unless under Verbose.
func (c *Console) showList(labelColour colour, label string, items []string) {
	for i, item := range items {
		if i == listLimit && !c.options.Verbose {
			c.screen.labelled(labelColour, label, fmt.Sprintf("and %d more, which -v shows", len(items)-i))
			return
		}
		c.screen.labelled(labelColour, label, item)
	}
}
