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

// verb is the kind of work that a request does.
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

var verbNames = [...]string{
	receiving:       "a receive",
	sending:         "a send",
	receivingActive: "an active receive",
	sendingActive:   "an active send",
	putting:         "a put",
	getting:         "a get",
}

func (v verb) String() string { return verbNames[v] }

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
	// size is how many bytes the request moves, or has room for.
	size int64

	// canceled says that this side has asked UCX to end the request.
	canceled bool
}

func (*request) Kind() ops.Kind { return requests.Kind }

func (r *request) Ended() (time.Duration, bool) {
	outcome, ended := r.native.Outcome()
	return outcome.Elapsed, ended
}

// Release makes sure that UCX has let go of the buffers, which may be freed next.
// Only the end of a case releases a request that is active.
func (r *request) Release() error {
	r.cancel()
	if r.Active() && len(r.buffers) > 0 {
		r.manager.abort()
	}
	if outcome, _ := r.native.Outcome(); r.failedByConn(outcome) {
		r.conn.warnOfCallback()
	}
	r.MarkSeen()
	return nil
}

// failedByConn reports whether the request ended in a way that only its connection can explain.
func (r *request) failedByConn(outcome native.Outcome) bool {
	if r.conn == nil {
		return false
	}
	switch outcome.Err {
	case nil, native.Truncated:
		return false
	case native.Canceled:
		return !r.canceled
	default:
		return true
	}
}

func (r *request) String() string {
	switch r.verb {
	case receiving:
		return fmt.Sprintf("%v on %v", r.manager.show(r.pattern), r.conn)
	case sending:
		return fmt.Sprintf("%v of %d bytes with %v on %v", r.verb, r.size, r.manager.show(r.pattern), r.conn)
	case receivingActive:
		return fmt.Sprintf("an active message with id %d", r.manager.userTag(r.pattern.tag))
	case sendingActive:
		return fmt.Sprintf("%v of %d bytes with id %d on %v",
			r.verb, r.size, r.manager.userTag(r.pattern.tag), r.conn)
	}
	return fmt.Sprintf("%v of %d bytes on %v", r.verb, r.size, r.conn)
}

// attachData gives a message its data: the buffer, or else the vector, or else the value.
func (r *request) attachData(
	buffer ops.Opt[ops.Ref[*ops.Buffer]], vector []ops.Ref[*ops.Buffer], value uint64,
) native.Data {
	if buffer.Set {
		whole := buffer.Value.Get()
		r.buffers = []*ops.Buffer{whole}
		r.size = whole.Span.Size
		return native.Data{Span: whole.Span}
	}
	if len(vector) == 0 {
		r.size = valueSize
		return native.Data{Bytes: encodeValue(value)}
	}
	var data native.Data
	for _, ref := range vector {
		part := ref.Get()
		r.buffers = append(r.buffers, part)
		r.size += part.Span.Size
		data.Vector = append(data.Vector, part.Span)
	}
	return data
}

// run checks the request's buffers and has post start it. If the step waits, run also completes the request.
func (r *request) run(c ops.Call, waits bool, post func() *native.Request) error {
	writesBuffers := r.verb.receives() || r.verb == getting
	if writesBuffers && !waits {
		if err := skipIfMirrored(c, "a transfer into it must wait", r.buffers...); err != nil {
			return err
		}
	}
	for _, b := range r.buffers {
		// Some versions of UCX take the first buffer's memory for that of all, and crash.
		if first := r.buffers[0].Span.Memory; b.Span.Memory != first {
			return ops.Errorf(ops.Invalid,
				"the buffers of one message must lie in one kind of memory, not in %s and %s", first, b.Span.Memory)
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

// skipIfMirrored skips the case if a buffer only mirrors the GPU's memory. UCX must not write into it between steps.
func skipIfMirrored(c ops.Call, consequence string, buffers ...*ops.Buffer) error {
	settings := c.Settings()
	mappingsMirror := settings.Flag("gdr") == ops.Emulated && settings.OnGPU
	isMapping := func(b *ops.Buffer) bool { return b.Backing != nil }
	if mappingsMirror && slices.ContainsFunc(buffers, isMapping) {
		return ops.Lackingf("an emulated mapping follows the GPU only during a step, so %s", consequence)
	}
	return nil
}

// hold gives the request to the case. It outlasts its connection, so that a step can still learn how it ended.
func (r *request) hold(c ops.Call) ops.Ref[*request] {
	return ops.Hold(c, r, ops.Lifetime{Uses: ops.AsResources(r.buffers)})
}

// cancel ends a receive that no message has matched.
func (r *request) cancel() {
	if r.verb.receives() && r.Active() {
		r.canceled = true
		r.native.Cancel()
	}
}

func (r *request) Await(ctx context.Context) *ops.Error {
	outcome, ended := r.native.Wait(ctx)
	if !ended {
		return r.manager.timeout(r.String(), r.conn, r)
	}
	if outcome.Err == nil {
		return nil
	}

	what := r.String()
	if r.verb.receives() {
		what = "a receive of " + what
	}
	switch {
	case outcome.Err == native.Truncated:
		return failure(outcome.Err, "a message of %d bytes came to %s, which has room for %d",
			outcome.Message.Length, what, r.size)
	case r.failedByConn(outcome):
		r.conn.warnOfCallback()
		return r.conn.failure(outcome.Err, what)
	default:
		return failure(outcome.Err, "%s", what)
	}
}

// complete waits for the request in the step that has posted it.
func (r *request) complete(c ops.Call) error {
	ctx, cancel := ops.StepContext(c)
	defer cancel()
	err := r.See(ctx)
	if r.IsOpen() {
		// The step's time is up. A receive must not take a later step's message.
		r.cancel()
		outcome, ended := r.native.Outcome()
		switch {
		case !ended:
			// Held, it keeps its buffers busy. It is excused, since the step has failed for it already.
			r.Excused = true
			r.hold(c)
		case outcome.Err == native.Canceled:
			r.MarkSeen()
		default:
			// It ended before the cancel, and its message must not vanish.
			err = r.See(ctx)
		}
	}
	// A nil *ops.Error must not become an error.
	if err != nil {
		return err
	}
	return nil
}

// openRequests gives the open requests of a connection, oldest first. For nil it gives those of the whole manager.
func (m *manager) openRequests(k *conn) []*request {
	open := m.requests.Open()
	if k == nil {
		return open
	}
	return slices.DeleteFunc(open, func(r *request) bool { return r.conn != k })
}

// excuse keeps the [manager.openRequests] from failing the case, ahead of a close by force.
func (m *manager) excuse(k *conn) {
	for _, r := range m.openRequests(k) {
		r.Excused = true
		if r.Active() {
			r.canceled = true
		}
	}
}
