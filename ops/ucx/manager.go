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
// step asked for that. Only a frozen peer makes them use all that time.
const closeGrace = 200 * time.Millisecond

// manager is a UCP worker, its listener and its connections.
type manager struct {
	library    *native.Context
	worker     *native.Worker
	peerErrors bool
	contact
	stopListening func()

	// lastID is the id of the newest connection.
	lastID atomic.Uint32
	// mu guards conns, since the listener's goroutines add connections too.
	mu sync.Mutex
	// conns holds the open connections, oldest first. The case holds only those that a step has given.
	conns []*conn
	// arrival tells a waiting ucx.accept that a raw peer has connected.
	arrival chan struct{}

	requests requests.Ledger[*request]
	// deviceBound says that the worker's thread can use the device.
	deviceBound bool
	// stopDriving ends the progress of a manual manager that a peer is connecting to.
	stopDriving func()
}

// contact says how to reach a manager. If a step names the peer by its address, only Addresses is set.
type contact struct {
	// Identity tells the manager from all others. It is never 0 where it is known.
	Identity  uint64
	Bootstrap string
	// Manual says that the manager makes no progress by itself.
	Manual bool
	// Addresses are the places where the manager listens, the likeliest first.
	Addresses []netip.AddrPort
	// Whereabouts says where the manager's process runs.
	Whereabouts native.Whereabouts
}

func (*manager) Kind() ops.Kind { return "manager" }

func (m *manager) Release() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeGrace)
	defer cancel()
	m.shutDown(ctx)
	return nil
}

// shutDown ends the listener, the connections and the worker. The connections have
// until ctx ends to close in order. shutDown may be called again.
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
	greeting := bootstrap.Greeting{
		Manager:    m.Identity,
		Conn:       m.lastID.Add(1),
		PeerErrors: m.peerErrors,
		At:         m.Addresses[0],
	}
	// UCX's listener needs no worker address, and on 1.13 a first message of over 100 bytes can fail.
	if m.Bootstrap == socketBootstrap {
		greeting.Worker = m.worker.Address()
	}
	return greeting
}

// newConn makes the connection that a handshake has agreed on.
func (m *manager) newConn(l link, own, peer bootstrap.Greeting) (*conn, error) {
	endpoint, line, err := l.endpoint(peer)
	if err != nil {
		return nil, err
	}
	k := &conn{
		manager:  m,
		endpoint: endpoint,
		lifeline: line,
		id:       own.Conn,
		peerID:   peer.Conn,
		peer:     peer.Manager,
		peerAt:   peer.At,
	}
	m.add(k)
	return k, nil
}

func (m *manager) add(k *conn) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.conns = append(m.conns, k)
}

func (m *manager) remove(k *conn) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.conns = slices.DeleteFunc(m.conns, func(other *conn) bool { return other == k })
}

// connections gives the open connections, oldest first.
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
	dev, err := c.Device()
	if err != nil {
		return err
	}
	onGPU := !dev.Emulated() && !memory.OnHost()
	if info := m.library.Info(); onGPU && !info.CUDA {
		return ops.Lackingf("UCX %s cannot send GPU memory "+
			"(it needs a build with CUDA support, and cuda_copy in UCX_TLS if that is set)", info.Version)
	}
	if m.deviceBound {
		return nil
	}
	if err := m.worker.Do(dev.BindThread); err != nil {
		return err
	}
	m.deviceBound = true
	return nil
}

type openArgs struct {
	Listen        ops.Opt[ops.Address] `arg:"listen" is:"public" help:"Where to listen for peers, as host:port; port 0 is any free one. The default is 127.0.0.1:0, or, if --launch puts a process in another network, the address that reaches it. Where UCX has RDMA and no TCP on loopback, its own listener takes an RDMA port's address."`
	Bootstrap     string               `arg:"bootstrap" enum:"socket,listener,raw" default:"socket" is:"setup" help:"How peers connect: socket swaps worker addresses over TCP, and listener is UCX's own. raw is that with no greeting, for a peer that is any UCX program."`
	ErrorMode     string               `arg:"error_mode" enum:"none,peer" default:"none" is:"setup" help:"With peer, UCX fails the sends to a peer that has gone, and a connection can be closed by force."`
	ErrorCallback bool                 `arg:"error_callback" default:"true" help:"With false, its endpoints have no error callback, and UCX does what it does to a program without one, which may be to abort."`
	Progress      string               `arg:"progress" enum:"background,manual" default:"background" is:"polled" help:"With manual, it makes progress only during its own steps, and in ucx.progress."`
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
	Foresee: func(args openArgs) ops.Resource { return &manager{contact: contact{Bootstrap: args.Bootstrap}} },
	Run:     runOpen,
}

func runOpen(c ops.Call, args openArgs) (openResult, error) {
	library, err := openLibrary(c)
	if _, ofUCX := errors.AsType[native.Status](err); ofUCX {
		return openResult{}, failure(err, "open a manager")
	}
	if err != nil {
		return openResult{}, err
	}
	addresses, err := listenAddresses(c, library, args.Listen, args.Bootstrap)
	if err != nil {
		return openResult{}, err
	}
	m, err := newManager(library, args)
	if err != nil {
		return openResult{}, failure(err, "open a manager")
	}
	if err := m.listen(addresses); err != nil {
		m.abort()
		return openResult{}, err
	}
	return openResult{
		Self: ops.Hold(c, m, ops.Lifetime{}),
		Host: m.Addresses[0].Addr().String(),
		Port: int64(m.Addresses[0].Port()),
	}, nil
}

// newManager gives a manager that has a worker, and does not listen yet.
func newManager(library *native.Context, args openArgs) (*manager, error) {
	options := native.Options{
		PeerErrors:      args.ErrorMode == "peer",
		NoErrorCallback: !args.ErrorCallback,
		Manual:          args.Progress == "manual",
		Foreign:         args.Bootstrap == rawBootstrap,
	}
	worker, err := library.NewWorker(options)
	if err != nil {
		return nil, err
	}
	return &manager{
		library:    library,
		worker:     worker,
		peerErrors: options.PeerErrors,
		contact: contact{
			// The identity does not follow from the case's seed: another run of the same case has other managers.
			Identity:    rand.Uint64() | 1,
			Bootstrap:   args.Bootstrap,
			Manual:      options.Manual,
			Whereabouts: native.Here(),
		},
		stopListening: func() {},
		arrival:       make(chan struct{}, 1),
	}, nil
}
