package ucx

import (
	"context"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	native "scenariorunner/native/ucx"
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
	// settled either hands the socket on or closes it, whichever comes first.
	settled sync.Once
}

// Close interrupts a Read, even if the socket has become a lifeline and so stays open.
func (l *socketLink) Close() error {
	l.settled.Do(func() { _ = l.Conn.Close() })
	return l.SetDeadline(time.Now())
}

func (l *socketLink) endpoint(peer bootstrap.Greeting) (*native.Endpoint, lifeline, error) {
	if len(peer.Worker) == 0 {
		return nil, lifeline{}, bootstrap.ErrMalformed
	}
	endpoint, err := l.worker.Connect(peer.Worker)
	if err != nil {
		return nil, lifeline{}, err
	}
	var line lifeline
	l.settled.Do(func() { line.socket = l.Conn.(*net.TCPConn) })
	return endpoint, line, nil
}

// streamLink is the stream of an endpoint that UCX's own listener has made.
type streamLink struct {
	stream *native.Endpoint
	// unread holds bytes that UCX has delivered and Read has not given out yet.
	unread []byte
	// ctx ends when the link is closed, and so interrupts a Read or a Write.
	ctx     context.Context
	stop    context.CancelFunc
	wiredUp bool
	// heard says that the other end has sent something.
	heard atomic.Bool
	// settled either hands the endpoint on or closes it, whichever comes first.
	settled sync.Once
}

func newStreamLink(e *native.Endpoint) *streamLink {
	ctx, stop := context.WithCancel(context.Background())
	return &streamLink{stream: e, ctx: ctx, stop: stop}
}

func (l *streamLink) Read(p []byte) (int, error) {
	if len(l.unread) == 0 {
		delivered, err := l.stream.Read(l.ctx)
		if err != nil {
			return 0, err
		}
		l.unread = delivered
	}
	n := copy(p, l.unread)
	if n > 0 {
		l.heard.Store(true)
	}
	l.unread = l.unread[n:]
	return n, nil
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

// Close does not flush to a peer that has never answered. That flush could not
// end, and UCX 1.13 aborts if it finds a pending flush when the worker ends.
func (l *streamLink) Close() error {
	l.stop()
	l.settled.Do(func() {
		force := !l.heard.Load()
		l.stream.Close(l.ctx, force)
	})
	return nil
}

func (l *streamLink) endpoint(bootstrap.Greeting) (*native.Endpoint, lifeline, error) {
	handedOn := false
	l.settled.Do(func() { handedOn = true })
	if !handedOn {
		return nil, lifeline{}, net.ErrClosed
	}
	return l.stream, lifeline{}, nil
}

// dial opens a link to a manager that has the same bootstrap.
func (m *manager) dial(ctx context.Context, to netip.AddrPort) (link, error) {
	if m.Bootstrap == socketBootstrap {
		socket, err := new(net.Dialer).DialContext(ctx, "tcp", to.String())
		return &socketLink{Conn: socket, worker: m.worker}, err
	}
	endpoint, err := m.dialListener(to)
	if err != nil {
		return nil, err
	}
	return newStreamLink(endpoint), nil
}

// dialListener makes an endpoint to one of UCX's own listeners.
func (m *manager) dialListener(to netip.AddrPort) (*native.Endpoint, error) {
	if err := checkFamily(to); err != nil {
		return nil, err
	}
	return m.worker.Dial(to)
}
