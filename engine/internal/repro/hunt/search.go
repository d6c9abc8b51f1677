package hunt

import (
	"context"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"scenariorunner/engine/internal/command/shard"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/worker"
)

// search is a hunt under way. It keeps nothing of a case that has passed.
type search struct {
	*Hunt
	ctx     context.Context
	screen  *console.Console
	started time.Time
	// sharedPool keeps workers from trial to trial. It is nil unless the hunter's processes are slow to start.
	sharedPool *worker.Pool
	// examining counts the failures that are being run again, or shrunk.
	examining atomic.Int64

	// mu guards the fields below, and the steering of each target.
	mu       sync.Mutex
	counts   results.Hunt
	findings []*finding
	// claimed holds the causes that are being shrunk.
	claimed []*cause
	// fileNames holds the names of the findings' files, without their extensions.
	fileNames map[string]bool
	// writeErr is the first error in writing such a file.
	writeErr error
	warnings []string
	// unjudged counts the cases that ended by an error of the scenario or the machine.
	unjudged int
	// lastRefusal is the reason why a case was last refused.
	lastRefusal string
	// turns holds an entry for each of the user's cases that has been drawn.
	turns map[*scenario.Case]turns
	// summary is the one case that stands for all the drawn cases in the record.
	summary results.Case
}

// report says what became of one drawn case.
type report struct {
	// first is the case's first run.
	first *outcome
	// last is the run that shows its failure best, or nil if the failure did not happen again.
	last *outcome
	// dismissed says that the failure turned out to be no bug, as when a step only takes long.
	dismissed bool
	// finding is set if the failure's cause was still new when its examination ended.
	finding *finding
}

func (s *search) run() {
	stopWatching := s.screen.Watch(s.progress)
	defer stopWatching()
	if s.Cases > 0 {
		s.runRepeatably()
		return
	}
	s.runCases(0, math.MaxInt, func(_ int, r report) { s.take(r) })
}

// runRepeatably runs the cases in batches, and takes the reports of a batch in order once it has ended.
// So a finding steers only later batches, and neither --jobs nor timing has a say in what is drawn.
func (s *search) runRepeatably() {
	const smallestBatch, largestBatch = 4, 64
	shards := max(s.Selection.Shard.Count, 1)
	// size counts the cases of a batch that belong to this shard.
	size := smallestBatch
	from := 0
	for from < s.Cases && !s.isOver() {
		to := min(from+size*shards, s.Cases)
		reports := make([]*report, size)
		s.runCases(from, to, func(number int, r report) { reports[(number-from)/shards] = &r })
		for _, r := range reports {
			if r != nil {
				s.take(*r)
			}
		}
		from = to
		size = min(2*size, largestBatch)
	}
}

func (s *search) isOver() bool {
	outOfTime := s.For > 0 && time.Since(s.started) >= s.For
	return outOfTime || s.ctx.Err() != nil
}

// slots limits how many goroutines do one kind of work at once.
type slots chan struct{}

func (s slots) acquire() { s <- struct{}{} }
func (s slots) release() { <-s }

// runCases runs this shard's cases from one number up to another, and calls done with the report of each.
func (s *search) runCases(from, to int, done func(number int, r report)) {
	jobs := make(slots, s.Jobs)
	examinations := make(slots, s.Jobs)
	// A failure keeps its job until it has a place here. Where steps are slow, a timeout takes minutes
	// to examine, so a few more may wait for their turn while the search goes on.
	places := make(slots, s.Jobs)
	if s.sharedPool != nil {
		places = make(slots, 3*s.Jobs)
	}
	var running sync.WaitGroup
	defer running.Wait()

	for number := from; number < to; number++ {
		if !shard.Holds(s.Selection.Shard, number) {
			continue
		}
		jobs.acquire()
		if s.isOver() {
			return
		}
		t := s.newTriage(s.draw(number))
		running.Go(func() {
			r := report{first: s.firstRun(t)}
			s.screen.Trace(r.first.describe(number))
			if r.first.verdict != failed {
				done(number, r)
				jobs.release()
				return
			}
			if s.sharedPool != nil && !r.first.timedOut() {
				// The next case would need workers of its own, and those are slow to start.
				t.examine(&r)
				done(number, r)
				jobs.release()
				return
			}
			// An examination mostly waits for timeouts, so it leaves its job to the next case.
			places.acquire()
			jobs.release()
			examinations.acquire()
			t.examine(&r)
			done(number, r)
			examinations.release()
			places.release()
		})
	}
}

// firstRun runs a case as it was drawn.
func (s *search) firstRun(t *triage) *outcome {
	out := s.try(t.drawn, t.brief, s.sharedPool)
	if out.verdict == unjudged {
		// On a busy machine, a process may not have started in time.
		return s.try(t.drawn, t.ample, s.sharedPool)
	}
	return out
}

// progress gives the console's line of progress.
func (s *search) progress() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	line := time.Since(s.started).Truncate(time.Second).String()
	if s.For > 0 {
		line += " of " + s.For.String()
	}
	line += ": " + describe.Hunted(s.counts, len(s.findings))
	if examining := s.examining.Load(); examining > 0 {
		line += fmt.Sprintf(", shrinking %d", examining)
	}
	return line
}
