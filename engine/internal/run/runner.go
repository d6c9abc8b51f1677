// Package run runs checked cases: it schedules them, and sends their steps to workers.
//
// Each type here lies within the one before it:
//
//	Runner       the settings of a whole run
//	runningCase  one attempt at a case, with its processes
//	lane         steps that follow each other: the case's own, or those of a parallel item
//	runningStep  one step on its way to workers
//
// Package plan walks through the scenario, and calls the lane for each step.
package run

import (
	"context"
	"io"
	"sync"
	"time"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/tracefile"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// Runner runs the cases of one loader. It is safe for concurrent use.
type Runner struct {
	Loader  *scenario.Loader
	Pool    *worker.Pool
	Machine *machine.Machine
	Seed    uint64
	// Timeout is for steps whose scenario gives none.
	Timeout time.Duration
	// Isolate gives every case workers of its own.
	Isolate bool
	// Salvages has a failed case release its resources, so that its workers can serve another.
	// The failure may have harmed them, so only a hunt sets it, which confirms each finding in new workers.
	Salvages bool
	// Launchers holds the command that starts a process, by its own name or its group's.
	Launchers map[string][]string
	// Create starts a file that a scenario writes.
	Create func(ops.OutputFile) (Draft, error)
	// Writers, if set, records the id of the first case to write each file.
	Writers *sync.Map
	// CreateLog, if set, makes the file for a process's output in one attempt at a case, and sets the case's Logs.
	CreateLog func(c *results.Case, attempt int, proc string) (io.WriteCloser, error)
	// Verbose, if set, shows each step, and each line that a process prints.
	Verbose *console.Console
	// Trace, if set, gets the timeline of every case.
	Trace *tracefile.Spool
	// Strict looks for warnings in a process's whole output, and not only in the end that is kept.
	Strict bool
	// MayExcuse says that something other than a case's own xfail may excuse its failure, as --known does.
	MayExcuse bool
	// Records keeps the plan of each case in its evidence.
	Records bool
}

// Evidence holds the facts that a bundle keeps of a case, beyond its result.
type Evidence struct {
	// Procs says how each process was to be started.
	Procs map[string]scenario.Proc
	// Logs holds the output of each process that printed any, if the case fails the run.
	Logs map[string]string
	// Data holds the paths of the data files that were read, in the scenario's tree. An optional file is false.
	Data map[string]bool
	// Listed holds those of the paths that a step's `files` lists.
	Listed map[string]bool
	// Packages holds the versions of the packages that the user's code has used.
	Packages results.Packages
	// Passed says that the case itself passed, whatever a [Schedule] made of that.
	Passed bool
	// Plan holds the steps that ran, under [Runner.Records].
	Plan *plan.Plan
	// Failure ended the case early, or is nil.
	Failure *plan.Failure
}

// Case runs one case once. If ctx ends first, the case is unfinished.
func (r *Runner) Case(ctx context.Context, c scenario.Case) (results.Case, Evidence) {
	keepVerdict := func(Job, *results.Case) {}
	return r.runAttempt(ctx, Job{Case: c}, 1, keepVerdict)
}

// Concerns gives all of the machine that a case may use or look at.
func Concerns(c scenario.Case) ops.Needs {
	if c.ReadsHost {
		return c.MayNeed.With(machine.HostFields)
	}
	return c.MayNeed
}

// Describe gives the record of a case that has not run.
func Describe(c scenario.Case) results.Case {
	s := c.Scenario
	result := results.Case{ID: c.ID(), Scenario: s.Name, File: s.File.Name, Status: results.Unfinished}
	if len(s.Matrix.Axes) > 0 {
		result.Axes = make([]results.Axis, len(s.Matrix.Axes))
	}
	for i, point := range s.Matrix.Points(c.Cell) {
		axis := s.Matrix.Axes[i]
		result.Axes[i] = results.Axis{Name: axis.Name.Text, Value: axis.MaskedLabel(point)}
	}
	return result
}
