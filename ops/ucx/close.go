package ucx

import (
	"context"

	"scenariorunner/ops"
)

type closeArgs struct {
	Conn    ops.Opt[ops.Ref[*conn]]    `arg:"conn" either:"conn" is:"released" help:"The connection to close."`
	Manager ops.Opt[ops.Ref[*manager]] `arg:"manager" either:"manager" is:"released" help:"The manager to close, with all its connections."`
	Mode    string                     `arg:"mode" enum:"flush,force" default:"flush" help:"flush first passes on what the transports hold. force drops it, and excuses the open requests."`
}

var closeOp = &ops.Spec[closeArgs, ops.None]{
	Name: "ucx.close",
	Help: "Closes a connection or a manager.",
	Notes: "Posted receives end as canceled. As in UCX, a flush does not wait for a large send whose receive is not " +
		"posted: ucx.wait for it first. If the flush times out, nothing is closed. " +
		"Unless it is forced, a manager first waits for the puts and gets that are on their way to its regions. " +
		"Forcing a connection closed needs error_mode: peer; a manager can always be forced.",
	Waits:  true,
	Traits: func(a closeArgs) ops.Traits { return ops.Traits{SkipsDrain: a.Mode == "force"} },
	Run: func(c ops.Call, a closeArgs) (ops.None, error) {
		ctx, cancel := ops.StepContext(c)
		defer cancel()
		force := a.Mode == "force"
		if a.Conn.Set {
			return ops.None{}, closeConn(ctx, c, a.Conn.Value.Get(), force)
		}
		return ops.None{}, closeManager(ctx, c, a.Manager.Value.Get(), force)
	},
}

func closeConn(ctx context.Context, c ops.Call, k *conn, force bool) error {
	if force && !k.manager.peerErrors {
		return ops.Errorf(ops.Invalid,
			"UCX forces a connection closed only with peer error handling (give both managers error_mode: peer)")
	}
	if force {
		k.manager.excuse(k)
	} else if err := k.flushBeforeClose(ctx); err != nil {
		return err
	}

	// Only UCX's farewell to the peer is left, which a frozen peer never answers.
	// So the step waits briefly, and after that the manager finishes the close in the background.
	grace, cancel := context.WithTimeout(ctx, closeGrace)
	defer cancel()
	k.close(grace, force)
	if force {
		// On 1.13 the requests end a moment after the endpoint, and the next step may free their buffers.
		for _, r := range k.manager.openRequests(k) {
			r.native.Wait(grace)
		}
	}
	return c.Release(k)
}

func closeManager(ctx context.Context, c ops.Call, m *manager, force bool) error {
	if force {
		m.excuse(nil)
		m.abort()
		return c.Release(m)
	}
	for _, k := range m.connections() {
		if err := k.flushBeforeClose(ctx); err != nil {
			return err
		}
	}
	grace, cancel := context.WithTimeout(ctx, closeGrace)
	defer cancel()
	m.shutDown(grace)
	return c.Release(m)
}

// flushBeforeClose flushes the connection. A peer that has gone is no reason not to close:
// the requests report what was lost.
func (k *conn) flushBeforeClose(ctx context.Context) error {
	if err := k.await(ctx, k.endpoint.Flush(), "flush"); err != nil && err.Code != ops.PeerLost {
		return err
	}
	return nil
}
