package ucx

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"sync"
	"syscall"

	"scenariorunner/ops"
	"scenariorunner/ops/ucx/internal/bootstrap"
)

// listener is a socket or a listener of UCX that is bound to a port.
type listener struct {
	port uint16
	// accept waits for the next peer.
	accept func() (link, error)
}

// listen answers peers at the addresses until stopListening is called.
func (m *manager) listen(addresses []netip.AddrPort) error {
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	m.stopListening = func() {
		cancel()
		serving.Wait()
	}

	// A greeting holds an address of the manager's, so all addresses are bound before any is served.
	var listeners []listener
	for _, at := range addresses {
		bound, err := m.bind(ctx, at, &serving)
		if err != nil {
			return err
		}
		reachable, err := reachableAt(netip.AddrPortFrom(at.Addr(), bound.port))
		if err != nil {
			return err
		}
		m.Addresses = append(m.Addresses, reachable...)
		listeners = append(listeners, bound)
	}

	if m.raw() {
		serving.Go(func() { m.admitRaw(ctx) })
		return nil
	}
	if m.Bootstrap != socketBootstrap {
		listeners = listeners[:1] // The clients of all of a worker's listeners wait in one queue.
	}
	for _, bound := range listeners {
		server := bootstrap.Server[link]{Accept: bound.accept, Greet: m.greet, Admit: m.admit}
		serving.Go(func() { server.Serve(ctx) })
	}
	return nil
}

// admit makes the connection for a client that has passed the handshake.
func (m *manager) admit(l link, own, peer bootstrap.Greeting) error {
	_, err := m.newConn(l, own, peer)
	return err
}

// bind listens at one address until ctx ends. Any goroutine that it starts is counted in serving.
func (m *manager) bind(ctx context.Context, at netip.AddrPort, serving *sync.WaitGroup) (listener, error) {
	if m.Bootstrap == socketBootstrap {
		return m.bindSocket(ctx, at, serving)
	}
	return m.bindUCXListener(ctx, at)
}

func (m *manager) bindSocket(ctx context.Context, at netip.AddrPort, serving *sync.WaitGroup) (listener, error) {
	socket, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(at))
	if errors.Is(err, syscall.EADDRINUSE) {
		return listener{}, ops.Errorf(ops.Busy, "%v (port 0 takes any free one)", err)
	}
	if err != nil {
		return listener{}, ops.Errorf(ops.Invalid, "%v", err)
	}
	serving.Go(func() {
		<-ctx.Done()
		_ = socket.Close()
	})
	accept := func() (link, error) {
		client, err := socket.Accept()
		return &socketLink{Conn: client, worker: m.worker}, err
	}
	return listener{port: socket.Addr().(*net.TCPAddr).AddrPort().Port(), accept: accept}, nil
}

func (m *manager) bindUCXListener(ctx context.Context, at netip.AddrPort) (listener, error) {
	if err := checkFamily(at); err != nil {
		return listener{}, err
	}
	port, err := m.worker.Listen(at)
	if err != nil {
		failed := failure(err, "listen on %v", at)
		if failed.Code != ops.Busy {
			m.explain(ctx, failed, at.Addr())
		}
		return listener{}, failed
	}
	accept := func() (link, error) {
		endpoint, err := m.worker.Accept(ctx)
		if err != nil {
			return nil, err
		}
		return newStreamLink(endpoint), nil
	}
	return listener{port: port, accept: accept}, nil
}
