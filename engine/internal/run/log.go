package run

import (
	"strings"

	"scenariorunner/engine/internal/secret"
	"scenariorunner/engine/internal/worker"
)

// pastOutput holds the end of the output of a process's workers that have ended.
type pastOutput struct {
	// text has no line left out, for proc.log. cut says that it has lost its start.
	text string
	cut  bool
	// forReports is the same output as [worker.Log.Text] gives it.
	forReports string
}

// keepOutput adds the output of the process's worker, which has ended, to the past output.
func (p *process) keepOutput() {
	p.past.forReports, _ = endOfLog(p.past.forReports + p.worker.Log.Text())
	p.past.text, p.past.cut = p.printed()
}

// printed gives the end of the output of all the process's workers, and whether there was more.
func (p *process) printed() (text string, cut bool) {
	var current string
	var currentCut bool
	if p.worker != nil {
		current, currentCut = p.worker.Log.Printed()
	}
	text, cut = endOfLog(p.past.text + current)
	return text, cut || currentCut || p.past.cut
}

// endOfLog gives the last [worker.MaxLog] bytes of a text, and whether there were more.
func endOfLog(text string) (end string, cut bool) {
	start := max(len(text)-worker.MaxLog, 0)
	return text[start:], start > 0
}

// reportOutput looks for warnings in a process's output, and keeps the output with a case that has failed.
func (c *runningCase) reportOutput(p *process, output string) {
	const linesInReports = 40
	if strings.TrimSpace(output) == "" {
		return
	}
	output = secret.Hide(output) // A credential must be masked before a cut can split it.
	c.warnOfOutput(output)
	if c.result.Status.FailsRun() {
		if c.evidence.Logs == nil {
			c.evidence.Logs = map[string]string{}
		}
		c.evidence.Logs[p.name] = output
	}
	if failure := c.result.Failure; failure != nil {
		if failure.Logs == nil {
			failure.Logs = map[string]string{}
		}
		failure.Logs[p.name] = worker.Tail(output, linesInReports)
		for _, cause := range c.Loader.Backends.Explanations(output) {
			// Several processes may show the same cause.
			if !strings.Contains(failure.Message, cause) {
				failure.Message += "\n" + cause
			}
		}
	}
}

// warnOfOutput adds the warnings that the back ends find in a process's output.
func (c *runningCase) warnOfOutput(output string) {
	for _, warning := range c.Loader.Backends.Warnings(output) {
		c.warn(warning)
	}
}
