package run

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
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
	var items []func()
	for i := range count {
		inner := next()
		inner.ctx, inner.abandoned, inner.path = ctx, abandoned, l.path+strconv.Itoa(i)+"/"
		items = append(items, func() {
			l.baton.Lock()
			defer l.baton.Unlock()
			if f := item(i, inner); f != nil && (failed == nil || abandoned.Err() == nil && explains(f, failed)) {
				failed = f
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
		if <-ctx.Done(); !clock.Await(done, clock.Now().Add(lastWords)) && !how.Caught {
			l.excuseDeaths()
			abandon()
		}
		<-done
	})
	return failed
}

// explains reports whether a later failure is to be reported in place of the first.
func explains(later, first *plan.Failure) bool {
	return !later.Mistake && !later.Lacking && (first.Lacking || later.Code == ops.Crash && first.Code != ops.Crash && !first.Mistake || later.Stack.Precedes(first.Stack))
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
