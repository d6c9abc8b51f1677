package run

import (
	"context"
	"slices"
	"sync"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/results"
)

// Job is one run of a case. Order and Round are as in [results.Case].
type Job struct {
	Case         scenario.Case
	Order, Round int
}

// Schedule says how to run a list of jobs.
type Schedule struct {
	// Parallel is the most jobs that run at once.
	Parallel int
	// Retries is how often a failed case is tried again.
	Retries int
	// FailFast starts no further job once a job has failed.
	FailFast bool
	// Review may change the result of each attempt. Calls may overlap.
	Review func(Job, *results.Case)
	// Done is called as each job ends.
	Done func()
	// Report gets each result in the jobs' order, one call at a time, and may change it.
	Report func(Job, *results.Case, Evidence)
}

// Run gives a result for every job, in their order. Jobs that ctx or FailFast cut off are unfinished.
func (r *Runner) Run(ctx context.Context, jobs []Job, s Schedule) []results.Case {
	q := &jobQueue{
		Schedule:   s,
		jobs:       jobs,
		results:    make([]results.Case, len(jobs)),
		unreported: map[int]Evidence{},
	}
	var running sync.WaitGroup
	for range min(s.Parallel, len(jobs)) {
		running.Go(func() { r.workOff(ctx, q) })
	}
	running.Wait()
	return q.results
}

// workOff runs one job after another, until the queue has none left.
func (r *Runner) workOff(ctx context.Context, q *jobQueue) {
	for {
		i, leaveMachine := q.take()
		if leaveMachine == nil {
			return
		}
		job := q.jobs[i]
		result, evidence := r.runJob(ctx, q, job)
		result.Order = job.Order
		result.Round = job.Round
		q.finish(i, result, evidence)
		leaveMachine()
	}
}

// runJob runs a job with its retries, unless the run has ended.
func (r *Runner) runJob(ctx context.Context, q *jobQueue, job Job) (results.Case, Evidence) {
	if ctx.Err() != nil {
		return notRun(job, interrupted), Evidence{}
	}
	if q.halted() {
		return notRun(job, "--fail-fast ended the run"), Evidence{}
	}

	result, evidence := r.runAttempt(ctx, job, 1, q.Review)
	for retry := 1; retry <= q.Retries && result.Status == results.Fail && ctx.Err() == nil; retry++ {
		attempt := retry + 1
		again, newEvidence := r.runAttempt(ctx, job, attempt, q.Review)
		again.DurationS += result.DurationS
		// An attempt that is skipped, excused or unfinished leaves the failure standing.
		switch again.Status {
		case results.Pass:
			again.Status = results.Flaky
			again.Failure = result.Failure
			again.OtherFailures = result.OtherFailures
			again.Steps = result.Steps
			again.OmittedSteps = result.OmittedSteps
			again.Events = result.Events
			result = again
		case results.Fail:
			carryFailures(&again, &result)
			result, evidence = again, newEvidence
		case results.XPass:
			result, evidence = again, newEvidence
		}
		result.Attempts = attempt
	}
	return result, evidence
}

func notRun(job Job, reason string) results.Case {
	result := Describe(job.Case)
	result.Reason = reason
	return result
}

// carryFailures gives an attempt those failures of earlier attempts whose titles it lacks.
func carryFailures(to, from *results.Case) {
	for _, f := range from.Failures() {
		if to.HasFailure(f.Title) {
			continue
		}
		if !slices.Contains(f.Context, results.EarlierAttempt) {
			f.Context = append(f.Context, results.EarlierAttempt)
		}
		to.OtherFailures = append(to.OtherFailures, f)
	}
}

// jobQueue hands jobs out in order, and reports them in order.
type jobQueue struct {
	Schedule
	jobs []Job

	// taking guards next. It is held while a job waits for the machine, so that no later job overtakes it.
	taking sync.Mutex
	next   int
	// machine guards no data. Each running job holds it for reading, and a job that runs alone holds it for writing.
	machine sync.RWMutex

	// mu guards the fields below, and keeps the calls of Done and Report from overlapping.
	mu      sync.Mutex
	results []results.Case
	// unreported holds the evidence of the jobs that have ended, until their turn to be reported.
	unreported map[int]Evidence
	reported   int
	anyFailed  bool
}

// take gives the index of the next job once that may run, and a function to call when it has run.
// The function is nil if no job is left.
func (q *jobQueue) take() (i int, leaveMachine func()) {
	q.taking.Lock()
	defer q.taking.Unlock()
	if q.next == len(q.jobs) {
		return 0, nil
	}
	i = q.next
	q.next++
	if q.jobs[i].Case.Alone {
		q.machine.Lock()
		return i, q.machine.Unlock
	}
	q.machine.RLock()
	return i, q.machine.RUnlock
}

func (q *jobQueue) halted() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.FailFast && q.anyFailed
}

// finish stores a job's result, and reports each job whose earlier jobs have all been reported.
func (q *jobQueue) finish(i int, result results.Case, evidence Evidence) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.results[i] = result
	q.unreported[i] = evidence
	q.Done()
	if result.Status.FailsRun() {
		q.anyFailed = true
	}
	for {
		next := q.reported
		evidence, ended := q.unreported[next]
		if !ended {
			return
		}
		delete(q.unreported, next)
		q.Report(q.jobs[next], &q.results[next], evidence)
		q.reported++
	}
}
