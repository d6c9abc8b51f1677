package bootstrap

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"
)

const (
	// maxWaiting bounds the handshakes in progress. One more drops the oldest,
	// so that silent clients cannot keep a real client out.
	maxWaiting = 128
	// patience is the time that a client has for its whole handshake.
	patience = 10 * time.Second
	// retryPause follows a failure to accept, such as a shortage of file descriptors.
	retryPause = 20 * time.Millisecond
)

// Server answers handshakes on links of type L. Its functions are called concurrently.
type Server[L io.ReadWriteCloser] struct {
	// Accept waits for a client, or for the end of Serve's context. Closing a
	// link, which may happen twice, must interrupt its Read.
	Accept func() (L, error)
	// Greet gives the greeting for a new connection.
	Greet func() Greeting
	// Admit makes this end of the connection, for a client that has passed the handshake.
	Admit func(link L, own, peer Greeting) error
}

// pendingHandshake is a handshake in progress. drop ends it, and its ctx.
type pendingHandshake struct {
	ctx  context.Context
	drop context.CancelFunc
}

func (h pendingHandshake) ended() bool { return h.ctx.Err() != nil }

// Serve returns when ctx has ended and every link is closed.
func (s Server[L]) Serve(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	var pending []pendingHandshake
	for ctx.Err() == nil {
		link, err := s.Accept()
		if err != nil {
			select {
			case <-ctx.Done():
			case <-time.After(retryPause):
			}
			continue
		}

		// Make room for the new client.
		pending = slices.DeleteFunc(pending, pendingHandshake.ended)
		if len(pending) >= maxWaiting {
			pending[0].drop()
		}

		clientCtx, drop := context.WithTimeout(ctx, patience)
		pending = append(pending, pendingHandshake{ctx: clientCtx, drop: drop})
		running.Go(func() {
			defer drop()
			// A handshake that fails is the client's to report.
			_ = Within(clientCtx, link, func() error { return s.answer(link) })
		})
	}
}

// Within runs a handshake, and closes its link when the handshake returns or ctx ends.
func Within(ctx context.Context, link io.Closer, handshake func() error) error {
	closeLink := func() { _ = link.Close() }
	defer closeLink()
	stopWatching := context.AfterFunc(ctx, closeLink)
	defer stopWatching()
	return handshake()
}

// answer is the server's side of one handshake.
func (s Server[L]) answer(link L) error {
	peer, _, err := readGreeting(link)
	if err != nil {
		return err
	}
	own := s.Greet()
	challenge, err := own.write(link)
	if err != nil {
		return err
	}
	// The client confirms by sending the seal back. No recording of an earlier handshake holds this seal.
	if err := expect(link, challenge[:]); err != nil {
		return err
	}
	verdict := admitted
	if peer.PeerErrors != own.PeerErrors || s.Admit(link, own, peer) != nil {
		verdict = refused
	}
	_, err = link.Write([]byte{verdict})
	return err
}
