package worker

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"scenariorunner/engine/internal/clock"
)

// linesOfFailedStart is how many lines of its output explain why a worker did not start, or a probe failed.
const linesOfFailedStart = 10

// introduce sends a hello, and waits for the greeting. After an error the worker is gone.
func (p *Process) introduce(h hello, limit time.Duration) (greeting, error) {
	answer, err := p.handshake(h, clock.Now().Add(limit))
	if err == nil {
		return answer, nil
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = fmt.Errorf("it did not answer within %s "+
			"(a launcher must pass standard input and output unbuffered, as srun -u does)", limit)
	}
	p.killAndWait()
	if output := Tail(p.Log.Text(), linesOfFailedStart); output != "" {
		err = fmt.Errorf("%w; it printed:\n%s", err, output)
	}
	p.Retire()
	return greeting{}, err
}

func (p *Process) handshake(h hello, deadline time.Time) (greeting, error) {
	p.pipes.setDeadline(deadline)
	// If the worker is gone already, the read below says how.
	_ = json.NewEncoder(&p.pipes).Encode(h)

	// All text before the marker is a launcher's banner. It need not end its last line.
	const longestBanner = 64 << 10
	var banner strings.Builder
	for banner.Len() < longestBanner {
		line, err := p.reader.ReadSlice('\n')
		before, after, greeted := strings.Cut(string(line), greetingMarker)
		banner.WriteString(before)
		p.Log.addBanner(before)
		switch {
		case greeted:
			p.Banner = strings.TrimSpace(p.Banner + "\n" + banner.String())
			return p.readGreeting(after)
		case errors.Is(err, os.ErrDeadlineExceeded):
			return greeting{}, err
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return greeting{}, fmt.Errorf("it %s before it was ready", p.Death().How)
		}
	}
	return greeting{}, errors.New("it prints text without end, and is no worker")
}

// readGreeting decodes the greeting whose line starts with the text.
func (p *Process) readGreeting(text string) (greeting, error) {
	// The greeting of a machine with many addresses is longer than the reader's buffer.
	if !strings.HasSuffix(text, "\n") {
		rest, _ := p.reader.ReadString('\n') // A line that is cut short does not decode.
		text += rest
	}
	var g greeting
	if err := json.Unmarshal([]byte(text), &g); err != nil {
		return greeting{}, fmt.Errorf("its greeting is damaged: %w", err)
	}
	return g, p.contract.checkGreeting(g)
}
