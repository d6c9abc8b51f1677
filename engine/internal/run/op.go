package run

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"scenariorunner/engine/internal/clock"
	"scenariorunner/engine/internal/eval"
	"scenariorunner/engine/internal/scenario"
	"scenariorunner/engine/internal/value"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// op runs a step that has a handler or a coordinator.
func (x *execution) op(r *eval.Reader, call *scenario.Call, f frame) outcome {
	if call.Refusal != nil {
		return outcome{failed: &failure{Error: *ops.Errorf(ops.Invalid, "%s", call.Refusal.Message)}}
	}
	op, args := call.Op, call.Args.Interface()
	traits := call.Traits(r)
	if call.CheckPosting(r, traits); x.faults.Added() > 0 {
		return outcome{failed: x.mistake()}
	}
	needs := op.Needs | traits.Needs
	if failed := x.require(needs, call.Place()); failed != nil {
		return outcome{failed: failed}
	}
	s := &sending{x: x, call: call, limit: cmp.Or(call.Timeout, x.limit()), proc: call.Proc}
	var result any
	wasEmulated := x.result.Emulated
	err := s.prepare(f)
	switch {
	case err != nil:
	case op.Coordinate != nil:
		start := time.Now()
		result, err = s.coordinate(args)
		s.elapsed = time.Since(start)
	default:
		result = reflect.New(op.Signature.Result).Interface()
		err = s.invoke(call.Proc, op.Handler, args, result)
	}
	if needs&ops.NeedGDR != 0 {
		x.result.EmulatedGDR = x.result.Emulated
	}
	if err = s.closeOutputs(err); err != nil {
		return outcome{failed: &failure{Error: *ops.Classify(err), proc: s.proc}, elapsed: s.elapsed}
	}
	out := outcome{elapsed: s.elapsed}
	if len(call.Node.Keys) > 1 || x.Trace != nil {
		out.results = describeResults(call, reflect.ValueOf(result).Elem(), traits.Omits)
	}
	if traits.DeviceFields != nil && x.result.Emulated != wasEmulated {
		x.markOnRead(out.results, traits.DeviceFields)
	}
	return out
}

// markOnRead takes back the case's mark of emulation, until the scenario reads one of these fields.
func (x *execution) markOnRead(results []*value.Object, fields []string) {
	x.result.Emulated = false
	for _, result := range results {
		result.OnRead = func(field string) { x.result.Emulated = x.result.Emulated || slices.Contains(fields, field) }
	}
}

func describeResults(call *scenario.Call, result reflect.Value, omits []string) []*value.Object {
	each := call.Op.Each()
	if each == nil {
		object := eval.Result(call.Op.Result, result, omits)
		for _, use := range call.Handles {
			if use.Field.Parent {
				object.Kinds = eval.Inherit(object.Kinds, use.Object.Kinds)
			}
		}
		return []*value.Object{object}
	}
	items := result.FieldByIndex(each.Index)
	objects := make([]*value.Object, items.Len())
	for i := range objects {
		objects[i] = eval.Result(each.Form.Item, items.Index(i), omits)
	}
	return objects
}

// sending is one step on its way to workers. It is the step's [ops.Coordinator].
type sending struct {
	x        *execution
	call     *scenario.Call
	limit    time.Duration
	deadline time.Time

	// proc is where the step failed, if it did. The execution's mutex guards all three.
	proc    string
	elapsed time.Duration
	outputs []*outputFile

	// panicked is the first panic of the coordinator or of one of its calls.
	panicked atomic.Pointer[ops.Error]
	// calls is read-locked by each call under way.
	calls sync.RWMutex
}

// coordinate runs the op's coordinator. A panic fails the step, whatever the coordinator made of it.
func (s *sending) coordinate(args any) (result any, err error) {
	s.panicked.CompareAndSwap(nil, scenario.Guard("the op's Coordinate", func() {
		if result, err = s.call.Op.Coordinate(s, args); err != nil {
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

// prepare refuses the handles of dead processes, and starts the step's process before its time starts.
func (s *sending) prepare(f frame) error {
	for _, use := range s.call.Handles {
		if handle := use.Object.Handle; handle.ID <= s.x.proc(handle.Proc).staleUpTo {
			return ops.Errorf(ops.Stale, "%s is stale: its process, %s, has ended", eval.NameOf(use.Node), handle.Proc)
		}
	}
	err := s.x.start(s.x.proc(s.call.Proc))
	s.deadline = f.within(s.limit)
	return err
}

// Invoke implements [ops.Coordinator].
func (s *sending) Invoke(name string, h ops.Handler, args, result any) (err error) {
	s.calls.RLock()
	defer s.calls.RUnlock()
	if s.panicked.Load() == nil {
		s.panicked.CompareAndSwap(nil, scenario.Guard("a call of the op's part", func() { err = s.invoke(name, h, args, result) }))
	}
	if panicked := s.panicked.Load(); panicked != nil {
		return panicked
	}
	return err
}

func (s *sending) invoke(name string, h ops.Handler, args, result any) error {
	x := s.x
	p := x.proc(name)
	p.turn.Lock()
	defer p.turn.Unlock()
	if err := x.start(p); err != nil {
		return err
	}
	x.mu.Lock()
	request := worker.Request{Limit: clock.Until(s.deadline), Seed: x.seeds.Uint64(), Site: x.site(s.call.Step)}
	x.mu.Unlock()

	reply, err := x.send(p, request, h, args, result)
	var failed *ops.Error
	if errors.As(err, &failed) && p.worker == nil && failed.Code == ops.Timeout {
		err = ops.Errorf(ops.Timeout, "no answer within %s, so the process %s was killed", s.limit, name)
	}
	for _, use := range s.call.Handles {
		if handle := use.Object.Handle; handle.ID == reply.Stale && handle.Proc == name {
			err = ops.Errorf(ops.Stale, "%s is stale: %v", eval.NameOf(use.Node), reply.Error)
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if s.elapsed = reply.Elapsed; err != nil {
		s.proc = name
	}
	return err
}

func (x *execution) site(s *scenario.Step) int {
	if x.siteOf[s] == 0 {
		if x.siteOf == nil {
			x.siteOf = map[*scenario.Step]int{}
		}
		x.sites = append(x.sites, s)
		x.siteOf[s] = len(x.sites)
	}
	return x.siteOf[s]
}
