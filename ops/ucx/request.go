package ucx

import (
	"context"
	"fmt"
	"slices"
	"time"

	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
	requests "scenariorunner/ops/kit/request"
)

// request is a send or a receive.
type request struct {
	requests.State
	manager *manager
	conn    *conn
	native  *native.Request
	sends   bool
	// pattern has a send's tag, or what a receive matches.
	pattern pattern
	// buffer is nil where the message is a value.
	buffer *ops.Buffer

	// canceled says that this side has asked UCX to end it.
	canceled bool
}

func (*request) Kind() ops.Kind { return requests.Kind }

func (r *request) Ended() (time.Duration, bool) {
	o, ended := r.native.Outcome()
	return o.Elapsed, ended
}

// Release makes sure that UCX has let go of the buffer, which may be freed next.
// Only the end of a case releases a request that is active.
func (r *request) Release() error {
	r.cancel()
	if r.Active() && r.buffer != nil {
		r.manager.abort()
	}
	if o, _ := r.native.Outcome(); r.broke(o) {
		r.conn.warnOfCallback()
	}
	r.MarkSeen()
	return nil
}

// broke reports whether the request ended in a way that only its connection can explain.
func (r *request) broke(o native.Outcome) bool {
	return o.Err != nil && o.Err != native.Truncated && (o.Err != native.Canceled || !r.canceled)
}

func (r *request) String() string {
	if r.sends {
		return fmt.Sprintf("a send of %d bytes with %v on %v", r.size(), r.pattern, r.conn)
	}
	return fmt.Sprintf("%v on %v", r.pattern, r.conn)
}

func (r *request) size() int64 {
	if r.buffer == nil {
		return valueSize
	}
	return r.buffer.Span.Size
}

// post starts the request, on its buffer or else on the value.
func (r *request) post(c ops.Call, value uint64) error {
	data := native.Data{Bytes: encodeValue(value)}
	if r.buffer != nil {
		data = native.Data{Span: r.buffer.Span}
		if err := r.manager.prepare(c, data.Span.Memory); err != nil {
			return err
		}
	}
	if r.sends {
		r.native = r.conn.endpoint.Send(data, uint64(r.pattern.tag))
	} else {
		r.native = r.manager.worker.Receive(data, uint64(r.pattern.tag), uint64(r.pattern.mask))
	}
	r.manager.requests.Add(r, &r.State)
	return nil
}

// hold gives the request to the case. It outlasts its connection, so that a step can still learn its end.
func (r *request) hold(c ops.Call) ops.Ref[*request] {
	var l ops.Lifetime
	if r.buffer != nil {
		l.Uses = []ops.Resource{r.buffer}
	}
	return ops.Hold(c, r, l)
}

// cancel ends a receive that no message has matched.
func (r *request) cancel() {
	if !r.sends && r.Active() {
		r.canceled = true
		r.native.Cancel()
	}
}

func (r *request) Await(ctx context.Context) *ops.Error {
	o, ended := r.native.Wait(ctx)
	switch {
	case !ended:
		return r.manager.timeout(r.String(), r.conn, r)
	case o.Err == nil:
		return nil
	}
	what := r.String()
	if !r.sends {
		what = "a receive of " + what
	}
	switch {
	case o.Err == native.Truncated:
		return failure(o.Err, "a message of %d bytes came to %s, which has room for %d", o.Message.Length, what, r.size())
	case !r.broke(o):
		return failure(o.Err, "%s", what)
	}
	r.conn.warnOfCallback()
	return r.conn.failure(o.Err, what)
}

// complete posts the request and waits for it, all in one step. A receive that
// is not matched in time is cancelled. Whatever goes on after that is held, so
// that its buffer stays busy, and excused, as the step has failed for it.
func (r *request) complete(c ops.Call, value uint64) (native.Outcome, error) {
	if err := r.post(c, value); err != nil {
		return native.Outcome{}, err
	}
	ctx, cancel := stepContext(c)
	defer cancel()
	err := r.See(ctx)
	if !r.Seen() {
		r.cancel()
		if late, ended := r.native.Outcome(); !ended {
			r.Excused = true
			r.hold(c)
		} else if late.Err == native.Canceled {
			r.MarkSeen()
		} else {
			// It ended before the cancel, and its message must not vanish.
			err = r.See(ctx)
		}
	}
	o, _ := r.native.Outcome()
	if err != nil {
		return o, err
	}
	return o, nil
}

// openRequests gives those of a connection, or all for nil, oldest first.
func (m *manager) openRequests(k *conn) []*request {
	return slices.DeleteFunc(m.requests.Open(), func(r *request) bool { return k != nil && r.conn != k })
}

// excuse frees the case from the open requests of a connection, or from all for nil.
func (m *manager) excuse(k *conn) {
	for _, r := range m.openRequests(k) {
		r.Excused, r.canceled = true, r.canceled || r.Active()
	}
}
