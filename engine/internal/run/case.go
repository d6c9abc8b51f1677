package run

import (
	"cmp"
	"context"
	"hash/fnv"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/report/tracefile"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run/timeline"
	"scenariorunner/engine/internal/secret"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// runningCase is the state of one attempt at a case.
type runningCase struct {
	*Runner
	definition scenario.Case
	// attempt counts from 1.
	attempt int
	started time.Time
	// isInterrupted reports whether the run's context has ended.
	isInterrupted func() bool
	timeline      *timeline.Timeline
	// survey is the machine under the case's installs.
	survey *machine.Survey
	// pinned holds the surveys of the processes that name installs of their own, by process.
	pinned map[string]*machine.Survey
	// lostProcess says that a process has died unasked, or was killed for overrunning.
	lostProcess atomic.Bool

	// baton is held by the parallel item that is in the walker, and guards the fields from here to mu.
	// An item lets go of it only while it waits. Steps outside parallel items run alone, and do not take it.
	baton       sync.Mutex
	walker      plan.Walker
	diagnostics source.Diagnostics
	result      *results.Case
	inputs      inputFiles
	// dataRead maps the path of each data file that the case has read to the tree that holds the file.
	dataRead map[string]source.Tree
	// needsMet holds the needs that the machine is known to meet.
	needsMet ops.Needs
	// parallelItems counts the parallel items that are under way.
	parallelItems int

	// mu guards all that a step touches while it runs, since parallel items and the calls of one coordinator
	// then overlap. That is the fields below, each lane's seeds and round, and the result's
	// Warnings, Logs, Transports and RDMA.
	mu sync.Mutex
	// processes holds each process that a step has come to, in that order.
	processes []*process
	portables portables
	notes     ops.Notes
	folder    caseFolder
	sites     siteTable
	evidence  Evidence
	// deadlines holds the deadline of each step that a parallel item has under way.
	deadlines map[*runningStep]time.Time

	// dumpMu guards dumps, and each process's dump. It is taken while a worker's log is locked.
	dumpMu sync.Mutex
	dumps  []heldDump
}

// interrupted is the reason of a case that the end of the run's context has cut off.
const interrupted = "the run was interrupted"

// runAttempt runs a job's case once, and gives back all that the case has taken. review is [Schedule.Review].
func (r *Runner) runAttempt(
	ctx context.Context, job Job, attempt int, review func(Job, *results.Case),
) (results.Case, Evidence) {
	result := Describe(job.Case)
	result.Round = job.Round
	c := r.newCase(ctx, job.Case, attempt, &result)

	failed := c.run(ctx)
	c.timeline.Stop()
	c.inputs.close()
	c.judge(failed)
	c.dismissProcesses(failed)
	c.removeFolders(c.folder.root)

	// Even a pass is void, since a step may have expected the crash that an interruption causes.
	if ctx.Err() != nil {
		result.Status = results.Unfinished
		result.Reason = interrupted
		result.Failure = nil
		result.OtherFailures = nil
	}
	result.DurationS = time.Since(c.started).Seconds()
	c.evidence.Procs = c.walker.Setup.Procs
	c.evidence.Passed = result.Status == results.Pass
	c.evidence.Plan = c.walker.Plan
	c.evidence.Failure = failed

	// The review may fail a pass or excuse a failure, so it comes before the choice of steps and dumps to show.
	reviewed := secret.Hidden(result)
	review(job, &reviewed)
	c.timeline.Finish(&reviewed, failed)
	c.showUnexpectedDumps(&reviewed)
	return reviewed, c.evidence
}

func (r *Runner) newCase(
	ctx context.Context, definition scenario.Case, attempt int, result *results.Case,
) *runningCase {
	c := &runningCase{
		Runner:        r,
		definition:    definition,
		attempt:       attempt,
		started:       time.Now(),
		isInterrupted: func() bool { return ctx.Err() != nil },
		survey:        r.Machine.Under(r.Loader.Installs(definition)),
		result:        result,
		portables:     portables{},
		dataRead:      map[string]source.Tree{},
	}
	var trace *tracefile.Case
	if r.Trace != nil {
		trace = r.Trace.Begin(result, attempt, c.started)
	}
	c.timeline = timeline.New(c.started, definition.Scenario.File, trace)

	c.walker = plan.Walker{
		Loader:          r.Loader,
		Context:         r.Loader.Context(&c.diagnostics),
		Timeout:         r.Timeout,
		KeepsAllResults: r.Verbose != nil,
	}
	c.walker.Context.ReadData = c.readData
	c.walker.Context.Refer = c.noteReference
	c.walker.Context.Owns = c.owns
	if r.Records {
		c.walker.Plan = &plan.Plan{}
	}
	return c
}

// run gives the failure that ended or skipped the case, or nil.
func (c *runningCase) run(ctx context.Context) *plan.Failure {
	if failed := c.setUp(); failed != nil {
		return failed
	}
	// The seeds follow from the run's seed and the case's id, so a case gets the same data in any selection.
	idHash := fnv.New64a()
	_, _ = io.WriteString(idHash, c.result.ID)
	top := &lane{
		runningCase: c,
		ctx:         ctx,
		abandoned:   context.Background(),
		seeds:       rand.NewPCG(c.Seed, idHash.Sum64()),
	}
	failed := c.walker.Walk(c.definition.Scenario, yamleval.Running, top)
	return top.endCase(failed)
}

// setUp computes the scenario's header for this machine. It gives a failure if the steps are not to run.
func (c *runningCase) setUp() *plan.Failure {
	s := c.definition.Scenario
	host := c.Loader.UnknownHost()
	if c.definition.ReadsHost {
		record, err := c.survey.Host(machine.HostFields)
		if err != nil {
			return runnerFailure(s.Root.Place, err)
		}
		host = c.Loader.Host(record)
	}

	w := &c.walker
	w.Header = c.Loader.Names(s, c.definition.Cell, host, w.Context, yamleval.Running)
	w.Setup = c.Loader.Setup(s, &yamleval.Reader{Context: w.Context, Scope: w.Header})
	if w.Setup.Skip.Applies == yamleval.True {
		return &plan.Failure{Error: *ops.Lackingf("%s", w.Setup.Skip.Reason)}
	}
	if failed := plan.Mistake(&c.diagnostics); failed != nil {
		return failed
	}
	if failed := c.findInstalls(); failed != nil {
		return failed
	}
	return c.require(c.definition.Needs.With(w.Setup.Requires), s.Root.Place)
}

// defaultTimeout is the time for a step that gives none of its own, and for the runner's own requests.
func (c *runningCase) defaultTimeout() time.Duration {
	return cmp.Or(c.walker.Setup.Timeout, c.Timeout)
}

// Warn implements [plan.Actor].
func (c *runningCase) Warn(at source.Place, message string) {
	c.warn(at.String() + ": " + message)
}

// warn adds a warning to the result, unless that has the same warning or too many.
func (c *runningCase) warn(text string) {
	const mostWarnings = 10
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.result.Warnings) < mostWarnings && !slices.Contains(c.result.Warnings, text) {
		c.result.Warnings = append(c.result.Warnings, worker.Tail(text, 1))
	}
}
