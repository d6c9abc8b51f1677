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

// verb is what a request does.
type verb int

const (
	receiving verb = iota
	sending
	receivingActive
	sendingActive
	putting
	getting
)

func (v verb) receives() bool { return v == receiving || v == receivingActive }

func (v verb) String() string {
	return [...]string{"a receive", "a send", "an active receive", "an active send", "a put", "a get"}[v]
}

// request is a send, a receive, a put or a get.
type request struct {
	requests.State
	verb    verb
	manager *manager
	// conn is nil for an active receive, which takes any peer's message.
	conn   *conn
	native *native.Request
	// pattern has a send's tag, or what a receive matches. An active message's id stands as its tag.
	pattern pattern
	// remote is the region of a put or a get.
	remote *remoteRegion
	// buffers is empty where the message is a value.
	buffers []*ops.Buffer
	// size is how many bytes it moves, or has room for.
	size int64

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
	if r.Active() && len(r.buffers) > 0 {
		r.manager.abort()
	}
	if o, _ := r.native.Outcome(); r.broke(o) && r.conn != nil {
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
	switch r.verb {
	case receiving:
		return fmt.Sprintf("%v on %v", r.manager.show(r.pattern), r.conn)
	case sending:
		return fmt.Sprintf("%v of %d bytes with %v on %v", r.verb, r.size, r.manager.show(r.pattern), r.conn)
	case receivingActive:
		return fmt.Sprintf("an active message with id %d", r.manager.user(r.pattern.tag))
	case sendingActive:
		return fmt.Sprintf("%v of %d bytes with id %d on %v", r.verb, r.size, r.manager.user(r.pattern.tag), r.conn)
	}
	return fmt.Sprintf("%v of %d bytes on %v", r.verb, r.size, r.conn)
}

// carry gives a message its data: the buffer, or else the vector, or else the value.
func (r *request) carry(buffer ops.Opt[ops.Ref[*ops.Buffer]], vector []ops.Ref[*ops.Buffer], value uint64) (data native.Data) {
	switch b := buffer.Value.Get(); {
	case buffer.Set:
		r.buffers, r.size, data.Span = []*ops.Buffer{b}, b.Span.Size, b.Span
	case len(vector) == 0:
		r.size, data.Bytes = valueSize, encodeValue(value)
	}
	for _, ref := range vector {
		b := ref.Get()
		r.buffers, r.size, data.Vector = append(r.buffers, b), r.size+b.Span.Size, append(data.Vector, b.Span)
	}
	return data
}

// run has post start the request, and completes it if the step waits.
func (r *request) run(c ops.Call, waits bool, post func() *native.Request) error {
	if !waits && (r.verb.receives() || r.verb == getting) {
		if err := unmirrored(c, "a transfer into it must wait", r.buffers...); err != nil {
			return err
		}
	}
	for _, b := range r.buffers {
		// Some versions take the first buffer's memory for that of all, and crash.
		if first := r.buffers[0].Span.Memory; b.Span.Memory != first {
			return ops.Errorf(ops.Invalid, "the buffers of one message must lie in one kind of memory, not in %s and %s", first, b.Span.Memory)
		}
		if err := r.manager.prepare(c, b.Span.Memory); err != nil {
			return err
		}
	}
	r.native = post()
	r.manager.requests.Add(r, &r.State)
	if waits {
		return r.complete(c)
	}
	return nil
}

// unmirrored skips the case if UCX is to write, between steps, into bytes that only mirror the GPU's.
func unmirrored(c ops.Call, consequence string, buffers ...*ops.Buffer) error {
	if s := c.Settings(); s.Flag("gdr") == ops.Emulated && s.OnGPU && slices.ContainsFunc(buffers, func(b *ops.Buffer) bool { return b.Backing != nil }) {
		return ops.Lackingf("an emulated mapping follows the GPU only during a step, so %s", consequence)
	}
	return nil
}

// hold gives the request to the case. It outlasts its connection, so that a step can still learn its end.
func (r *request) hold(c ops.Call) ops.Ref[*request] {
	var l ops.Lifetime
	for _, b := range r.buffers {
		l.Uses = append(l.Uses, b)
	}
	return ops.Hold(c, r, l)
}

// cancel ends a receive that no message has matched.
func (r *request) cancel() {
	if r.verb.receives() && r.Active() {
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
	if r.verb.receives() {
		what = "a receive of " + what
	}
	switch {
	case o.Err == native.Truncated:
		return failure(o.Err, "a message of %d bytes came to %s, which has room for %d", o.Message.Length, what, r.size)
	case !r.broke(o) || r.conn == nil:
		return failure(o.Err, "%s", what)
	}
	r.conn.warnOfCallback()
	return r.conn.failure(o.Err, what)
}

// complete waits for the request in the step that has posted it. A receive that
// is not matched in time is cancelled. Whatever goes on after that is held, so
// that its buffer stays busy, and excused, as the step has failed for it.
func (r *request) complete(c ops.Call) error {
	ctx, cancel := ops.StepContext(c)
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
	if err != nil {
		return err
	}
	return nil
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
