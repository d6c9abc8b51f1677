package run

import (
	"cmp"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"scenariorunner/engine/internal/clock"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
)

// runningStep is one step on its way to workers. It is the step's [ops.Coordinator].
type runningStep struct {
	*lane
	in       *plan.Instance
	needs    ops.Needs
	timeout  time.Duration
	deadline time.Time
	// started is when the step had its turn and its process, or when it failed to get them.
	started time.Time

	// The calls of a coordinator may overlap, so [runningCase.mu] guards the fields of this group.
	// failedIn names the process in which the step failed, if it did.
	failedIn string
	elapsed  time.Duration
	emulated bool
	outputs  []*stepOutput
	// called names the processes that the step's coordinator has called.
	called []string
	// faults holds the failures, beyond the step's own, of the resources that it has released.
	faults []fault

	// panicked is the first panic of the coordinator or of one of its calls.
	panicked atomic.Pointer[ops.Error]
	// calls guards no data. Each call under way holds it for reading, so that the step can wait for them all.
	calls sync.RWMutex
}

// Do implements [plan.Actor].
func (l *lane) Do(in *plan.Instance) plan.Outcome {
	// The step takes its open files along, since another parallel item may begin a step while this step waits.
	inputs := l.inputs
	l.inputs.open = nil
	defer inputs.close()

	if in.Refusal != nil {
		refusal := &ops.Error{Code: ops.Invalid, Message: in.Refusal.Message, Title: in.Refusal.Title}
		return plan.Outcome{Failed: plan.Failed(refusal, "")}
	}
	traits := in.Traits()
	needs := in.Op.Needs.With(traits.AllNeeds())
	in.CheckPosting(traits)
	if failed := l.admit(in, needs); failed != nil {
		return plan.Outcome{Failed: failed}
	}

	s := &runningStep{
		lane:     l,
		in:       in,
		needs:    needs,
		timeout:  cmp.Or(in.Timeout, l.defaultTimeout()),
		failedIn: in.Proc,
	}
	pausedBefore := clock.Paused()
	var result any
	var err error
	var lasted time.Duration
	l.inTurn(s.processesToLock(), func() {
		result, err = s.carryOut()
		lasted = time.Since(s.started)
	})
	out := plan.Outcome{Elapsed: s.elapsed, Started: s.started, Lasted: lasted, Called: s.called}

	// Some results depend on the device in only a few fields.
	// The case then counts as emulated only once the scenario reads such a field.
	marksOnRead := s.emulated && traits.DeviceFields != nil && err == nil
	if s.emulated && !marksOnRead {
		l.result.Emulated = true
	}
	l.result.NoteStep(needs)
	if err = s.closeOutputs(err); err != nil {
		out.Failed = l.withFaults(plan.Failed(err, s.failedIn), s.faults)
		return out
	}

	out.Suspended = clock.Paused()-pausedBefore > time.Second
	if in.Wanted {
		out.Results = resultObjects(in, reflect.ValueOf(result).Elem(), traits.Omits)
	}
	if marksOnRead {
		l.markEmulatedOnRead(out.Results, traits.DeviceFields)
	}
	return out
}

// admit gives the failure that keeps a step from starting, or nil.
// Before the step releases a handle, admit drains the transfers to that handle and to its parts.
func (l *lane) admit(in *plan.Instance, needs ops.Needs) *plan.Failure {
	if failed := plan.Mistake(&l.diagnostics); failed != nil {
		return failed
	}
	if failed := l.require(needs, in.Place()); failed != nil {
		return failed
	}
	for _, use := range in.Handles {
		if !use.Field.Is("released") || !in.Drains() {
			continue
		}
		released := use.Object.Handle
		isEnding := func(handle ops.Handle, original *portable) bool {
			return handle == released || slices.Contains(original.within, released)
		}
		if failed := l.drain(isEnding); failed != nil {
			return plan.Failed(failed.err, failed.process.name)
		}
	}
	return nil
}

// processesToLock lists the processes that a parallel item's step must have to itself.
func (s *runningStep) processesToLock() []*process {
	usesNoProcess := s.in.Op.Control && s.in.Op.Process == nil
	if !s.isParallel() || usesNoProcess {
		return nil
	}
	var processes []*process
	for _, use := range s.in.Handles {
		if !use.Copied {
			processes = append(processes, s.process(use.Object.Handle.Proc))
		}
		for _, end := range s.followedEnds(use) {
			processes = append(processes, s.process(end.Proc))
		}
	}
	if s.followsLink() {
		return processes
	}
	return append(processes, s.process(s.in.Proc))
}

// followsLink reports whether the step works at the ends of an [ops.Linking] resource, and not in its own process.
func (s *runningStep) followsLink() bool {
	return slices.ContainsFunc(s.in.Handles, func(use yamleval.Use) bool { return use.Field.Is("followed") })
}

// followedEnds gives the resources that the step reaches by way of a handle.
func (c *runningCase) followedEnds(use yamleval.Use) []ops.Handle {
	if !use.Field.Is("followed") {
		return nil
	}
	return c.Ends(use.Object.Handle)
}

// carryOut runs the step's op, and gives a pointer to its result.
func (s *runningStep) carryOut() (any, error) {
	err := s.prepare()
	s.started = time.Now()
	if err != nil {
		return nil, err
	}
	s.deadline = s.in.Within(s.timeout)
	if s.isParallel() && !s.deadline.IsZero() {
		s.publishDeadline()
		defer s.withdrawDeadline()
	}

	op := s.in.Op
	args := s.in.Args.Interface()
	if op.Coordinate == nil {
		result := reflect.New(op.Signature.Result).Interface()
		return result, s.invoke(s.in.Proc, op.Handler, args, result)
	}
	result, err := s.coordinate(args)
	s.elapsed = time.Since(s.started)
	return result, err
}

// prepare does the work that does not count against the step's time: it refuses stale handles, and starts the process.
func (s *runningStep) prepare() error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	for _, use := range s.in.Handles {
		if err := s.refuseStale(use); err != nil {
			return err
		}
	}
	// The coordinator of a control op may need no process at all, and the ends of a link have theirs.
	if s.in.Op.Control && s.in.Op.Coordinate != nil || s.followsLink() {
		return nil
	}
	return s.start(s.process(s.in.Proc))
}

// refuseStale gives an error for a handle that the runner knows to be stale. The worker knows of the rest.
func (c *runningCase) refuseStale(use yamleval.Use) error {
	handle := use.Object.Handle
	for _, end := range c.followedEnds(use) {
		if end.ID <= c.process(end.Proc).staleUpTo {
			name := yamleval.NameOf(use.Node)
			return ops.Errorf(ops.Stale, "%s is stale: the process of its %s, %s, has ended", name, end.Kind, end.Proc)
		}
	}
	if use.Copied {
		if !c.hasOriginal(handle) {
			name := yamleval.NameOf(use.Node)
			return ops.Errorf(ops.Stale, "%s is stale: the %s has been released", name, handle.Kind)
		}
		return nil
	}
	if handle.ID <= c.process(handle.Proc).staleUpTo {
		name := yamleval.NameOf(use.Node)
		return ops.Errorf(ops.Stale, "%s is stale: its process, %s, has ended", name, handle.Proc)
	}
	return nil
}

// resultObjects gives an op's result as the scenario sees it: one object for each name in the step's `as`.
func resultObjects(in *plan.Instance, result reflect.Value, omits []string) []*exprvalue.Object {
	each := in.Op.Each()
	if each == nil {
		object := yamleval.Result(in.Op.Result, result, omits)
		for _, use := range in.Handles {
			if use.Field.Is("parent") {
				object.Kinds = yamleval.Inherit(object.Kinds, use.Object.Kinds)
			}
		}
		return []*exprvalue.Object{object}
	}
	items := result.FieldByIndex(each.Index)
	objects := make([]*exprvalue.Object, items.Len())
	for i := range objects {
		objects[i] = yamleval.Result(each.Form.Item, items.Index(i), omits)
	}
	return objects
}

// markEmulatedOnRead marks the case as emulated once the scenario reads any of these fields of the objects.
func (c *runningCase) markEmulatedOnRead(objects []*exprvalue.Object, deviceFields []string) {
	for _, object := range objects {
		object.OnRead = func(field string) {
			if slices.Contains(deviceFields, field) {
				c.result.Emulated = true
			}
		}
	}
}
