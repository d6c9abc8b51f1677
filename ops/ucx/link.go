package ucx

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
	"scenariorunner/ops/ucx/internal/bootstrap"
)

// socketBootstrap is the word for swapping worker addresses over a socket of our own.
const socketBootstrap = "socket"

// link carries one handshake, and then gives the connection its endpoint.
type link interface {
	io.ReadWriteCloser
	endpoint(peer bootstrap.Greeting) (*native.Endpoint, lifeline, error)
}

// socketLink is a TCP connection, which ends with the handshake or becomes a connection's lifeline.
type socketLink struct {
	net.Conn
	worker *native.Worker
	// settled either hands the socket on or closes it.
	settled sync.Once
}

func (l *socketLink) Close() error {
	l.settled.Do(func() { _ = l.Conn.Close() })
	return l.SetDeadline(time.Now())
}

func (l *socketLink) endpoint(peer bootstrap.Greeting) (*native.Endpoint, lifeline, error) {
	if len(peer.Worker) == 0 {
		return nil, lifeline{}, bootstrap.ErrMalformed
	}
	e, err := l.worker.Connect(peer.Worker)
	var line lifeline
	if err == nil {
		l.settled.Do(func() { line.socket = l.Conn.(*net.TCPConn) })
	}
	return e, line, err
}

// streamLink is the stream of an endpoint that UCX's own listener has made.
type streamLink struct {
	stream  *native.Endpoint
	unread  []byte
	ctx     context.Context
	stop    context.CancelFunc
	wiredUp bool
	// heard says that the other end has sent something.
	heard atomic.Bool
	// settled either hands the endpoint on or closes it.
	settled sync.Once
}

func newStreamLink(e *native.Endpoint) *streamLink {
	ctx, stop := context.WithCancel(context.Background())
	return &streamLink{stream: e, ctx: ctx, stop: stop}
}

func (l *streamLink) Read(p []byte) (n int, err error) {
	if len(l.unread) == 0 {
		l.unread, err = l.stream.Read(l.ctx)
	}
	n = copy(p, l.unread)
	if n > 0 {
		l.heard.Store(true)
	}
	l.unread = l.unread[n:]
	return n, err
}

// Write waits only for the wire-up: a later failure shows in the next Read.
func (l *streamLink) Write(p []byte) (int, error) {
	if !l.wiredUp {
		if err := l.stream.AwaitWireUp(l.ctx); err != nil {
			return 0, err
		}
		l.wiredUp = true
	}
	l.stream.Write(p)
	return len(p), nil
}

// Close does not flush to a peer that has never answered: that flush could not
// end, and 1.13 aborts if it finds one when the worker does.
func (l *streamLink) Close() error {
	l.stop()
	l.settled.Do(func() { l.stream.Close(l.ctx, !l.heard.Load()) })
	return nil
}

func (l *streamLink) endpoint(bootstrap.Greeting) (e *native.Endpoint, _ lifeline, err error) {
	err = net.ErrClosed
	l.settled.Do(func() { e, err = l.stream, nil })
	return e, lifeline{}, err
}

// dial opens a link to a listener of the manager's own sort.
func (m *manager) dial(ctx context.Context, to netip.AddrPort) (link, error) {
	if m.Bootstrap == socketBootstrap {
		socket, err := new(net.Dialer).DialContext(ctx, "tcp", to.String())
		return &socketLink{Conn: socket, worker: m.worker}, err
	}
	if err := checkFamily(to); err != nil {
		return nil, err
	}
	e, err := m.worker.Dial(to)
	if err != nil {
		return nil, err
	}
	return newStreamLink(e), nil
}

// checkFamily refuses an address that would make UCX's listener hang, or abort the process.
func checkFamily(a netip.AddrPort) error {
	switch families := os.Getenv("UCX_TCP_AF_PRIO"); {
	case a.Addr().Is6() && families != "inet6":
		return ops.Errorf(ops.Unsupported, "UCX's listener cannot use %v unless UCX_TCP_AF_PRIO is inet6 (set it under env, or use bootstrap: socket)", a)
	case a.Addr().Is4() && strings.HasPrefix(families, "inet6"):
		return ops.Errorf(ops.Unsupported, "UCX's listener cannot use %v while UCX_TCP_AF_PRIO prefers inet6 (use an IPv6 address, or bootstrap: socket)", a)
	}
	return nil
}

// listen answers peers at the addresses until stopListening is called.
func (m *manager) listen(addresses []netip.AddrPort) error {
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	m.stopListening = func() {
		cancel()
		serving.Wait()
	}
	bind := m.bindListener
	if m.Bootstrap == socketBootstrap {
		bind = m.bindSocket
	}

	// A greeting holds an address of the manager's, so all are bound before any is served.
	var acceptors []acceptor
	for _, at := range addresses {
		port, accept, err := bind(ctx, at, &serving)
		if err != nil {
			return err
		}
		if err := m.addAddress(netip.AddrPortFrom(at.Addr(), port)); err != nil {
			return err
		}
		acceptors = append(acceptors, accept)
	}
	if m.Bootstrap != socketBootstrap {
		acceptors = acceptors[:1] // The clients of all of a worker's listeners wait in one queue.
	}

	if m.raw() {
		serving.Go(func() { m.admitRaw(ctx) })
		return nil
	}
	admit := func(l link, own, peer bootstrap.Greeting) error {
		_, err := m.add(l, own, peer)
		return err
	}
	for _, accept := range acceptors {
		server := bootstrap.Server[link]{Accept: accept, Greet: m.greet, Admit: admit}
		serving.Go(func() { server.Serve(ctx) })
	}
	return nil
}

// addAddress records where peers reach a listener that is bound to the address.
func (m *manager) addAddress(bound netip.AddrPort) error {
	if !bound.Addr().IsUnspecified() {
		m.Addresses = append(m.Addresses, bound)
		return nil
	}
	local, err := localNetworks()
	if err != nil {
		return err
	}
	m.Addresses = append(m.Addresses, advertise(bound, local)...)
	return nil
}

// acceptor waits for the next peer.
type acceptor func() (link, error)

func (m *manager) bindSocket(ctx context.Context, at netip.AddrPort, serving *sync.WaitGroup) (uint16, acceptor, error) {
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(at))
	if errors.Is(err, syscall.EADDRINUSE) {
		return 0, nil, ops.Errorf(ops.Busy, "%v (port 0 takes any free one)", err)
	} else if err != nil {
		return 0, nil, ops.Errorf(ops.Invalid, "%v", err)
	}
	serving.Go(func() {
		<-ctx.Done()
		_ = listener.Close()
	})
	return listener.Addr().(*net.TCPAddr).AddrPort().Port(), func() (link, error) {
		socket, err := listener.Accept()
		return &socketLink{Conn: socket, worker: m.worker}, err
	}, nil
}

func (m *manager) bindListener(ctx context.Context, at netip.AddrPort, _ *sync.WaitGroup) (uint16, acceptor, error) {
	if err := checkFamily(at); err != nil {
		return 0, nil, err
	}
	port, err := m.worker.Listen(at)
	if err != nil {
		failed := failure(err, "listen on %v", at)
		if failed.Code != ops.Busy {
			m.explain(ctx, failed, at.Addr())
		}
		return 0, nil, failed
	}
	return port, func() (link, error) {
		e, err := m.worker.Accept(ctx)
		if err != nil {
			return nil, err
		}
		return newStreamLink(e), nil
	}, nil
}
