package worker

import (
	"errors"
	"os"
	"time"

	"scenariorunner/engine/internal/clock"
)

// pipes are the parent's ends of a worker's input and output, under a deadline of [clock].
type pipes struct {
	in, out  *os.File
	deadline time.Time
}

func (p *pipes) setDeadline(deadline time.Time) {
	p.deadline = deadline
	realTime := time.Now().Add(clock.Until(deadline))
	// Setting a deadline fails only on a closed pipe, and then so does the read or the write.
	_ = p.in.SetWriteDeadline(realTime)
	_ = p.out.SetReadDeadline(realTime)
}

// timedOutEarly reports whether err is a timeout that only a pause of the run has caused.
func (p *pipes) timedOutEarly(err error) bool {
	return errors.Is(err, os.ErrDeadlineExceeded) && clock.Until(p.deadline) > 0
}

func (p *pipes) Read(data []byte) (int, error) {
	for {
		n, err := p.out.Read(data)
		if !p.timedOutEarly(err) {
			return n, err
		}
		p.setDeadline(p.deadline)
	}
}

func (p *pipes) Write(data []byte) (int, error) {
	written := 0
	for {
		n, err := p.in.Write(data[written:])
		written += n
		if !p.timedOutEarly(err) {
			return written, err
		}
		p.setDeadline(p.deadline)
	}
}
