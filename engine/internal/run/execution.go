package run

import (
	"cmp"
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"scenariorunner/engine/internal/clock"
	"scenariorunner/engine/internal/eval"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/scenario"
	"scenariorunner/engine/internal/source"
	"scenariorunner/ops"
	"scenariorunner/schema/form"
)

// execution is the state of one running case.
type execution struct {
	*Runner
	ctx    context.Context
	of     scenario.Case
	result *results.Case
	survey ops.Survey
	// met holds the needs that the machine is known to meet.
	met ops.Need

	context *eval.Context
	faults  source.Faults
	header  *eval.Scope
	setup   scenario.Setup
	// named is the size of the results that have names now.
	named    int
	inputs   inputs
	evidence Evidence

	// mu guards what the calls of a coordinator share: the fields below, and the result's marks.
	mu    sync.Mutex
	seeds rand.PCG
	procs []*proc
	// sites holds each step that has gone to a worker; a site is an index from 1.
	sites  []*scenario.Step
	siteOf map[*scenario.Step]int
}

// frame is what a step inherits from the steps around it.
type frame struct {
	scope *eval.Scope
	proc  string
	// deadline is that of the repeats and includes around the step, if any has a timeout, on [clock].
	deadline time.Time
	// prefix holds the names of the includes around the step, for metrics.
	prefix string
}

func (x *execution) sequence(steps []*scenario.Step, f frame) *failure {
	for _, s := range steps {
		if failed := x.step(s, f); failed != nil {
			if failed.op == "" {
				failed.op = s.Op.Name
			}
			return failed
		}
	}
	return nil
}

func (x *execution) step(s *scenario.Step, f frame) *failure {
	if err := x.ctx.Err(); err != nil {
		return x.trouble(s.Place(), err)
	}
	r := &eval.Reader{Context: x.context, Scope: f.scope}
	if s.IsBareAssert() && x.Trace == nil {
		return x.assert(r, s)
	}
	if r.Condition(s.Node.Get("if")) != eval.True {
		x.traceLine(s, "not run: its if is false")
		return x.mistake()
	}
	if x.inputs.streams = s.Op.Streams; s.Op.Streams {
		defer x.inputs.close()
	}
	call := s.Bind(r, x.setup.Procs, f.proc)
	if failed := x.mistake(); failed != nil {
		return failed
	}

	start := time.Now()
	var out outcome
	if s.Op.Control == form.NotControl {
		out = x.op(r, call, f)
	} else {
		out = x.control(r, call, f)
	}
	if out.elapsed == 0 {
		out.elapsed = time.Since(start)
	}
	if x.Trace != nil {
		x.trace(call, out)
	}
	failed := cmp.Or(x.mistake(), x.conclude(r, call, out, f))
	if failed != nil && failed.op == "" {
		failed.op, failed.label = s.Op.Name, call.Label
		if failed.place.File == nil {
			failed.place = s.PlaceOf(failed.Argument)
		}
	}
	return failed
}

// limit is the time for a step that gives none of its own.
func (x *execution) limit() time.Duration { return cmp.Or(x.setup.Timeout, x.Timeout) }

// within gives the deadline of a step that may take so long, or any time for 0, inside the frame.
func (f frame) within(limit time.Duration) time.Time {
	if own := clock.Now().Add(limit); limit > 0 && (f.deadline.IsZero() || own.Before(f.deadline)) {
		return own
	}
	return f.deadline
}
