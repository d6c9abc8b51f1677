package ucx

import (
	"context"

	"scenariorunner/ops"
)

type waitArgs struct {
	Request ops.Opt[ops.Ref[*request]] `arg:"request" either:"request" is:"written" help:"The request to wait for."`
	Conn    ops.Opt[ops.Ref[*conn]]    `arg:"conn" either:"conn" is:"written" help:"A connection, to wait for all of its open requests."`
}

type waitResult struct {
	Length ops.Opt[int64]      `result:"length" help:"The message's length, or the bytes that a put or a get moved."`
	Tag    ops.Opt[uint64]     `result:"tag" help:"The tag that it was sent with, or an active message's id."`
	Value  ops.Opt[ops.Number] `result:"value" help:"The number in it, where the request has no buffer."`
}

var waitOp = &ops.Spec[waitArgs, waitResult]{
	Name: "ucx.wait",
	Help: "Waits for a request, or for all of a connection's, and gives the result or the error.",
	Notes: "A request gives the same answer again, even after its connection has closed; elapsed_us runs from when it " +
		"was posted. A timeout leaves it pending. For a connection the error is that of the oldest request that failed.",
	Waits: true,
	Traits: func(a waitArgs) ops.Traits {
		if a.Conn.Set {
			return ops.Traits{Omits: []string{"length", "tag", "value"}}
		}
		return ops.Traits{}
	},
	Run: func(c ops.Call, a waitArgs) (waitResult, error) {
		if a.Conn.Set {
			ctx, cancel := ops.StepContext(c)
			defer cancel()
			return waitResult{}, a.Conn.Value.Get().awaitRequests(ctx)
		}
		r := a.Request.Value.Get()
		if err := r.Wait(c); err != nil {
			return waitResult{}, err
		}
		return r.result(), nil
	},
}

// result describes a request that has succeeded.
func (r *request) result() waitResult {
	o, _ := r.native.Outcome()
	tag, length := r.pattern.tag, r.size
	switch r.verb {
	case putting, getting:
		return waitResult{Length: ops.Some(length)}
	case receiving:
		tag, length = wireTag(o.Message.Tag), o.Message.Length
	case receivingActive:
		tag, length = r.manager.tagOf(o.Message.Label()), o.Message.Length
	}
	result := waitResult{Length: ops.Some(length), Tag: ops.Some(r.manager.user(tag))}
	if len(r.buffers) == 0 {
		result.Value = ops.Some(decodeValue(o.Bytes, r.manager.raw() || tag&unsignedBit != 0))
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
