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
	// FailFast starts no further job once one has failed.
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
	q := &queue{Schedule: s, jobs: jobs, results: make([]results.Case, len(jobs)), waiting: map[int]Evidence{}}
	var running sync.WaitGroup
	for range min(s.Parallel, len(jobs)) {
		running.Go(func() {
			for i, leave := q.take(); leave != nil; i, leave = q.take() {
				result, evidence := r.attempt(ctx, q, jobs[i])
				q.finish(i, result, evidence)
				leave()
			}
		})
	}
	running.Wait()
	return q.results
}

func (r *Runner) attempt(ctx context.Context, q *queue, job Job) (result results.Case, evidence Evidence) {
	switch {
	case ctx.Err() != nil:
		result = Describe(job.Case)
		result.Reason = "the run was interrupted"
	case q.halted():
		result = Describe(job.Case)
		result.Reason = "--fail-fast ended the run"
	default:
		result, evidence = r.once(ctx, job, 1)
		q.Review(job, &result)
	}
	for tries := 1; result.Status == results.Fail && tries <= q.Retries && ctx.Err() == nil; tries++ {
		again, newer := r.once(ctx, job, tries+1)
		q.Review(job, &again)
		again.DurationS += result.DurationS
		switch again.Status {
		case results.Pass:
			again.Status, again.Failure, again.OtherFailures = results.Flaky, result.Failure, result.OtherFailures
			result = again
		case results.Fail:
			carryFailures(&again, &result)
			result, evidence = again, newer
		case results.XPass:
			result, evidence = again, newer
		}
		result.Attempts = tries + 1
	}
	result.Order, result.Round = job.Order, job.Round
	return result, evidence
}

// carryFailures gives an attempt the failures of earlier ones whose titles it lacks.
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

// queue hands jobs out in order, and reports them in order.
type queue struct {
	Schedule
	jobs []Job

	// taking is held while a job waits for the machine, so that none overtakes it.
	taking sync.Mutex
	next   int
	// machine is held for reading by each running job, and for writing by one that runs alone.
	machine sync.RWMutex

	mu      sync.Mutex
	results []results.Case
	// waiting holds the jobs that have ended, until their turn to be reported.
	waiting  map[int]Evidence
	reported int
	failed   bool
}

// take gives the next job once it may run, and what to call when it has. leave is nil at the end.
func (q *queue) take() (i int, leave func()) {
	q.taking.Lock()
	defer q.taking.Unlock()
	if i = q.next; i == len(q.jobs) {
		return 0, nil
	}
	if q.next++; q.jobs[i].Case.Alone {
		q.machine.Lock()
		return i, q.machine.Unlock
	}
	q.machine.RLock()
	return i, q.machine.RUnlock
}

func (q *queue) halted() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.FailFast && q.failed
}

func (q *queue) finish(i int, result results.Case, evidence Evidence) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.results[i], q.waiting[i] = result, evidence
	q.Done()
	q.failed = q.failed || result.Status.FailsRun()
	for ; ; q.reported++ {
		evidence, ended := q.waiting[q.reported]
		if !ended {
			return
		}
		delete(q.waiting, q.reported)
		q.Report(q.jobs[q.reported], &q.results[q.reported], evidence)
	}
}
