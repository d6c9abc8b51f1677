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

	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/shard"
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
	// avoided holds the sets of traits that no further case has, by install.
	avoided map[*target][][]string
	// names holds those of the findings' files, and unwritten the errors in writing them.
	names     map[string]bool
	unwritten []error
	warnings  []string
	// refusal is the latest reason why a case was refused.
	refusal string
}

func (s *search) run() {
	s.avoided = map[*target][][]string{}
	for _, t := range s.targets {
		for _, c := range t.listed {
			s.avoid(t, c.traits)
		}
	}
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

// batch examines this shard's cases from one number up to another.
func (s *search) batch(from, to int, done func(number int, r report)) {
	var taken atomic.Int64
	var running sync.WaitGroup
	for range min(s.Jobs, to-from) {
		running.Go(func() {
			for number := from + int(taken.Add(1)) - 1; number < to && !s.over(); number = from + int(taken.Add(1)) - 1 {
				if shard.Holds(s.Selection.Shard, number) {
					done(number, s.examine(s.draw(number)))
				}
			}
		})
	}
	running.Wait()
}

// draw gives the case with a number, less the variables that would only lead to what has been found.
func (s *search) draw(number int) trial {
	r := rand.New(rand.NewPCG(s.Seed, uint64(number)))
	t := trial{target: s.targets[r.IntN(len(s.targets))]}
	if s.own != nil {
		t.own = &s.own[number%len(s.own)]
		here := slices.DeleteFunc(slices.Clone(s.targets), func(other *target) bool { return other.install != s.loader.Install(*t.own) })
		t.target = here[r.IntN(len(here))]
	}
	drawn := t.target.Variables(r)
	s.mu.Lock()
	avoided := s.avoided[t.target]
	s.mu.Unlock()
	for _, traits := range avoided {
		has := func(v ops.Variable) bool { return slices.Contains(traits, t.target.Trait(v)) }
		if i := slices.IndexFunc(drawn, has); i >= 0 && containsAll(traitsOf(t.target, slices.Concat(s.given, drawn)), traits) {
			drawn = slices.Delete(drawn, i, i+1)
		}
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

func (s *search) avoid(t *target, traits []string) {
	if traits != nil && !slices.ContainsFunc(s.avoided[t], func(other []string) bool { return containsAll(traits, other) }) {
		s.avoided[t] = append(s.avoided[t], traits)
	}
}

// report is what became of one case.
type report struct {
	// first is its first run, and last the one that shows its failure best, or nil if that did not come again.
	first, last *outcome
	// slow says that the failure was only a step that took long.
	slow bool
	// finding is set unless the cause was known by then.
	finding *finding
}

// take counts a case, and keeps its finding unless another has that cause.
func (s *search) take(r report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch r.first.verdict {
	case unjudged:
		if s.ctx.Err() == nil {
			s.warn("a case could not be judged: " + r.first.remark)
		}
		return
	case refused:
		s.counts.Refused, s.refusal = s.counts.Refused+1, r.first.remark
	}
	s.counts.Cases++
	switch {
	case r.first.verdict != failed:
	case r.last == nil:
		s.counts.Unrepeated++
		if !r.first.timedOut() && s.ctx.Err() == nil {
			s.warn("a failure did not come again, and is no finding: " + r.first.result.Failure.Title)
		}
	default:
		c := r.last.cause()
		s.avoid(r.last.target, c.traits)
		switch earlier, listed := s.explain(r.last); {
		case r.slow:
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
	if i := slices.IndexFunc(s.findings, func(f *finding) bool { return f.cause.explains(c) }); i >= 0 {
		earlier = s.findings[i]
	}
	return earlier, slices.ContainsFunc(out.target.listed, func(entry cause) bool { return entry.lists(c) })
}

func (s *search) isNew(out *outcome) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	earlier, listed := s.explain(out)
	return earlier == nil && !listed
}

func (s *search) warn(text string) {
	const mostWarnings = 20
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
