package hunt

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"scenariorunner/engine/internal/command/shard"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// search is a hunt under way. It keeps nothing of a case that has passed.
type search struct {
	*Hunt
	ctx     context.Context
	screen  *console.Console
	pool    *worker.Pool
	started time.Time
	// examining counts the failures that are being run again, or shrunk.
	examining atomic.Int64

	mu       sync.Mutex
	counts   results.Hunt
	findings []*finding
	// claimed holds the causes that are being shrunk.
	claimed []*cause
	// names holds those of the findings' files, and unwritten the errors in writing them.
	names     map[string]bool
	unwritten []error
	warnings  []string
	// unjudged counts the cases that ended by an error of the scenario or the machine.
	unjudged int
	// refusal is the latest reason why a case was refused.
	refusal string
	// tried holds the user's cases that have been drawn.
	tried map[*scenario.Case]trials
	// whole stands for all the cases in the record.
	whole results.Case
}

// trials is what the runs of one of the user's cases come to: whether any was judged, and if not, why.
type trials struct {
	judged bool
	remark string
}

func (s *search) run() {
	defer s.screen.Watch(s.progress)()
	if s.Cases == 0 {
		s.batch(0, math.MaxInt, func(_ int, r report) { s.take(r) })
		return
	}
	// What one case finds steers only later batches, so that neither --jobs nor timing has a say in what is drawn.
	const smallest, largest = 4, 64
	shards := max(s.Selection.Shard.Count, 1)
	for from, size := 0, smallest; from < s.Cases && !s.over(); from, size = from+size*shards, min(2*size, largest) {
		reports := make([]*report, size)
		s.batch(from, min(from+size*shards, s.Cases), func(number int, r report) { reports[(number-from)/shards] = &r })
		for _, r := range reports {
			if r != nil {
				s.take(*r)
			}
		}
	}
}

func (s *search) over() bool {
	return s.ctx.Err() != nil || s.For > 0 && time.Since(s.started) >= s.For
}

// batch runs this shard's cases from one number up to another. A failure is mostly waited
// for, as timeouts pass, so it gives up its job to the next case while there is room for it.
func (s *search) batch(from, to int, done func(number int, r report)) {
	jobs, failures := make(chan struct{}, s.Jobs), make(chan struct{}, s.Jobs)
	var running sync.WaitGroup
	defer running.Wait()
	for number := from; number < to; number++ {
		if !shard.Holds(s.Selection.Shard, number) {
			continue
		} else if jobs <- struct{}{}; s.over() {
			return
		}
		t := s.newTriage(s.draw(number))
		running.Go(func() {
			r, held := report{first: s.try(t.drawn, t.brief)}, jobs
			if r.first.verdict == unjudged {
				r.first = s.try(t.drawn, t.ample) // On a busy machine, a process may not have started in time.
			}
			if s.screen.Trace(r.first.describe(number)); r.first.verdict == failed {
				failures <- struct{}{}
				<-jobs
				held = failures
				t.examine(&r)
			}
			done(number, r)
			<-held
		})
	}
}

// draw gives the case with a number, less the variables that would only lead to what has been found.
func (s *search) draw(number int) trial {
	r := rand.New(rand.NewPCG(s.Seed, uint64(number)))
	t := trial{target: s.targets[r.IntN(len(s.targets))]}
	if s.own != nil {
		t.own = &s.own[number%len(s.own)]
		here := slices.DeleteFunc(slices.Clone(s.targets), func(other *target) bool { return !other.survey.Fits(s.loader.Installs(*t.own)) })
		t.target = here[r.IntN(len(here))]
	}
	// A bug at the defaults matters most, so many of the first cases have those, and few of the later ones.
	var drawn []ops.Variable
	if r.IntN(min(3+number/3, 80)) > 0 {
		s.mu.Lock()
		drawn = t.target.steer(r, s.given, t.target.Variables(r))
		s.mu.Unlock()
	}
	if t.variables = slices.Concat(s.given, drawn); t.own == nil {
		t.program = t.target.Program(r, t.variables)
		return t
	}
	// A user's case has its own processes, and keeps its own variables.
	t.variables = slices.DeleteFunc(t.variables, func(v ops.Variable) bool { return t.own.Scenario.Root.Get("env").Get(v.Name) != nil })
	for i := range t.variables {
		t.variables[i].Proc = ""
	}
	return t
}

// claim reports whether a failure is to be shrunk, which it is not while one of the same cause is,
// and keeps further cases from it. A hunt that must be repeatable cannot let timing decide that, and shrinks both.
func (s *search) claim(out *outcome) (release func(), claimed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Cases > 0 {
		return func() {}, true
	}
	c := out.cause()
	out.target.avoid(c.traits)
	// A timeout may yet turn out to be no finding, so it stands only for other timeouts.
	covers := func(other *cause) bool {
		return other.explains(c) && (other.parts().Code() != ops.Timeout || out.timedOut())
	}
	if slices.ContainsFunc(s.claimed, covers) {
		return nil, false
	}
	s.claimed = append(s.claimed, &c)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.claimed = slices.DeleteFunc(s.claimed, func(other *cause) bool { return other == &c })
	}, true
}

// report is what became of one case.
type report struct {
	// first is its first run, and last the one that shows its failure best, or nil if that did not come again.
	first, last *outcome
	// dismissed says that the failure did not stand in the end, as when a step only takes long.
	dismissed bool
	// finding is set unless the cause was known by then.
	finding *finding
}

// take counts a case, and keeps its finding unless another has that cause.
func (s *search) take(r report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.whole.AddEmulation(&r.first.result)
	if own := r.first.own; own != nil && !s.tried[own].judged {
		s.tried[own] = trials{r.first.verdict == passed || r.first.verdict == failed, r.first.remark}
	}
	switch r.first.verdict {
	case unjudged:
		if s.ctx.Err() == nil {
			s.unjudged++
			s.warn("a case could not be judged: " + r.first.remark)
		}
		return
	case refused:
		s.counts.Refused, s.refusal = s.counts.Refused+1, r.first.remark
	}
	s.counts.Cases++
	r.first.target.count(r.first.variables, r.first.verdict == refused)
	switch {
	case r.first.verdict != failed:
	case r.last == nil && s.ctx.Err() != nil:
		s.warn("the hunt was interrupted before a failure could be run again: " + r.first.result.Failure.Title)
	case r.last == nil:
		s.counts.Unrepeated++
	default:
		r.last.target.avoid(r.last.cause().traits)
		switch earlier, listed := s.explain(r.last); {
		case r.dismissed:
			s.counts.Unrepeated++
		case listed:
			s.counts.Known++
		case earlier != nil:
			earlier.Hits++
		case r.finding != nil:
			s.keep(r.finding)
		}
	}
}

// explain gives the finding that has a failure's cause, or reports that --known lists it. The caller holds the mutex.
func (s *search) explain(out *outcome) (earlier *finding, listed bool) {
	c := out.cause()
	explains := func(f *finding) bool {
		switch {
		case out.unrepeated && f.cause.symptom == c.symptom:
			return true
		case f.seen.unrepeated:
			return f.Title == c.title() // Any other failure that does come again deserves a file of its own.
		}
		return f.cause.explains(c)
	}
	if i := slices.IndexFunc(s.findings, explains); i >= 0 {
		earlier = s.findings[i]
	}
	return earlier, out.listed()
}

func (s *search) isNew(out *outcome) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	earlier, listed := s.explain(out)
	return earlier == nil && !listed
}

const mostWarnings = 20

func (s *search) warn(text string) {
	if len(s.warnings) < mostWarnings && !slices.Contains(s.warnings, text) {
		s.warnings = append(s.warnings, text)
	}
}

func (s *search) progress() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	line := time.Since(s.started).Truncate(time.Second).String() + when(s.For > 0, " of "+s.For.String())
	line += ": " + describe.Hunted(s.counts, len(s.findings))
	if n := s.examining.Load(); n > 0 {
		line += fmt.Sprintf(", shrinking %d", n)
	}
	return line
}
