package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"scenariorunner/ops"
)

// Pool starts workers, and keeps those that may serve another case. It is safe for concurrent use.
type Pool struct {
	ctx      context.Context
	contract *Contract
	locator

	// mu guards the fields below.
	mu sync.Mutex
	// idle holds the workers that wait for a case, the most recently used last.
	idle []*Process
	// busy counts the workers that are out. mostBusy is its highest value, which bounds idle.
	busy, mostBusy int
}

// NewPool gives a pool whose workers are all killed when ctx ends.
func NewPool(ctx context.Context, contract *Contract) *Pool {
	return &Pool{ctx: ctx, contract: contract}
}

// minStartLimit keeps a short step timeout from failing a worker's start on a busy machine.
const minStartLimit = 20 * time.Second

// Get gives a worker, which goes back by Put. With fresh, the worker has served no case before.
func (p *Pool) Get(spec Spec, fresh bool, limit time.Duration) (*Process, error) {
	specJSON, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	key := string(specJSON)
	if !fresh {
		if process := p.takeLiving(key); process != nil {
			process.Log.copyTo(spec.Output)
			p.countBusy(1)
			return process, nil
		}
	}

	process, answer, err := p.reach(spec, spec.hello(p.contract), max(limit, minStartLimit))
	if err != nil {
		return nil, err
	}
	p.contract.otherBuilds.keep(spec, answer)
	process.specKey = key
	p.countBusy(1)
	return process, nil
}

func (p *Pool) countBusy(change int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.busy += change
	p.mostBusy = max(p.mostBusy, p.busy)
}

// takeLiving is takeIdle, and retires the workers that have died while they were idle.
func (p *Pool) takeLiving(specKey string) *Process {
	for {
		process := p.takeIdle(specKey)
		if process == nil || !process.Exited() {
			return process
		}
		process.Retire()
	}
}

// takeIdle takes the most recently used worker of a spec, or gives nil.
func (p *Pool) takeIdle(specKey string) *Process {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, process := range slices.Backward(p.idle) {
		if process.specKey == specKey {
			p.idle = slices.Delete(p.idle, i, i+1)
			return process
		}
	}
	return nil
}

// Put takes a worker back. Unless it is reusable, it is gone when Put returns.
func (p *Pool) Put(process *Process, reusable bool) {
	p.countBusy(-1)
	if !reusable {
		process.Retire()
		return
	}
	process.Log.endCopy()
	if evicted := p.addIdle(process); evicted != nil {
		evicted.Retire()
	}
}

// addIdle keeps a worker. If the pool then has too many, it gives the least recently used, for the caller to retire.
func (p *Pool) addIdle(process *Process) (evicted *Process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, process)
	mostIdle := 2*p.mostBusy + 2
	if len(p.idle) <= mostIdle {
		return nil
	}
	evicted = p.idle[0]
	p.idle = slices.Delete(p.idle, 0, 1)
	return evicted
}

// Close retires the idle workers, all at once.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	var retiring sync.WaitGroup
	for _, process := range p.idle {
		retiring.Go(process.Retire)
	}
	p.retireWaiting(&retiring)
	retiring.Wait()
	p.idle = nil
}

// Probe is a [machine.Prober].
func (p *Pool) Probe(settings ops.Settings, env map[string]*string, h ops.Handler, result any, keep bool) error {
	const limit = time.Minute
	process, err := p.Get(Spec{Settings: settings, Env: env}, false, limit)
	if err != nil {
		return fmt.Errorf("start a worker: %w", err)
	}
	reply, err := process.Call(Request{Limit: limit}, h, &ops.None{}, result)
	if err != nil {
		lastWords := Tail(process.Log.Text(), linesOfFailedStart)
		err = errors.Join(err, errors.New(lastWords))
	} else if reply.Error != nil {
		err = reply.Error
	}
	p.Put(process, err == nil && keep)
	return err
}
