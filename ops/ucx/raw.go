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

// anonymous reports whether a raw peer has made the connection. Such a peer tells neither address nor error mode.
func (k *conn) anonymous() bool { return !k.peerAt.IsValid() }

// admitRaw makes a connection for each client of the listener, until ctx ends.
func (m *manager) admitRaw(ctx context.Context) {
	for {
		endpoint, err := m.worker.Accept(ctx)
		if err != nil {
			return
		}
		m.add(&conn{manager: m, endpoint: endpoint, id: m.lastID.Add(1), unclaimed: true})
		select {
		case m.arrival <- struct{}{}:
		default: // An earlier arrival has not been noticed yet, and one signal covers both.
		}
	}
}

// dialRaw connects to a listener. The identity is that of the listener's manager, or 0.
func (m *manager) dialRaw(ctx context.Context, to netip.AddrPort, identity uint64, fresh bool) (*conn, error) {
	endpoint, err := m.dialListener(to)
	if err != nil {
		return nil, err
	}
	if err := endpoint.AwaitWireUp(ctx); err != nil {
		endpoint.Close(expired(), true)
		return nil, err
	}
	k := &conn{manager: m, endpoint: endpoint, id: m.lastID.Add(1), peer: identity, peerAt: to, fresh: fresh}
	m.add(k)
	return k, nil
}

// awaitConn gives the oldest connection of a raw manager that matches, once there is one.
func (m *manager) awaitConn(ctx context.Context, matches func(*conn) bool) (*conn, error) {
	stopDriving := m.worker.Drive()
	defer stopDriving()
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

// soleSender is [manager.nextSender] for a raw manager, which knows the sender only while it has one peer.
func (m *manager) soleSender(ctx context.Context, wanted pattern) (*conn, error) {
	if _, found := m.worker.AwaitMessage(ctx, uint64(wanted.tag), uint64(wanted.mask)); !found {
		return nil, m.timeout(m.show(wanted)+" from any peer", nil, nil)
	}
	// The message may be here before admitRaw has added its connection.
	sender, err := m.awaitConn(ctx, func(*conn) bool { return true })
	if peers := len(m.connections()); peers > 1 {
		return nil, ops.Errorf(ops.Invalid,
			"UCX does not say which of %d peers sent the message (accept with no tag, then use ucx.recv)", peers)
	}
	return sender, err
}
