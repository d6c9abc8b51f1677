package ucx

import (
	"context"

	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
)

type waitArgs struct {
	Request ops.Opt[ops.Ref[*request]] `arg:"request" either:"request" is:"written" help:"The request to wait for."`
	Conn    ops.Opt[ops.Ref[*conn]]    `arg:"conn" either:"conn" is:"written" help:"A connection, to wait for all of its open requests."`
}

type waitResult struct {
	Length ops.Opt[int64]      `result:"length" help:"The message's length in bytes."`
	Tag    ops.Opt[int64]      `result:"tag" help:"The tag that it was sent with."`
	Value  ops.Opt[ops.Number] `result:"value" help:"The number in it, where the request has no buffer."`
}

var waitOp = &ops.Spec[waitArgs, waitResult]{
	Name: "ucx.wait",
	Help: "Waits for a request, or for all of a connection's, and gives the result or the error.",
	Notes: "A request gives the same answer again, even after its connection has closed; elapsed_us runs from when it " +
		"was posted. A time-out leaves it pending. For a connection the error is that of the oldest request that failed.",
	Waits: true,
	Traits: func(a waitArgs) ops.Traits {
		if a.Conn.Set {
			return ops.Traits{Omits: []string{"length", "tag", "value"}}
		}
		return ops.Traits{}
	},
	Run: func(c ops.Call, a waitArgs) (waitResult, error) {
		if a.Conn.Set {
			ctx, cancel := stepContext(c)
			defer cancel()
			return waitResult{}, a.Conn.Value.Get().awaitRequests(ctx)
		}
		r := a.Request.Value.Get()
		if err := r.Wait(c); err != nil {
			return waitResult{}, err
		}
		o, _ := r.native.Outcome()
		return r.result(o), nil
	},
}

// result describes a request that has succeeded.
func (r *request) result(o native.Outcome) waitResult {
	if r.sends {
		o.Message = native.Message{Tag: uint64(r.pattern.tag), Length: r.size()}
	}
	result := waitResult{Length: ops.Some(o.Message.Length), Tag: ops.Some(wireTag(o.Message.Tag).user())}
	if r.buffer == nil {
		result.Value = ops.Some(decodeValue(o.Bytes, wireTag(o.Message.Tag)))
	}
	return result
}

// awaitRequests gives the first failure among the open requests. One that
// failed in another way stays open, so that no `error` on the step can hide it.
func (k *conn) awaitRequests(ctx context.Context) error {
	var first *ops.Error
	for _, r := range k.manager.openRequests(k) {
		if ctx.Err() != nil && first != nil && r.Active() {
			continue
		}
		err := r.Await(ctx)
		if err != nil && err.Code == ops.Canceled && r.Excused {
			err = nil
		}
		if first == nil {
			first = err
		}
		if err == nil || err.Code == first.Code && err.Code != ops.Timeout {
			r.MarkSeen()
		}
	}
	if first != nil {
		return first
	}
	return nil
}

type requestArgs struct {
	Request ops.Ref[*request] `arg:"request" is:"written" help:"The request."`
}

type testResult struct {
	Done bool `result:"done" help:"Whether it has ended, well or not."`
}

var testOp = &ops.Spec[requestArgs, testResult]{
	Name:  "ucx.test",
	Help:  "Says whether a request has ended, without waiting.",
	Notes: "It does not report the request's error, which is left for ucx.wait or the end of the case.",
	Run: func(_ ops.Call, a requestArgs) (testResult, error) {
		_, ended := a.Request.Get().native.Test()
		return testResult{Done: ended}, nil
	},
}

var cancelOp = &ops.Spec[requestArgs, ops.None]{
	Name: "ucx.cancel",
	Help: "Cancels a request, and excuses it from the end of the case.",
	Notes: "UCX ends only a receive that no message has matched, as canceled. " +
		"Any other request goes on, and keeps its buffer busy.",
	Run: func(_ ops.Call, a requestArgs) (ops.None, error) {
		r := a.Request.Get()
		r.Excused = true
		r.cancel()
		return ops.None{}, nil
	},
}
