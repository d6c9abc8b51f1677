package run

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"scenariorunner/engine/internal/clock"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
)

// Do implements [plan.Actor].
func (l *lane) Do(in *plan.Instance) plan.Outcome {
	inputs := l.inputs
	l.inputs.open = nil
	defer inputs.close()
	if in.Refusal != nil {
		return plan.Outcome{Failed: plan.Failed(&ops.Error{Code: ops.Invalid, Message: in.Refusal.Message, Title: in.Refusal.Title}, "")}
	}
	op, args, traits := in.Op, in.Args.Interface(), in.Traits()
	needs := op.Needs.With(traits.AllNeeds())
	in.CheckPosting(traits)
	if failed := cmp.Or(plan.Mistake(&l.diagnostics), l.require(needs, in.Place())); failed != nil {
		return plan.Outcome{Failed: failed}
	}
	for _, use := range in.Handles {
		if !use.Field.Is("released") || in.ReleaseCause().Abrupt() {
			continue
		}
		if _, from, err := l.drain(func(handle ops.Handle, _ *portable) bool { return handle == use.Object.Handle }); err != nil {
			return plan.Outcome{Failed: plan.Failed(err, from.name)}
		}
	}
	s := &sending{lane: l, in: in, timeout: cmp.Or(in.Timeout, l.limit()), failedIn: in.Proc}
	pausedBefore := clock.Paused()
	var result any
	var err error
	l.inTurn(s.procs(), func() {
		err = s.prepare()
		defer s.underWay()()
		switch {
		case err != nil:
		case op.Coordinate != nil:
			start := time.Now()
			result, err = s.coordinate(args)
			s.elapsed = time.Since(start)
		default:
			result = reflect.New(op.Signature.Result).Interface()
			err = s.invoke(in.Proc, op.Handler, args, result)
		}
	})
	// An op that only may tell of the device marks the case once the scenario reads such a field.
	marksOnRead := s.emulated && traits.DeviceFields != nil && err == nil
	l.result.Emulated = l.result.Emulated || s.emulated && !marksOnRead
	l.result.NoteStep(needs)
	if err = s.closeOutputs(err); err != nil {
		return plan.Outcome{Failed: l.withFaults(plan.Failed(err, s.failedIn), s.further), Elapsed: s.elapsed}
	}
	out := plan.Outcome{Elapsed: s.elapsed, Suspended: clock.Paused()-pausedBefore > time.Second}
	if in.Wanted {
		out.Results = describeResults(in, reflect.ValueOf(result).Elem(), traits.Omits)
	}
	for i := 0; marksOnRead && i < len(out.Results); i++ {
		out.Results[i].OnRead = func(field string) {
			l.result.Emulated = l.result.Emulated || slices.Contains(traits.DeviceFields, field)
		}
	}
	return out
}

func describeResults(in *plan.Instance, result reflect.Value, omits []string) []*exprvalue.Object {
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
