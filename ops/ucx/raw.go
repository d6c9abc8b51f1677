package ucx

import (
	"context"
	"net/netip"
	"slices"

	"scenariorunner/ops"
)

// rawBootstrap is the word for UCX's listener with no greeting, whose peers may be any UCX program.
const rawBootstrap = "raw"

func (m *manager) raw() bool { return m.Bootstrap == rawBootstrap }

// anonymous reports whether a raw peer has made the connection, so that neither its address nor its error mode is known.
func (k *conn) anonymous() bool { return !k.peerAt.IsValid() }

// admitRaw makes a connection of each client of the listener, until ctx ends.
func (m *manager) admitRaw(ctx context.Context) {
	for {
		e, err := m.worker.Accept(ctx)
		if err != nil {
			return
		}
		m.keep(&conn{manager: m, endpoint: e, id: m.lastID.Add(1), unclaimed: true})
		select {
		case m.arrival <- struct{}{}:
		default:
		}
	}
}

// dialRaw connects to a listener. The identity is that of its manager, or 0.
func (m *manager) dialRaw(ctx context.Context, to netip.AddrPort, identity uint64, fresh bool) (*conn, error) {
	if err := checkFamily(to); err != nil {
		return nil, err
	}
	e, err := m.worker.Dial(to)
	if err != nil {
		return nil, err
	}
	if err := e.AwaitWireUp(ctx); err != nil {
		e.Close(expired(), true)
		return nil, err
	}
	return m.keep(&conn{manager: m, endpoint: e, id: m.lastID.Add(1), peer: identity, peerAt: to, fresh: fresh}), nil
}

// awaitConn gives the oldest connection of a raw manager that matches, once there is one.
func (m *manager) awaitConn(ctx context.Context, matches func(*conn) bool) (*conn, error) {
	defer m.worker.Drive()()
	for {
		conns := m.connections()
		if i := slices.IndexFunc(conns, matches); i >= 0 {
			return conns[i], nil
		}
		select {
		case <-m.arrival:
		case <-ctx.Done():
			return nil, m.timeout("a peer to connect", nil, nil)
		}
	}
}

// soleSender is nextSender for a raw manager, which can tell only while it has one peer.
func (m *manager) soleSender(ctx context.Context, p pattern) (*conn, error) {
	if _, found := m.worker.AwaitMessage(ctx, uint64(p.tag), uint64(p.mask)); !found {
		return nil, m.timeout(m.show(p)+" from any peer", nil, nil)
	}
	k, err := m.awaitConn(ctx, func(*conn) bool { return true })
	if peers := len(m.connections()); peers > 1 {
		return nil, ops.Errorf(ops.Invalid, "UCX does not say which of %d peers sent the message (accept with no tag, then use ucx.recv)", peers)
	}
	return k, err
}
