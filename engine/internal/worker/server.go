package worker

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"time"

	"golang.org/x/sys/unix"

	"scenariorunner/ops"
)

// server is a worker's end of the protocol. It reads, handles and answers on one thread.
type server struct {
	program *Program
	call    *call
	in, out *os.File
	reader  *bufio.Reader
	writer  *bufio.Writer
	encoder *gob.Encoder
	decoder *gob.Decoder
	// loaded holds the versions that have been told.
	loaded map[string]string
}

func newServer(p *Program, settings ops.Settings, in, out *os.File) *server {
	s := &server{program: p, in: in, out: out, reader: bufio.NewReader(in), writer: bufio.NewWriter(out), loaded: map[string]string{}}
	s.encoder, s.decoder = gob.NewEncoder(s.writer), gob.NewDecoder(s.reader)
	s.call = &call{backends: p.Set, settings: settings, table: newTable(), layouts: layouts{}, ask: s.ask}
	return s
}

func (s *server) serve() error {
	s.call.asking.Lock()
	var request Request
	for {
		request = Request{} // Gob leaves out what is zero.
		if err := s.decoder.Decode(&request); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("read a request: %w", err)
		}
		if err := s.answer(request); err != nil {
			return err
		}
	}
}

func (s *server) answer(request Request) error {
	c := s.call
	c.begin(request)
	var h ops.Handler
	var args reflect.Value
	if request.Verb == Handle {
		h = s.program.handlers[request.Handler]
		args = reflect.New(h.Signature().Args)
		if err := s.decoder.DecodeValue(args); err != nil {
			return fmt.Errorf("read the arguments of %s: %w", h.Signature().Name, err)
		}
	}
	var result any
	var failed *entry
	var err error
	c.asking.Unlock()
	switch request.Verb {
	case Handle:
		result, err = c.handle(h, args)
	case EndRound:
		failed, err = c.table.endRound(request.Mark, request.Lane)
	case Settle:
		failed, err = c.await(c.table.settle)
	case Drain:
		failed, err = c.await(func(deadline time.Time) (*entry, error) { return c.table.drain(request.Draining, deadline) })
	case EndCase:
		var whole bool
		whole, failed, err = c.table.endCase()
		c.table.auditWatches() // What could not be released has guards too.
		c.reply.Unfit, c.reply.Faults = !whole, c.table.faults
		c.table = newTable()
	case Audit:
		c.table.auditActivities(request.Waits, c.Deadline())
		c.table.auditWatches()
	case CheckWatches:
		c.reply.IfLost = c.table.damage()
	case Ping:
	case Kill:
		killPrograms()
		return unix.Kill(os.Getpid(), unix.SIGKILL)
	case Exit:
		killPrograms()
		os.Exit(0)
	case Stop:
		c.asking.Lock()
		return freeze(s.in, s.out)
	}
	after := ops.Tidied
	if request.Verb == Handle {
		after = ops.Handled
	}
	err = s.program.Inspect(c, after, err)
	c.asking.Lock()
	if failed != nil {
		c.reply.Site = failed.site
	}
	if err != nil {
		c.reply.Error, result = ops.Classify(err), nil
	}
	c.reply.Ended, c.table.ended = c.table.ended, nil
	c.reply.Faults, c.table.faults = append(c.reply.Faults, c.table.faults...), nil
	c.reply.IfLost = append(c.reply.IfLost, c.table.ifLost()...)
	c.reply.Loaded = s.program.NewlyLoaded(s.loaded)
	if err := s.encoder.Encode(&c.reply); err != nil {
		return err
	}
	if result != nil {
		if err := s.encoder.Encode(result); err != nil {
			return fmt.Errorf("send a result: %w", err)
		}
	}
	return s.writer.Flush()
}
