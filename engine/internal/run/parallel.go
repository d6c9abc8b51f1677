package run

import (
	"context"
	"maps"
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
	// maxLanes is the limit on the parallel items of a case that are under way.
	maxLanes = 10_000
	// lastWords is how long the other items may take to end after one has failed.
	// A crash among them is the likely cause of that failure.
	lastWords = 250 * time.Millisecond
)

// Items implements [plan.Actor]. Each item has seeds of its own, so that its data does not depend on their order.
func (l *lane) Items(count int, how plan.Together, item func(int, plan.Actor) *plan.Failure) *plan.Failure {
	next := func() *lane {
		inner := *l
		inner.seeds = rand.NewPCG(l.seeds.Uint64(), l.seeds.Uint64())
		return &inner
	}
	if !how.Parallel {
		for i := range count {
			if failed := item(i, next()); failed != nil {
				return failed
			}
		}
		return nil
	}
	l.lanes += count
	defer func() { l.lanes -= count }()
	if l.lanes > maxLanes {
		return plan.Failed(ops.Mistakef("", "more than the limit of %d items would run at once", maxLanes), "")
	}

	ctx, halt := context.WithCancel(l.ctx)
	defer halt()
	abandoned, abandon := context.WithCancel(l.abandoned)
	defer abandon()
	var failed *plan.Failure
	// own holds the failures that the items did not get from being halted or killed.
	var own []*plan.Failure
	// spare says that the case may yet pass, so that no process may die with its guards unchecked.
	var spare atomic.Bool
	var items []func()
	for i := range count {
		inner := next()
		inner.ctx, inner.abandoned, inner.path = ctx, abandoned, l.path+strconv.Itoa(i)+"/"
		items = append(items, func() {
			l.baton.Lock()
			defer l.baton.Unlock()
			f := item(i, inner)
			if f == nil {
				return
			}
			killed := abandoned.Err() != nil
			for _, each := range f.All() {
				if corrupts(each) || !killed && !halted(each) {
					own = append(own, each)
				}
			}
			if failed == nil || !killed && explains(f, failed, how) {
				failed = f
				spare.Store(how.Caught || l.excusable() && !f.Lacking && !f.Mistake)
				halt()
			}
		})
	}
	l.unlocked(func() {
		var running sync.WaitGroup
		for _, run := range items {
			running.Go(run)
		}
		done := make(chan struct{})
		go func() {
			running.Wait()
			close(done)
			halt()
		}()
		// Where the case goes on, its processes must live, so their steps end in their own time.
		<-ctx.Done()
		ended := clock.Await(done, clock.Now().Add(lastWords))
		for !ended && l.overruns() {
			ended = clock.Await(done, clock.Now().Add(lastWords))
		}
		if !ended && !spare.Load() {
			l.excuseDeaths()
			abandon()
		}
		<-done
	})
	l.keep(failed, own...)
	return failed
}

// halted reports whether an item may have failed only because the others were halted: it was halted
// itself, which gives an error without a title, or it waited for a step that never ran.
func halted(f *plan.Failure) bool { return f.Mistake && f.Title == "" || f.Code == ops.Timeout }

// corrupts reports whether a failure is of wrong data, which neither stopping an item nor killing a peer causes.
func corrupts(f *plan.Failure) bool { return f.Code == ops.Mismatch || f.Code == ops.DeviceFault }

// explains reports whether a later failure is to be reported in place of the first.
func explains(later, first *plan.Failure, how plan.Together) bool {
	switch {
	case later.Mistake || later.Lacking:
		return false
	case first.Lacking || later.Stack.Precedes(first.Stack):
		return true
	case first.Mistake || first.Code == ops.Crash:
		return false
	case later.Code == ops.Timeout:
		return first.Code == ops.Timeout && first.Stack == nil && later.Stack != nil // A hang, and a wait for what hangs.
	}
	// Stopping an item corrupts nothing, so the failure that a block expects must not hide one that does.
	return later.Code == ops.Crash || how.Caught && corrupts(later) && !corrupts(first)
}

// underWay records a parallel item's step, until the function that it gives is called.
func (s *sending) underWay() (end func()) {
	if s.path == "" || s.deadline.IsZero() {
		return func() {}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.due == nil {
		s.due = map[*sending]time.Time{}
	}
	s.due[s] = s.deadline
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.due, s)
	}
}

// overruns reports whether a step is past its deadline. It will soon end by itself, with its stack if it hangs.
func (x *execution) overruns() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.ContainsFunc(slices.Collect(maps.Values(x.due)), clock.Now().After)
}

// excuseDeaths keeps the processes that still live from being blamed for what killing their peers does to them.
func (x *execution) excuseDeaths() {
	for _, p := range x.started() {
		dead := false
		if p.turn.TryLock() {
			dead = p.worker != nil && p.worker.Exited()
			p.turn.Unlock()
		}
		p.excused.Store(!dead)
	}
}

// unlocked lets the other parallel items go on while this one waits.
func (l *lane) unlocked(wait func()) {
	if l.path != "" {
		l.baton.Unlock()
		defer l.baton.Lock()
	}
	wait()
}

// inTurn calls step once it has the processes to itself. Taking them by name rules out a deadlock.
func (l *lane) inTurn(procs []*proc, step func()) {
	if l.path == "" {
		step()
		return
	}
	slices.SortFunc(procs, func(a, b *proc) int { return strings.Compare(a.name, b.name) })
	l.unlocked(func() {
		for _, p := range slices.Compact(procs) {
			p.turn.Lock()
			defer p.turn.Unlock()
		}
		step()
	})
}
