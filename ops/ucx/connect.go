package ucx

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"
	"time"

	"scenariorunner/ops"
	"scenariorunner/ops/ucx/internal/bootstrap"
)

type connectArgs struct {
	From  ops.Ref[*manager] `arg:"from" is:"parent,read" help:"The manager that connects, and owns the connection."`
	To    peerArg           `arg:"to" is:"peer,read" help:"The peer: a manager of any process, or its host:port."`
	Fresh bool              `arg:"fresh" default:"false" help:"With true, it makes a new connection beside the cached one, which later steps still get."`
}

type peerArg struct {
	Manager ops.Opt[ops.Ref[*manager]] `or:""`
	Address ops.Opt[ops.Address]       `or:""`
}

type connectResult struct {
	Self   ops.Ref[*conn] `result:"self" help:"The connection."`
	ID     int64          `result:"id" help:"Its number within its manager."`
	Cached bool           `result:"cached" help:"Whether the manager already had this connection."`
}

var connectOp = &ops.Spec[connectArgs, connectResult]{
	Name: "ucx.connect",
	Help: "Connects a manager to a peer, or gives the connection that it already has to that peer.",
	Notes: "A connection serves both directions, whichever side made it. One that either side has closed, whose " +
		"peer has died, or that UCX has reported as failed, is replaced by a new one. The peer gets its end from ucx.accept.",
	Uses:    usesUCX,
	Foresee: func(a connectArgs) ops.Resource { return foreseenConn(a.From) },
	Parts:   []ops.Handler{contactPart, answerPart, dialPart},
	Coordinate: func(co ops.Coordinator, a connectArgs) (connectResult, error) {
		dial := dialArgs{From: a.From, Address: a.To.Address, Fresh: a.Fresh}
		if to := a.To.Manager; to.Set {
			var err error
			if dial.Contact, err = contactPart.Call(co, to.Value.Proc, contactArgs{to.Value}); err != nil {
				return connectResult{}, err
			}
		}
		if !dial.Contact.Manual {
			return dialPart.Call(co, a.From.Proc, dial)
		}
		to := a.To.Manager.Value
		if _, err := answerPart.Call(co, to.Proc, answerArgs{Manager: to}); err != nil {
			return connectResult{}, err
		}
		result, err := dialPart.Call(co, a.From.Proc, dial)
		_, overErr := answerPart.Call(co, to.Proc, answerArgs{Manager: to, Over: true})
		return result, cmp.Or(err, overErr)
	},
}

// foreseenConn gives the stand-in for a connection, if its manager has one.
func foreseenConn(m ops.Ref[*manager]) ops.Resource {
	if m.Get() == nil {
		return nil
	}
	return &conn{manager: m.Get()}
}

type contactArgs struct{ Manager ops.Ref[*manager] }

var contactPart = &ops.Part[contactArgs, contact]{
	Name: "ucx.connect/contact",
	Run:  func(_ ops.Call, a contactArgs) (contact, error) { return a.Manager.Get().contact, nil },
}

// dialArgs name the peer by Address if that is set, else by Contact.
type dialArgs struct {
	From    ops.Ref[*manager]
	Address ops.Opt[ops.Address]
	Contact contact
	Fresh   bool
}

var dialPart = &ops.Part[dialArgs, connectResult]{
	Name:  "ucx.connect/dial",
	Waits: true,
	Run: func(c ops.Call, a dialArgs) (connectResult, error) {
		ctx, cancel := ops.StepContext(c)
		defer cancel()
		m, peer := a.From.Get(), a.Contact
		if a.Address.Set {
			var err error
			if peer.Addresses, err = resolve(ctx, "to", a.Address.Value); err != nil {
				return connectResult{}, err
			}
		}
		k, cached := m.cached(peer), true
		if k == nil || a.Fresh {
			var err error
			if k, cached, err = m.connect(ctx, peer, a.Fresh); err != nil {
				failed := ops.Classify(err)
				if failed.Code != ops.Invalid {
					failed.Message += peer.Whereabouts.Explanation()
				}
				return connectResult{}, failed
			}
		}
		return connectResult{Self: k.hold(c), ID: int64(k.id), Cached: cached}, nil
	},
}

// cached gives the working connection that the manager has to a peer, or nil.
func (m *manager) cached(peer contact) *conn {
	k := m.newest(func(k *conn) bool {
		if peer.Identity == 0 || k.peer == 0 {
			return !k.fresh && slices.Contains(peer.Addresses, k.peerAt)
		}
		return !k.fresh && k.peer == peer.Identity
	})
	if k == nil || k.lost() {
		return nil
	}
	return k
}

// connect tries the peer's addresses in turn, each for its share of the time that is left.
func (m *manager) connect(ctx context.Context, peer contact, fresh bool) (k *conn, cached bool, err error) {
	if peer.Bootstrap != "" && peer.Bootstrap != m.Bootstrap {
		return nil, false, ops.Errorf(ops.Invalid, "this manager has bootstrap: %s, and the peer has %s (they must agree)", m.Bootstrap, peer.Bootstrap)
	}
	addresses := peer.Addresses
	if peer.Whereabouts.Elsewhere() && addresses[0].Addr().IsLoopback() {
		// The same port on this side's loopback is some other program's.
		return nil, false, ops.Errorf(ops.Unreachable, "the peer is in another network, and listens only on its loopback")
	}
	if len(addresses) > 1 {
		local, err := localNetworks()
		if err != nil {
			return nil, false, err
		}
		addresses = nearestFirst(addresses, local)
	}
	deadline, _ := ctx.Deadline()
	var first error
	for i, to := range addresses {
		share, cancel := context.WithTimeout(ctx, time.Until(deadline)/time.Duration(len(addresses)-i))
		k, cached, err = m.connectAt(share, to, peer.Identity, fresh)
		cancel()
		if err == nil {
			return k, cached, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, false, first
}

// connectAt connects to the manager at one address, which must have the identity unless that is 0.
func (m *manager) connectAt(ctx context.Context, to netip.AddrPort, identity uint64, fresh bool) (k *conn, cached bool, err error) {
	var l link
	if m.raw() {
		k, err = m.dialRaw(ctx, to, identity, fresh)
	} else if l, err = m.dial(ctx, to); err == nil {
		err = bootstrap.Within(ctx, l, func() (err error) {
			k, cached, err = m.shakeHands(l, identity, fresh)
			return err
		})
	}
	if err == nil && !cached {
		// UCX wires an endpoint up lazily, and would report an unreachable peer at some later step.
		if o, ended := k.endpoint.Flush().Wait(ctx); !ended || o.Err != nil {
			k.close(expired(), m.peerErrors)
			err = errors.Join(o.Err, ctx.Err())
		}
	}
	var known *ops.Error
	switch deadline, _ := ctx.Deadline(); {
	case err == nil || errors.As(err, &known):
		return k, cached, err
	case !time.Now().Before(deadline):
		return nil, false, ops.Errorf(ops.Timeout, "waiting for the manager at %v to answer", to)
	}
	unreachable := failure(err, "no connection to %v", to)
	unreachable.Code = ops.Unreachable
	if unreachable.Native != "" || errors.Is(err, bootstrap.ErrRefused) {
		m.explain(ctx, unreachable, m.Addresses[0].Addr())
	}
	return nil, false, unreachable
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
		return nil, false, ops.Errorf(ops.Invalid, "one manager has error_mode: peer, and the other has none (they must agree)")
	}
	// It may be a known peer under another of its addresses.
	if k := m.cached(contact{Identity: answer.Manager}); k != nil && !fresh {
		return k, true, nil
	}
	if err := answer.Confirm(); err != nil {
		return nil, false, err
	}
	if k, err = m.add(l, own, answer.Greeting); err == nil {
		k.fresh = fresh
	}
	return k, false, err
}
