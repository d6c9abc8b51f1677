package run

import (
	"fmt"

	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// This file keeps the Go runtime's dump of all goroutines out of -v, where the crash turns out to be expected.

// mostDumpLines bounds the memory of a dump. Text that is longer than this is shown as it comes.
const mostDumpLines = 10_000

// heldDump is the dump of a worker that has died, until it is known whether the case expects that.
type heldDump struct {
	process string
	lines   []string
}

// showOutput shows a line that a process has printed, unless the line belongs to a dump.
func (c *runningCase) showOutput(p *process, line string) {
	c.dumpMu.Lock()
	defer c.dumpMu.Unlock()
	if p.dump == nil && !worker.StartsDump(line) {
		c.Verbose.Output(c.result.ID, p.name, line)
		return
	}
	p.dump = append(p.dump, line)
	if len(p.dump) == mostDumpLines {
		c.showDump(heldDump{process: p.name, lines: p.dump})
		p.dump = nil
	}
}

// holdDump takes over the dump of a process's worker, which has ended.
func (c *runningCase) holdDump(p *process) {
	c.dumpMu.Lock()
	defer c.dumpMu.Unlock()
	if p.dump != nil {
		c.dumps = append(c.dumps, heldDump{process: p.name, lines: p.dump})
		p.dump = nil
	}
}

// dropExpectedDumps drops the dumps of the crashes in a failure that a step has expected.
func (c *runningCase) dropExpectedDumps(expected *plan.Failure) {
	for _, f := range expected.All() {
		if f.Code == ops.Crash {
			c.dropDumps(f.Proc)
		}
	}
}

// dropDumps discards the dumps of a process, and shows one line instead of each.
func (c *runningCase) dropDumps(process string) {
	c.dumpMu.Lock()
	defer c.dumpMu.Unlock()
	var others []heldDump
	for _, dump := range c.dumps {
		if dump.process != process {
			others = append(others, dump)
			continue
		}
		const format = "(%d lines of goroutines are left out, since the crash is expected: --logs keeps them)"
		c.Verbose.Output(c.result.ID, process, fmt.Sprintf(format, len(dump.lines)))
	}
	c.dumps = others
}

// showUnexpectedDumps runs once the case has its verdict. It drops the dumps of excused crashes, and shows the rest.
func (c *runningCase) showUnexpectedDumps(result *results.Case) {
	for _, f := range result.Failures() {
		if f.Excused && f.Code == ops.Crash {
			c.dropDumps(f.Proc)
		}
	}
	for _, p := range c.processes {
		c.holdDump(p)
	}
	for _, dump := range c.dumps {
		c.showDump(dump)
	}
}

func (c *runningCase) showDump(dump heldDump) {
	for _, line := range dump.lines {
		c.Verbose.Output(c.result.ID, dump.process, line)
	}
}
