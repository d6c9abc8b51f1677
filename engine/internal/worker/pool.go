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
	ctx     context.Context
	program *Program
	locator

	mu sync.Mutex
	// idle holds the most recently used last.
	idle []*Process
	// busy counts the workers that are out, and most is its highest value, which bounds idle.
	busy, most int
}

// NewPool gives a pool whose workers are all killed when ctx ends.
func NewPool(ctx context.Context, program *Program) *Pool { return &Pool{ctx: ctx, program: program} }

// minStartLimit keeps a short step timeout from failing a worker's start on a busy machine.
const minStartLimit = 20 * time.Second

// Get gives a worker, which goes back by Put. With fresh, it has served no one before.
func (p *Pool) Get(spec Spec, fresh bool, limit time.Duration) (*Process, error) {
	key, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	for !fresh {
		process := p.takeIdle(string(key))
		if process == nil {
			break
		} else if !process.Exited() {
			process.Log.copyTo(spec.Output)
			p.count(1)
			return process, nil
		}
		process.Retire()
	}
	process, answer, err := p.reach(spec, spec.hello(p.program), max(limit, minStartLimit))
	if err != nil {
		return nil, err
	}
	p.program.otherBuild.keep(spec, answer)
	process.key = string(key)
	p.count(1)
	return process, nil
}

func (p *Pool) count(change int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.busy += change
	p.most = max(p.most, p.busy)
}

func (p *Pool) takeIdle(key string) *Process {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, process := range slices.Backward(p.idle) {
		if process.key == key {
			p.idle = slices.Delete(p.idle, i, i+1)
			return process
		}
	}
	return nil
}

// Put takes a worker back. Unless it is reusable, it is gone when Put returns.
func (p *Pool) Put(process *Process, reusable bool) {
	p.count(-1)
	if reusable {
		process.Log.handOver()
		p.mu.Lock()
		p.idle = append(p.idle, process)
		if process = nil; len(p.idle) > 2*p.most+2 {
			process = p.idle[0]
			p.idle = slices.Delete(p.idle, 0, 1)
		}
		p.mu.Unlock()
	}
	if process != nil {
		process.Retire()
	}
}

// Close retires the idle workers.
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
func (p *Pool) Probe(settings ops.Settings, h ops.Handler, result any, keep bool) error {
	const limit = time.Minute
	process, err := p.Get(Spec{Settings: settings}, false, limit)
	if err != nil {
		return fmt.Errorf("start a worker: %w", err)
	}
	reply, err := process.Call(Request{Limit: limit}, h, &ops.None{}, result)
	if err != nil {
		err = errors.Join(err, errors.New(Tail(process.Log.Text(), 10)))
	} else if reply.Error != nil {
		err = reply.Error
	}
	p.Put(process, err == nil && keep)
	return err
}
