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
	// so that clients that say nothing cannot keep a real one out.
	maxWaiting = 128
	// patience is the time that a client has for its whole handshake.
	patience = 10 * time.Second
	// retryPause follows a failure to accept, as for want of descriptors.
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

// waiting is a handshake in progress.
type waiting struct {
	ctx  context.Context
	drop context.CancelFunc
}

// Serve returns when ctx has ended and every link is closed.
func (s Server[L]) Serve(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	var queue []waiting
	for ctx.Err() == nil {
		link, err := s.Accept()
		if err != nil {
			select {
			case <-ctx.Done():
			case <-time.After(retryPause):
			}
			continue
		}
		queue = slices.DeleteFunc(queue, func(w waiting) bool { return w.ctx.Err() != nil })
		if len(queue) >= maxWaiting {
			queue[0].drop()
		}
		var w waiting
		w.ctx, w.drop = context.WithTimeout(ctx, patience)
		queue = append(queue, w)
		running.Go(func() {
			defer w.drop()
			// What goes wrong is the client's to report.
			_ = Within(w.ctx, link, func() error { return s.answer(link) })
		})
	}
}

// Within runs a handshake, and closes its link when that returns or ctx ends.
func Within(ctx context.Context, link io.Closer, handshake func() error) error {
	defer func() { _ = link.Close() }()
	defer context.AfterFunc(ctx, func() { _ = link.Close() })()
	return handshake()
}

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
	// No recording of an earlier handshake holds this seal.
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
