package run

import (
	"regexp"
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// audit adds to a failure what else has gone wrong in the case: damaged guards, and programs and
// requests that have failed unseen. It releases nothing, since a release under open requests
// would cause failures of its own. finished says that every step has run.
func (l *lane) audit(failed *plan.Failure, finished bool) {
	// After the last step, an open request has nothing left to wait for but time.
	waits := finished && l.excusable() && failed.Code != ops.Timeout
	for _, p := range l.procs {
		if l.ctx.Err() != nil || p.worker == nil || p.lastID == p.staleUpTo {
			continue
		}
		for _, found := range l.auditProc(p, waits, failed) {
			if finished || !l.leftToAStep(found) {
				l.keep(failed, found.Failure)
			}
		}
	}
}

// fault is a failure of something that the step maker has made.
type fault struct {
	*plan.Failure
	maker *scenario.Step
}

func (l *lane) auditProc(p *proc, waits bool, failed *plan.Failure) []fault {
	// A process that wakes to find its peer dead may die of that.
	excused := p.excused.Load() || p.worker.Stopped() && l.lostProcess.Load()
	var reply worker.Reply
	err := l.thaw(p)
	if err == nil {
		request := worker.Request{Verb: worker.Audit, Limit: l.limit(), Waits: waits && !l.lostProcess.Load()}
		reply, err = l.send(p, request, nil, nil, nil)
	}
	if err != nil && !(excused && p.worker == nil) {
		l.keep(failed, l.atLastStep(ops.Classify(err), p))
	}
	return l.faults(reply, p, worker.Audit)
}

// faults gives the further failures that a reply tells of, each at the step that made the resource.
func (l *lane) faults(reply worker.Reply, p *proc, verb worker.Verb) (faults []fault) {
	for _, f := range reply.Faults {
		failure, maker := l.atSite(f.Site, p, f.Error)
		failure.Phase = phases[verb]
		faults = append(faults, fault{failure, maker})
	}
	return faults
}

// keep adds failures to the others of the first, but for repeats and mere results.
func (x *execution) keep(first *plan.Failure, others ...*plan.Failure) {
	for _, f := range others {
		kept := first.All()
		repeats := func(k *plan.Failure) bool {
			return k.Place == f.Place && k.Proc == f.Proc && k.Code == f.Code && k.Title == f.Title
		}
		if !slices.ContainsFunc(kept, repeats) && !x.merelyFollows(f, kept) {
			alone := *f
			alone.Others = nil
			first.Others = append(first.Others, &alone)
		}
	}
}

// merelyFollows reports whether a failure is only a result of those that the case has already.
func (x *execution) merelyFollows(f *plan.Failure, earlier []*plan.Failure) bool {
	after := func(codes ...ops.Code) bool {
		return slices.ContainsFunc(earlier, func(e *plan.Failure) bool { return slices.Contains(codes, e.Code) })
	}
	cutOff := x.lostProcess.Load() || after(ops.Crash, ops.PeerLost, ops.Unreachable)
	switch f.Code {
	case ops.PeerLost, ops.Unreachable, ops.Canceled, ops.Stale:
		return cutOff
	case ops.Timeout:
		return cutOff || after(ops.Timeout, ops.DeviceFault)
	case ops.DeviceFault:
		// A fault breaks its process's device for every later call.
		return slices.ContainsFunc(earlier, func(e *plan.Failure) bool { return e.Code == f.Code && e.Proc == f.Proc })
	}
	return f.Lacking
}

// excusable reports whether xfail or --known may yet excuse the case. Its other failures then decide the verdict.
func (x *execution) excusable() bool {
	return x.MayExcuse || x.walker.Setup.XFail.Applies == yamleval.True
}

// leftToAStep reports whether the scenario has a step that expects this failure of a request
// or a program. The case has ended before that step, so the failure is none of its own.
func (x *execution) leftToAStep(f fault) bool {
	steps := slices.Clone(x.of.Scenario.Steps)
	for _, included := range x.walker.Included {
		steps = append(steps, included.Steps...)
	}
	for i := 0; i < len(steps); i++ {
		step := steps[i]
		steps = append(steps, step.Body...)
		if step.Op != nil && expects(step, f.Code) && mentions(step.Args, f.maker.Node.Get("as").Each()) {
			return true
		}
	}
	return false
}

// expects reports whether a step may accept a failure of what it takes.
func expects(step *scenario.Step, code ops.Code) bool {
	if code == ops.Mismatch {
		// A step that expects wrong data says nothing of the guards of its buffers.
		given := func(f *grammar.Field) bool { return f.Is("expected") && step.Args.Get(f.Name) != nil }
		return step.Op.Args != nil && slices.ContainsFunc(step.Op.Args.Fields, given)
	}
	_, aliases := code.Words()
	return slices.ContainsFunc(step.Node.Get("error").Each(), func(n *yamltree.Node) bool {
		word := strings.ToLower(n.Text)
		return word == string(code) || aliases[word] == string(code) || n.HasExpression()
	})
}

var wordOfText = regexp.MustCompile(`\w+`)

// mentions reports whether any text in a node holds one of the names.
func mentions(n *yamltree.Node, names []*yamltree.Node) bool {
	if n == nil {
		return false
	}
	words := wordOfText.FindAllString(n.Text, -1)
	return slices.ContainsFunc(names, func(name *yamltree.Node) bool { return slices.Contains(words, name.Text) }) ||
		slices.ContainsFunc(n.Items, func(item *yamltree.Node) bool { return mentions(item, names) })
}
