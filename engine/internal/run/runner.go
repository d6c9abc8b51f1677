// Package run runs checked cases: it schedules them, and sends their steps to workers.
package run

import (
	"context"
	"hash/fnv"
	"io"
	"math/rand/v2"
	"sync"
	"time"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/secret"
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
	Isolate bool
	// Launchers holds the command that starts a process, by its own name or its group's.
	Launchers map[string][]string
	// Create makes a file that a scenario writes.
	Create func(ops.OutputFile) (io.WriteCloser, error)
	// Writers, if set, records the id of the first case to write each file.
	Writers *sync.Map
	// CreateLog, if set, makes the file for all that a process prints in one attempt at a case, and sets the case's Logs.
	CreateLog func(c *results.Case, attempt int, proc string) (io.WriteCloser, error)
	// Trace, if set, gets a line for each step, and each line that a process prints.
	Trace func(line string)
	// Strict looks for warnings in all that a process prints, and not only in the end that is kept.
	Strict bool
	// MayExcuse says that something other than a case's own xfail may excuse its failure, as --known does.
	MayExcuse bool
	// Records keeps the plan of each case in its evidence.
	Records bool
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
		result.Axes[i] = results.Axis{Name: s.Matrix.Axes[i].Name.Text, Value: point.Label}
	}
	return result
}

// Evidence is what a bundle keeps of a case beyond its result.
type Evidence struct {
	// Procs says how each process was to be started.
	Procs map[string]scenario.Proc
	// Logs holds the output of each process that printed any, if the case fails the run.
	Logs map[string]string
	// Data holds the paths of the data files that were read, in the scenario's tree. An optional one is false.
	Data map[string]bool
	// Listed holds those of the paths that a step's `files` lists.
	Listed map[string]bool
	// Passed says that the case itself passed, whatever a [Schedule] made of that.
	Passed bool
	// Plan is what ran, under [Runner.Records], and Failure what ended it early.
	Plan    *plan.Plan
	Failure *plan.Failure
}

// Case runs one case once. If ctx ends first, the case is unfinished.
func (r *Runner) Case(ctx context.Context, c scenario.Case) (results.Case, Evidence) {
	return r.once(ctx, Job{Case: c}, 1)
}

func (r *Runner) once(ctx context.Context, job Job, attempt int) (results.Case, Evidence) {
	start, c := time.Now(), job.Case
	result := Describe(c)
	result.Round = job.Round
	hash := fnv.New64a()
	_, _ = io.WriteString(hash, result.ID)
	x := &execution{Runner: r, of: c, attempt: attempt, result: &result, portables: portables{}, survey: r.Machine.Under(r.Loader.Installs(c))}
	x.walker = plan.Walker{Loader: r.Loader, Context: r.Loader.Context(&x.diagnostics), Timeout: r.Timeout, Traces: r.Trace != nil}
	x.walker.Context.ReadData, x.walker.Context.Refer, x.walker.Context.Owns = x.readData, x.refer, x.owns
	if r.Records {
		x.walker.Plan = &plan.Plan{}
	}

	failed := (&lane{execution: x, ctx: ctx, abandoned: context.Background(), seeds: rand.NewPCG(r.Seed, hash.Sum64())}).run()
	x.inputs.close()
	x.judge(failed)
	x.dismiss(failed)
	x.removeFolders(x.scratch.root)
	// Even a pass is void, since a step may have expected the crash that an interruption causes.
	if ctx.Err() != nil {
		result.Status, result.Reason = results.Unfinished, "the run was interrupted"
		result.Failure, result.OtherFailures = nil, nil
	}
	result.DurationS = time.Since(start).Seconds()
	x.evidence.Procs, x.evidence.Passed = x.walker.Setup.Procs, result.Status == results.Pass
	x.evidence.Plan, x.evidence.Failure = x.walker.Plan, failed
	return secret.Hidden(result), x.evidence
}

// run gives what ended the case early, or nil.
func (l *lane) run() *plan.Failure {
	x, w, s := l.execution, &l.walker, l.of.Scenario
	host := x.Loader.UnknownHost()
	if x.of.ReadsHost {
		record, err := x.survey.Host(machine.HostFields)
		if err != nil {
			return broken(s.Root.Place, err)
		}
		host = x.Loader.Host(record)
	}
	w.Header = x.Loader.Names(s, x.of.Cell, host, w.Context, yamleval.Running)
	w.Setup = x.Loader.Setup(s, &yamleval.Reader{Context: w.Context, Scope: w.Header})
	if w.Setup.Skip.Applies == yamleval.True {
		return &plan.Failure{Error: *ops.Lackingf("%s", w.Setup.Skip.Reason)}
	}
	if failed := plan.Mistake(&x.diagnostics); failed != nil {
		return failed
	}
	if failed := x.findInstalls(); failed != nil {
		return failed
	}
	if failed := x.require(x.of.Needs.With(w.Setup.Requires), s.Root.Place); failed != nil {
		return failed
	}
	return l.end(w.Walk(s, yamleval.Running, l))
}

// require gives a failure that skips the case if the machine cannot meet a need.
func (x *execution) require(need ops.Needs, at source.Place) *plan.Failure {
	if x.met.Has(need) {
		return nil
	}
	lacking, err := x.survey.Lacking(need)
	for _, survey := range x.pinned {
		if lacking == "" && err == nil {
			lacking, err = survey.Lacking(need)
		}
	}
	switch {
	case err != nil:
		return broken(at, err)
	case lacking != "":
		return &plan.Failure{Error: *ops.Lackingf("%s", lacking), Place: at}
	}
	x.met = x.met.With(need)
	return nil
}
