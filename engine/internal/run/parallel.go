package run

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"scenariorunner/engine/internal/clock"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
)

const (
	// maxParallelItems is the limit on the parallel items of a case that are under way.
	maxParallelItems = 10_000
	// haltGrace is how long the other items may take to end after an item has failed.
	// A crash among them is the likely cause of that failure.
	haltGrace = 250 * time.Millisecond
)

// Items implements [plan.Actor].
func (l *lane) Items(count int, how plan.Together, item func(int, plan.Actor) *plan.Failure) *plan.Failure {
	if how.Parallel {
		return l.runParallel(count, how.Caught, item)
	}
	for i := range count {
		if failed := item(i, l.itemLane()); failed != nil {
			return failed
		}
	}
	return nil
}

// itemLane gives the lane of the next item. It has seeds of its own, so that its data does not depend on timing.
func (l *lane) itemLane() *lane {
	inner := *l
	inner.seeds = rand.NewPCG(l.seeds.Uint64(), l.seeds.Uint64())
	return &inner
}

// parallelGroup is the state that the items of one parallel step share.
type parallelGroup struct {
	*runningCase
	// caught says that the case may go on after an item fails.
	caught bool
	// halt ends the context halted, which keeps the items from starting further steps.
	halted context.Context
	halt   func()
	// abandon ends the context abandoned, which kills the processes of the steps that are under way.
	abandoned context.Context
	abandon   func()
	// spare says that the case may yet pass, so that no process may die with its guards unchecked.
	spare atomic.Bool

	// [runningCase.baton] guards the fields below.
	// first is the failure to report: the earliest, or a later failure that explains it.
	first *plan.Failure
	// genuine holds the failures that the items did not get from being halted or abandoned.
	genuine []*plan.Failure
}

func (l *lane) runParallel(count int, caught bool, item func(int, plan.Actor) *plan.Failure) *plan.Failure {
	l.parallelItems += count
	defer func() { l.parallelItems -= count }()
	if l.parallelItems > maxParallelItems {
		return plan.Failed(ops.Mistakef("", "more than the limit of %d items would run at once", maxParallelItems), "")
	}

	g := &parallelGroup{runningCase: l.runningCase, caught: caught}
	g.halted, g.halt = context.WithCancel(l.ctx)
	defer g.halt()
	g.abandoned, g.abandon = context.WithCancel(l.abandoned)
	defer g.abandon()

	var items []func()
	for i := range count {
		inner := l.itemLane()
		inner.ctx = g.halted
		inner.abandoned = g.abandoned
		inner.path = l.path + strconv.Itoa(i) + "/"
		items = append(items, func() {
			l.baton.Lock()
			defer l.baton.Unlock()
			if failed := item(i, inner); failed != nil {
				g.noteFailure(failed)
			}
		})
	}
	l.withoutBaton(func() { g.runAll(items) })
	l.addOthers(g.first, g.genuine...)
	return g.first
}

// runAll runs each item in a goroutine, and returns when all have ended.
func (g *parallelGroup) runAll(items []func()) {
	var running sync.WaitGroup
	for _, item := range items {
		running.Go(item)
	}
	done := make(chan struct{})
	go func() {
		running.Wait()
		close(done)
		g.halt()
	}()

	// The halt comes when an item fails, when all have ended, or from outside.
	<-g.halted.Done()
	endsInGrace := func() bool { return clock.Await(done, clock.Now().Add(haltGrace)) }
	ended := endsInGrace()
	for !ended && g.hasOverdueStep() {
		ended = endsInGrace()
	}
	// Where the case may go on, its processes must live, so their steps end in their own time.
	if !ended && !g.spare.Load() {
		g.allowDeaths()
		g.abandon()
	}
	<-done
}

// noteFailure takes the failure of an item, and halts the other items. The caller holds the baton.
func (g *parallelGroup) noteFailure(failed *plan.Failure) {
	abandoned := g.abandoned.Err() != nil
	for _, f := range failed.All() {
		causedByUs := abandoned || mayFollowFromHalt(f)
		if corrupts(f) || !causedByUs {
			g.genuine = append(g.genuine, f)
		}
	}
	if g.first == nil || !abandoned && g.explainsFirst(failed) {
		g.first = failed
		g.timeline.Pin(failed)
		mayBeExcused := g.excusable() && !failed.Lacking && !failed.Mistake
		g.spare.Store(g.caught || mayBeExcused)
		g.halt()
	}
}

// mayFollowFromHalt reports whether an item may have failed only because of the halt: the item was
// halted itself, which gives an error without a title, or it waited for a step that never ran.
func mayFollowFromHalt(f *plan.Failure) bool {
	return f.Mistake && f.Title == "" || f.Code == ops.Timeout
}

// explainsFirst reports whether a later failure is to be reported in place of the first.
func (g *parallelGroup) explainsFirst(later *plan.Failure) bool {
	first := g.first
	switch {
	case later.Mistake || later.Lacking:
		return false
	case first.Lacking || later.Stack.Precedes(first.Stack):
		return true
	case first.Mistake || first.Code == ops.Crash:
		return false
	case later.Code == ops.Timeout:
		// A hang, which has a stack, explains a wait for the process that hangs.
		return first.Code == ops.Timeout && first.Stack == nil && later.Stack != nil
	case later.Code == ops.Crash:
		return true
	}
	// Halting an item corrupts nothing, so the failure that a block expects must not hide wrong data.
	return g.caught && corrupts(later) && !corrupts(first)
}

// allowDeaths is called before processes are killed. It keeps those that still live from being blamed
// for dying, since they may be killed themselves or die of losing a peer.
func (c *runningCase) allowDeaths() {
	for _, p := range c.processesSoFar() {
		deadAlready := false
		if p.turn.TryLock() {
			deadAlready = p.worker != nil && p.worker.Exited()
			p.turn.Unlock()
		}
		p.mayDie.Store(!deadAlready)
	}
}

// publishDeadline lets hasOverdueStep see the step, until withdrawDeadline is called.
func (s *runningStep) publishDeadline() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.deadlines == nil {
		s.deadlines = map[*runningStep]time.Time{}
	}
	s.deadlines[s] = s.deadline
}

func (s *runningStep) withdrawDeadline() {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.deadlines, s)
}

// hasOverdueStep reports whether a step is past its deadline.
// Such a step will soon end by itself, with its stack if it hangs, so it is worth waiting for.
func (c *runningCase) hasOverdueStep() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := clock.Now()
	for _, deadline := range c.deadlines {
		if now.After(deadline) {
			return true
		}
	}
	return false
}

// withoutBaton lets the other parallel items go on while this item waits.
func (l *lane) withoutBaton(wait func()) {
	if l.isParallel() {
		l.baton.Unlock()
		defer l.baton.Lock()
	}
	wait()
}

// inTurn calls work once the lane has the processes to itself, and lets the other parallel items go on meanwhile.
func (l *lane) inTurn(processes []*process, work func()) {
	if !l.isParallel() {
		work()
		return
	}
	// All lanes take their turns in the order of the names, which rules out a deadlock.
	slices.SortFunc(processes, func(a, b *process) int { return strings.Compare(a.name, b.name) })
	l.withoutBaton(func() {
		for _, p := range slices.Compact(processes) {
			p.turn.Lock()
			defer p.turn.Unlock()
		}
		work()
	})
}
