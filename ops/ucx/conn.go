package ucx

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
)

// conn is a manager's end of a connection.
type conn struct {
	manager  *manager
	endpoint *native.Endpoint
	lifeline lifeline
	// id is what this manager calls the connection, and peerID what the other does.
	id, peerID uint32
	// peer is the other manager's identity, or 0 if a raw connection does not tell.
	peer   uint64
	peerAt netip.AddrPort
	// fresh keeps it out of the cache.
	fresh bool
	// unclaimed says that a raw peer has made it, and no ucx.accept has given it yet.
	unclaimed bool
}

func (*conn) Kind() ops.Kind { return "conn" }

// Release leaves the waiting to the manager.
func (k *conn) Release() error {
	k.close(expired(), false)
	return nil
}

func (k *conn) String() string {
	if k.anonymous() {
		return fmt.Sprintf("connection %d", k.id)
	}
	return fmt.Sprintf("connection %d (peer %v)", k.id, k.peerAt)
}

func (k *conn) hold(c ops.Call) ops.Ref[*conn] {
	return ops.Hold(c, k, ops.Lifetime{Owner: k.manager})
}

// close starts to close the connection, unless that has begun, and gives it until ctx ends.
func (k *conn) close(ctx context.Context, force bool) {
	m, transferring := k.manager, false
	m.remove(k)
	k.lifeline.cut()
	// Receives are the worker's, so closing the endpoint would leave them posted.
	for _, r := range m.openRequests(k) {
		r.cancel()
		transferring = transferring || r.Active()
	}
	// An orderly close cannot be forced later, and 1.13 aborts if a transfer is still
	// there at the end. So do what such a close would: let the transfer go on if the
	// endpoint came from an address, until the manager ends, and drop it otherwise.
	if transferring && !force && m.peerErrors {
		if m.Bootstrap == socketBootstrap {
			return
		}
		force = true
	}
	k.endpoint.Close(ctx, force)
}

// failure is the package's failure, for something done on the connection.
// UCX has many words for what becomes of that when the peer has gone.
func (k *conn) failure(cause error, what string) *ops.Error {
	e := failure(cause, "%s", what)
	vague := e.Code == ops.Canceled || e.Code == ops.Invalid || e.Code == ops.NoMemory
	// A peer's segments of shared memory go with it, and only a lifeline could show that it lives.
	detached := errors.Is(cause, native.NoSharedMemory) && k.lifeline.socket == nil
	if e.Code == ops.Unreachable || detached || vague && k.lost() {
		e.Code = ops.PeerLost
	}
	return e
}

func (k *conn) closed() bool { return !slices.Contains(k.manager.connections(), k) }

// lost reports whether the peer is known to have gone, or to have closed its end.
func (k *conn) lost() bool { return k.endpoint.Failure() != nil || k.lifeline.broken() }

// warnOfCallback is for work on the connection that went wrong. Without peer error
// handling, it is only the error callback that makes UCX carry on after a failure.
func (k *conn) warnOfCallback() {
	if k.manager.peerErrors || k.anonymous() {
		return
	}
	if told := k.endpoint.Failure(); told != nil {
		native.Warnf("the runner's error callback took %q on a connection with error_mode: none, where UCX may abort "+
			"a program that has no callback (error_callback: false on ucx.open shows what it does)", told)
	}
}

// await waits for something that was started on the connection as a whole.
func (k *conn) await(ctx context.Context, r *native.Request, what string) *ops.Error {
	switch o, ended := r.Wait(ctx); {
	case !ended:
		return k.manager.timeout(fmt.Sprintf("%v to %s", k, what), k, nil)
	case o.Err != nil:
		return k.failure(o.Err, fmt.Sprintf("%s %v", what, k))
	}
	return nil
}

type connArgs struct {
	Conn ops.Ref[*conn] `arg:"conn" is:"written" help:"The connection."`
}

var flushOp = &ops.Spec[connArgs, ops.None]{
	Name:  "ucx.flush",
	Help:  "Waits until a connection's transports have passed on all that they hold, and its puts have arrived.",
	Notes: "A large send that waits for its receive is not among that: ucx.wait covers it.",
	Waits: true,
	Run: func(c ops.Call, a connArgs) (ops.None, error) {
		ctx, cancel := ops.StepContext(c)
		defer cancel()
		k := a.Conn.Get()
		if err := k.await(ctx, k.endpoint.Flush(), "flush"); err != nil {
			k.warnOfCallback()
			return ops.None{}, err
		}
		return ops.None{}, nil
	},
}

type infoArgs struct {
	Conn ops.Ref[*conn] `arg:"conn" is:"read" help:"The connection."`
}

type infoResult struct {
	Transports []string `result:"transports" help:"The transports that UCX has chosen, by its own names, such as tcp, sysv and cuda_ipc."`
	Failed     bool     `result:"failed" help:"Whether UCX has reported that the peer has gone or has closed its end."`
}

var infoOp = &ops.Spec[infoArgs, infoResult]{
	Name: "ucx.info",
	Help: "Says how a connection is carried, and whether it has failed.",
	Run: func(_ ops.Call, a infoArgs) (infoResult, error) {
		e := a.Conn.Get().endpoint
		return infoResult{Transports: e.Transports(), Failed: e.Failure() != nil}, nil
	},
}
