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
	Notes: "A request gives the same answer again, even after its connection has closed; " +
		"elapsed_us runs from when it was posted. A timeout leaves it pending. " +
		"For a connection the error is that of the oldest request that failed.",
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
	if r.verb == putting || r.verb == getting {
		return waitResult{Length: ops.Some(r.size)}
	}

	// A send knows its tag and its length. A receive learns them from the message.
	outcome, _ := r.native.Outcome()
	tag := r.pattern.tag
	length := r.size
	switch r.verb {
	case receiving:
		tag = wireTag(outcome.Message.Tag)
		length = outcome.Message.Length
	case receivingActive:
		tag = r.manager.tagOf(outcome.Message.Label())
		length = outcome.Message.Length
	}
	result := waitResult{Length: ops.Some(length), Tag: ops.Some(r.manager.userTag(tag))}
	if len(r.buffers) == 0 {
		unsigned := r.manager.raw() || tag&unsignedBit != 0
		result.Value = ops.Some(decodeValue(outcome.Bytes, unsigned))
	}
	return result
}

// awaitRequests waits for the connection's open requests, and gives the first failure.
// A request that fails with another code stays open, so that no `error` on the step can hide it.
func (k *conn) awaitRequests(ctx context.Context) error {
	var first *ops.Error
	for _, r := range k.manager.openRequests(k) {
		if first != nil && ctx.Err() != nil && r.Active() {
			continue // It could only time out, and the step has its failure already.
		}
		err := r.Await(ctx)
		if err == nil || (err.Code == ops.Canceled && r.Excused) {
			r.MarkSeen()
			continue
		}
		if first == nil {
			first = err
		}
		if err.Code == first.Code && err.Code != ops.Timeout {
			r.MarkSeen()
		}
	}
	// A nil *ops.Error must not become an error.
	if first != nil {
		return first
	}
	return nil
}

type requestArgs struct {
	Request ops.Ref[*request] `arg:"request" is:"read" help:"The request."`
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

type cancelArgs struct {
	Request ops.Ref[*request] `arg:"request" is:"canceled" help:"The request."`
}

var cancelOp = &ops.Spec[cancelArgs, ops.None]{
	Name: "ucx.cancel",
	Help: "Cancels a request, and excuses it from the end of the case.",
	Notes: "UCX ends only a receive that no message has matched, as canceled. " +
		"Any other request goes on, and keeps its buffer busy.",
	Run: func(_ ops.Call, a cancelArgs) (ops.None, error) {
		r := a.Request.Get()
		r.Excused = true
		r.cancel()
		return ops.None{}, nil
	},
}
