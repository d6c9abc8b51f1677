package worker

import (
	"errors"
	"os"
	"time"

	"scenariorunner/engine/internal/clock"
)

// pipes are the parent's ends of a worker's streams, under a deadline of [clock].
type pipes struct {
	in, out  *os.File
	deadline time.Time
}

func (p *pipes) setDeadline(deadline time.Time) {
	p.deadline = deadline
	at := time.Now().Add(clock.Until(deadline))
	// These fail only on a closed pipe, and then so does the call.
	_, _ = p.in.SetWriteDeadline(at), p.out.SetReadDeadline(at)
}

// early reports whether err is a timeout that a pause has brought on, and then sets the deadline again.
func (p *pipes) early(err error) bool {
	if !errors.Is(err, os.ErrDeadlineExceeded) || clock.Until(p.deadline) <= 0 {
		return false
	}
	p.setDeadline(p.deadline)
	return true
}

func (p *pipes) Read(data []byte) (int, error) {
	for {
		if n, err := p.out.Read(data); !p.early(err) {
			return n, err
		}
	}
}

func (p *pipes) Write(data []byte) (written int, err error) {
	for {
		n, err := p.in.Write(data[written:])
		if written += n; !p.early(err) {
			return written, err
		}
	}
}
