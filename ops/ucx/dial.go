package ucx

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"time"

	"scenariorunner/ops"
	"scenariorunner/ops/ucx/internal/bootstrap"
)

// This file is the client's side of ucx.connect. Its functions give a connection,
// and say whether that came from the cache. With fresh, they always make a new one.

// cached gives the working connection that the manager has to a peer, or nil.
func (m *manager) cached(peer contact) *conn {
	k := m.newest(func(k *conn) bool { return !k.fresh && k.leadsTo(peer) })
	if k == nil || k.lost() {
		return nil
	}
	return k
}

// leadsTo compares identities where both are known, and otherwise addresses.
func (k *conn) leadsTo(peer contact) bool {
	if peer.Identity == 0 || k.peer == 0 {
		return slices.Contains(peer.Addresses, k.peerAt)
	}
	return k.peer == peer.Identity
}

// connect looks in the cache, and then tries the peer's addresses in turn. It gives the failure of the first address.
func (m *manager) connect(ctx context.Context, peer contact, fresh bool) (k *conn, cached bool, err error) {
	if known := m.cached(peer); known != nil && !fresh {
		return known, true, nil
	}
	addresses, err := m.addressesToTry(peer)
	if err != nil {
		return nil, false, err
	}
	deadline, _ := ctx.Deadline()
	var firstErr error
	for i, to := range addresses {
		// An address that never answers must leave time for the others.
		share := time.Until(deadline) / time.Duration(len(addresses)-i)
		attempt, cancel := context.WithTimeout(ctx, share)
		k, cached, err = m.connectAt(attempt, to, peer.Identity, fresh)
		if err != nil {
			err = m.connectFailure(attempt, err, to)
		}
		cancel()
		if err == nil {
			return k, cached, nil
		}
		if firstErr == nil {
			firstErr = err
		}
	}
	return nil, false, firstErr
}

// addressesToTry gives the peer's addresses, the likeliest first. It refuses a peer that cannot be connected to.
func (m *manager) addressesToTry(peer contact) ([]netip.AddrPort, error) {
	if peer.Bootstrap != "" && peer.Bootstrap != m.Bootstrap {
		return nil, ops.Errorf(ops.Invalid, "this manager has bootstrap: %s, and the peer has %s (they must agree)",
			m.Bootstrap, peer.Bootstrap)
	}
	if peer.Whereabouts.Elsewhere() && peer.Addresses[0].Addr().IsLoopback() {
		// The same port on this side's loopback is some other program's.
		return nil, ops.Errorf(ops.Unreachable, "the peer is in another network, and listens only on its loopback")
	}
	if len(peer.Addresses) <= 1 {
		return peer.Addresses, nil
	}
	local, err := localNetworks()
	if err != nil {
		return nil, err
	}
	return nearestFirst(peer.Addresses, local), nil
}

// connectAt connects to the manager at one address. That manager must have the identity, unless it is 0.
func (m *manager) connectAt(
	ctx context.Context, to netip.AddrPort, identity uint64, fresh bool,
) (k *conn, cached bool, err error) {
	if m.raw() {
		k, err = m.dialRaw(ctx, to, identity, fresh)
	} else {
		k, cached, err = m.dialAndGreet(ctx, to, identity, fresh)
	}
	if err != nil || cached {
		return k, cached, err
	}

	// UCX wires an endpoint up lazily, and would report an unreachable peer at some later step.
	outcome, ended := k.endpoint.Flush().Wait(ctx)
	if !ended || outcome.Err != nil {
		k.close(expired(), m.peerErrors)
		return nil, false, errors.Join(outcome.Err, ctx.Err())
	}
	return k, false, nil
}

// connectFailure gives a code to the cause for which connectAt has failed under ctx, unless it has a code already.
func (m *manager) connectFailure(ctx context.Context, cause error, to netip.AddrPort) error {
	if _, coded := errors.AsType[*ops.Error](cause); coded {
		return cause
	}
	if deadline, _ := ctx.Deadline(); !time.Now().Before(deadline) {
		return ops.Errorf(ops.Timeout, "waiting for the manager at %v to answer", to)
	}
	unreachable := failure(cause, "no connection to %v", to)
	unreachable.Code = ops.Unreachable
	refusedByUCX := unreachable.Native != "" || errors.Is(cause, bootstrap.ErrRefused)
	if refusedByUCX {
		m.explain(ctx, unreachable, m.Addresses[0].Addr())
	}
	return unreachable
}

// dialAndGreet opens a link to the address, and runs the handshake on it.
func (m *manager) dialAndGreet(
	ctx context.Context, to netip.AddrPort, identity uint64, fresh bool,
) (k *conn, cached bool, err error) {
	dialled, err := m.dial(ctx, to)
	if err != nil {
		return nil, false, err
	}
	err = bootstrap.Within(ctx, dialled, func() error {
		k, cached, err = m.shakeHands(dialled, identity, fresh)
		return err
	})
	return k, cached, err
}

func (m *manager) shakeHands(l link, identity uint64, fresh bool) (k *conn, cached bool, err error) {
	own := m.greet()
	answer, err := bootstrap.Greet(l, own)
	switch {
	case err != nil:
		return nil, false, err
	case identity != 0 && answer.Manager != identity:
		return nil, false, errors.New("another manager listens there")
	case answer.PeerErrors != m.peerErrors:
		return nil, false, ops.Errorf(ops.Invalid,
			"one manager has error_mode: peer, and the other has none (they must agree)")
	}

	// The answer may come from a known peer, under another of its addresses. Without a confirmation, it keeps nothing.
	if known := m.cached(contact{Identity: answer.Manager}); known != nil && !fresh {
		return known, true, nil
	}
	if err := answer.Confirm(); err != nil {
		return nil, false, err
	}
	k, err = m.newConn(l, own, answer.Greeting)
	if err != nil {
		return nil, false, err
	}
	k.fresh = fresh
	return k, false, nil
}
