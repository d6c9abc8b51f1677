package ucx

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/rdma"
)

// conn is a manager's end of a connection.
type conn struct {
	manager  *manager
	endpoint *native.Endpoint
	lifeline lifeline
	// id is this manager's number for the connection, and peerID the other manager's.
	id, peerID uint32
	// peer is the other manager's identity, or 0 if a raw connection does not tell.
	peer   uint64
	peerAt netip.AddrPort
	// fresh keeps the connection out of the manager's cache.
	fresh bool
	// unclaimed says that a raw peer has made the connection, and no ucx.accept has given it yet.
	unclaimed bool
	// reported says that the case has been told the connection's transports.
	reported bool
}

func (*conn) Kind() ops.Kind { return "conn" }

// Release only starts to close the connection. The manager waits for that when it ends.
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

// hold gives the connection to the case. It stays in the manager's cache, so it outlives a round of repeat.
func (k *conn) hold(c ops.Call) ops.Ref[*conn] {
	if !k.reported {
		rdma.NoteTransports(c, k.endpoint.Transports())
		k.reported = true
	}
	return ops.Hold(c, k, ops.Lifetime{Owner: k.manager})
}

// close starts to close the connection, unless that has begun, and waits for it until ctx ends.
func (k *conn) close(ctx context.Context, force bool) {
	k.manager.remove(k)
	k.lifeline.cut()

	// Receives belong to the worker, so closing the endpoint would leave them posted.
	transferring := false
	for _, r := range k.manager.openRequests(k) {
		r.cancel()
		if r.Active() {
			transferring = true
		}
	}

	// An orderly close cannot be forced later, and UCX 1.13 aborts if a transfer is still there at the end.
	// So leave it out, and give the transfer the fate that such a close would: on an endpoint that came
	// from an address it goes on until the manager ends, and on any other it is dropped.
	if transferring && !force && k.manager.peerErrors {
		if k.manager.Bootstrap == socketBootstrap {
			return
		}
		force = true
	}
	k.endpoint.Close(ctx, force)
}

// failure is the package's [failure], for work on the connection.
// UCX has many statuses for work whose peer has gone, and all become peer_lost.
func (k *conn) failure(cause error, what string) *ops.Error {
	failed := failure(cause, "%s", what)
	vague := failed.Code == ops.Canceled || failed.Code == ops.Invalid || failed.Code == ops.NoMemory
	// A peer's segments of shared memory vanish with the peer, and only a lifeline could show that it lives.
	detached := errors.Is(cause, native.NoSharedMemory) && k.lifeline.socket == nil
	if failed.Code == ops.Unreachable || detached || (vague && k.lost()) {
		failed.Code = ops.PeerLost
	}
	return failed
}

func (k *conn) closed() bool { return !slices.Contains(k.manager.connections(), k) }

// lost reports whether the peer is known to have gone, or to have closed its end.
func (k *conn) lost() bool { return k.endpoint.Failure() != nil || k.lifeline.broken() }

// warnOfCallback is called when work on the connection has gone wrong. Without peer error handling,
// UCX carries on after a failure only because the runner has an error callback, which the user should know.
func (k *conn) warnOfCallback() {
	if k.manager.peerErrors || k.anonymous() {
		return
	}
	if reported := k.endpoint.Failure(); reported != nil {
		native.Warnf("the runner's error callback took %q on a connection with error_mode: none, where UCX may abort "+
			"a program that has no callback (error_callback: false on ucx.open shows what it does)", reported)
	}
}

// await waits for a request that no step holds, such as a flush. purpose is a verb for the messages.
func (k *conn) await(ctx context.Context, r *native.Request, purpose string) *ops.Error {
	outcome, ended := r.Wait(ctx)
	if !ended {
		return k.manager.timeout(fmt.Sprintf("%v to %s", k, purpose), k, nil)
	}
	if outcome.Err != nil {
		return k.failure(outcome.Err, fmt.Sprintf("%s %v", purpose, k))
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
		endpoint := a.Conn.Get().endpoint
		return infoResult{Transports: endpoint.Transports(), Failed: endpoint.Failure() != nil}, nil
	},
}
