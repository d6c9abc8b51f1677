package ucx

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"scenariorunner/native/device"
	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
	requests "scenariorunner/ops/kit/request"
	"scenariorunner/ops/ucx/internal/bootstrap"
)

// closeGrace is how long a manager's connections get to close in order when no
// step asked for that. Only a peer that is frozen uses it up.
const closeGrace = 200 * time.Millisecond

// manager is a UCP worker, its listener and its connections.
type manager struct {
	library    *native.Context
	worker     *native.Worker
	peerErrors bool
	contact
	stopListening func()

	// The listener's goroutines add connections too.
	lastID atomic.Uint32
	mu     sync.Mutex
	conns  []*conn
	// arrival tells a waiting ucx.accept that a raw peer has connected.
	arrival chan struct{}

	requests    requests.Ledger[*request]
	deviceBound bool
	// rest ends the progress of a manual manager that a peer is connecting to.
	rest func()
}

// contact is how to reach a manager.
type contact struct {
	// Identity tells it from all others, or is 0 where only an address is known.
	Identity uint64
	// Bootstrap is "" where only an address is known.
	Bootstrap string
	// Manual says that it makes no progress by itself.
	Manual bool
	// Addresses are the places where it listens, the likeliest first.
	Addresses []netip.AddrPort
	// Whereabouts are its process's, or zero where only an address is known.
	Whereabouts native.Whereabouts
}

func (*manager) Kind() ops.Kind { return "manager" }

func (m *manager) Release() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeGrace)
	defer cancel()
	m.shutDown(ctx)
	return nil
}

// shutDown ends everything of the manager's that UCX holds. It may be called again.
func (m *manager) shutDown(ctx context.Context) {
	m.stopListening()
	m.worker.Close(ctx)
	for _, k := range m.connections() {
		k.lifeline.cut()
	}
}

// abort is shutDown with no time for the connections. It is the one way to make
// UCX let go of a buffer whose request will not end.
func (m *manager) abort() { m.shutDown(expired()) }

// greet gives this side's greeting for a new connection.
func (m *manager) greet() bootstrap.Greeting {
	g := bootstrap.Greeting{Manager: m.Identity, Conn: m.lastID.Add(1), PeerErrors: m.peerErrors, At: m.Addresses[0]}
	// UCX's listener needs no address, and on 1.13 a first message of over 100 bytes can fail.
	if m.Bootstrap == socketBootstrap {
		g.Worker = m.worker.Address()
	}
	return g
}

// add makes the connection that a handshake has agreed on.
func (m *manager) add(l link, own, peer bootstrap.Greeting) (*conn, error) {
	endpoint, line, err := l.endpoint(peer)
	if err != nil {
		return nil, err
	}
	return m.keep(&conn{manager: m, endpoint: endpoint, lifeline: line, id: own.Conn, peerID: peer.Conn, peer: peer.Manager, peerAt: peer.At}), nil
}

func (m *manager) keep(k *conn) *conn {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.conns = append(m.conns, k)
	return k
}

func (m *manager) remove(k *conn) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.conns = slices.DeleteFunc(m.conns, func(other *conn) bool { return other == k })
}

// connections gives those that are open, oldest first.
func (m *manager) connections() []*conn {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.conns)
}

// newest gives the latest open connection that matches, or nil.
func (m *manager) newest(matches func(*conn) bool) *conn {
	for _, k := range slices.Backward(m.connections()) {
		if matches(k) {
			return k
		}
	}
	return nil
}

// prepare lets the worker use a kind of memory, or says why it cannot.
func (m *manager) prepare(c ops.Call, memory device.Memory) error {
	if memory == device.Host {
		return nil
	}
	d, err := c.Device()
	if err != nil {
		return err
	}
	if info := m.library.Info(); !d.Emulated() && !memory.OnHost() && !info.CUDA {
		return ops.Lackingf("UCX %s cannot send GPU memory (it needs a build with CUDA support, and cuda_copy in UCX_TLS if that is set)", info.Version)
	}
	if !m.deviceBound {
		if err := m.worker.Do(d.BindThread); err != nil {
			return err
		}
		m.deviceBound = true
	}
	return nil
}

type openArgs struct {
	Listen        ops.Opt[ops.Address] `arg:"listen" is:"public" help:"Where to listen for peers, as host:port; port 0 is any free one. The default is 127.0.0.1:0, or, if --launch puts a process in another network, the address that reaches it."`
	Bootstrap     string               `arg:"bootstrap" enum:"socket,listener,raw" default:"socket" is:"setup" help:"How peers connect: socket swaps worker addresses over TCP, and listener is UCX's own. raw is that with no greeting, for a peer that is any UCX program."`
	ErrorMode     string               `arg:"error_mode" enum:"none,peer" default:"none" is:"setup" help:"With peer, UCX fails the sends to a peer that has gone, and a connection can be closed by force."`
	ErrorCallback bool                 `arg:"error_callback" default:"true" help:"With false, its endpoints have no error callback, and UCX does what it does to a program without one, which may be to abort."`
	Progress      string               `arg:"progress" enum:"background,manual" default:"background" help:"With manual, it makes progress only during its own steps, and in ucx.progress."`
}

type openResult struct {
	Self ops.Ref[*manager] `result:"self" help:"The manager."`
	Host string            `result:"host" help:"The IP address at which peers reach it."`
	Port int64             `result:"port" help:"The port that it listens on."`
}

var openOp = &ops.Spec[openArgs, openResult]{
	Name:    "ucx.open",
	Help:    "Opens a manager: a UCX worker that listens for peers and, by default, makes progress in the background.",
	Notes:   "Two managers can connect only if they agree on bootstrap and error_mode.",
	Uses:    usesUCX,
	Foresee: func(a openArgs) ops.Resource { return &manager{contact: contact{Bootstrap: a.Bootstrap}} },
	Run: func(c ops.Call, a openArgs) (openResult, error) {
		addresses, err := listenAddresses(c, a.Listen)
		if err != nil {
			return openResult{}, err
		}
		library, err := openLibrary(c)
		if _, ofUCX := errors.AsType[native.Status](err); ofUCX {
			return openResult{}, failure(err, "open a manager")
		} else if err != nil {
			return openResult{}, err
		}
		m := &manager{
			library: library, peerErrors: a.ErrorMode == "peer", stopListening: func() {}, arrival: make(chan struct{}, 1),
			// Not from the case's seed: another run of the same case is another manager.
			contact: contact{
				Identity: rand.Uint64() | 1, Bootstrap: a.Bootstrap, Manual: a.Progress == "manual", Whereabouts: native.Here(),
			},
		}
		options := native.Options{PeerErrors: m.peerErrors, NoErrorCallback: !a.ErrorCallback, Manual: m.Manual, Foreign: m.raw()}
		if m.worker, err = library.NewWorker(options); err != nil {
			return openResult{}, failure(err, "open a manager")
		}
		if err := m.listen(addresses); err != nil {
			m.abort()
			return openResult{}, err
		}
		advertised := m.Addresses[0]
		return openResult{Self: ops.Hold(c, m, ops.Lifetime{}), Host: advertised.Addr().String(), Port: int64(advertised.Port())}, nil
	},
}
