package run

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"scenariorunner/engine/internal/clock"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// sending is one step on its way to workers. It is the step's [ops.Coordinator].
type sending struct {
	*lane
	in       *plan.Instance
	timeout  time.Duration
	deadline time.Time

	// failedIn is where the step failed, if it did. The execution's mutex guards these fields.
	failedIn string
	elapsed  time.Duration
	emulated bool
	outputs  []*outputFile
	// further holds the failures, beyond the step's own, of what it has released.
	further []fault

	// panicked is the first panic of the coordinator or of one of its calls.
	panicked atomic.Pointer[ops.Error]
	// calls is read-locked by each call under way.
	calls sync.RWMutex
}

// coordinate runs the op's coordinator. A panic fails the step, whatever the coordinator made of it.
func (s *sending) coordinate(args any) (result any, err error) {
	s.panicked.CompareAndSwap(nil, scenario.Guard("the op's Coordinate", func() {
		if result, err = s.in.Op.Coordinate(s, args); err != nil {
			err = ops.Classify(err)
		}
	}))
	// A coordinator that panicked has not waited for its goroutines.
	s.calls.Lock()
	defer s.calls.Unlock()
	if panicked := s.panicked.Load(); panicked != nil {
		return nil, panicked
	}
	return result, err
}

// procs lists the processes that the step must have to itself.
func (s *sending) procs() (procs []*proc) {
	if op := s.in.Op; s.path == "" || op.Control && op.Process == nil {
		return nil
	}
	for _, use := range s.in.Handles {
		if !use.Copied {
			procs = append(procs, s.proc(use.Object.Handle.Proc))
		}
	}
	return append(procs, s.proc(s.in.Proc))
}

// prepare refuses handles that have ended, and starts the step's process before its time starts.
func (s *sending) prepare() error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	for _, use := range s.in.Handles {
		handle := use.Object.Handle
		s.mu.Lock()
		original := s.portables[handle]
		s.mu.Unlock()
		if use.Copied && original == nil {
			return ops.Errorf(ops.Stale, "%s is stale: the %s has been released", yamleval.NameOf(use.Node), handle.Kind)
		} else if !use.Copied && handle.ID <= s.proc(handle.Proc).staleUpTo {
			return ops.Errorf(ops.Stale, "%s is stale: its process, %s, has ended", yamleval.NameOf(use.Node), handle.Proc)
		}
	}
	if op := s.in.Op; op.Coordinate == nil || !op.Control {
		if err := s.start(s.proc(s.in.Proc)); err != nil {
			return err
		}
	}
	s.deadline = s.in.Within(s.timeout)
	return nil
}

// Invoke implements [ops.Coordinator].
func (s *sending) Invoke(name string, h ops.Handler, args, result any) (err error) {
	s.calls.RLock()
	defer s.calls.RUnlock()
	if s.panicked.Load() == nil {
		s.panicked.CompareAndSwap(nil, scenario.Guard("a call of the op's part", func() { err = s.invoke(cmp.Or(name, s.in.Proc), h, args, result) }))
	}
	if panicked := s.panicked.Load(); panicked != nil {
		return panicked
	}
	return err
}

func (s *sending) invoke(name string, h ops.Handler, args, result any) error {
	p := s.proc(name)
	p.calling.Lock()
	defer p.calling.Unlock()
	if err := s.start(p); err != nil {
		return err
	}
	s.mu.Lock()
	request := worker.Request{Limit: clock.Until(s.deadline), Seed: s.seeds.Uint64(), Site: s.site(s.in)}
	s.round.mark(p)
	s.portables.offer(&request, p, s.in.Handles)
	s.mu.Unlock()

	reply, err := s.send(p, request, h, args, result)
	var failed *ops.Error
	if errors.As(err, &failed) && p.worker == nil && failed.Code == ops.Timeout {
		failed.Message = fmt.Sprintf("no answer within %s, so the process %s was killed", s.timeout, name)
	}
	for _, use := range s.in.Handles {
		if handle := use.Object.Handle; handle.ID == reply.Stale && handle.Proc == name {
			err = ops.Errorf(ops.Stale, "%s is stale: %v", yamleval.NameOf(use.Node), reply.Error)
		}
	}
	faults := s.faults(reply, p, worker.Handle)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.further = append(s.further, faults...)
	if s.elapsed, s.emulated = reply.Elapsed, s.emulated || reply.Emulated; err != nil {
		s.failedIn = name
	}
	return err
}
