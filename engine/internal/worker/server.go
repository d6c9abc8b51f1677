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

	"scenariorunner/native/scratch"
	"scenariorunner/native/stack/watch"
	"scenariorunner/ops"
)

// server is a worker's end of the protocol. It reads, handles and answers on one thread.
type server struct {
	contract *Contract
	call     *call

	// The streams lead from and to the parent. The lock [call.asking] guards them.
	in, out *os.File
	reader  *bufio.Reader
	writer  *bufio.Writer
	encoder *gob.Encoder
	decoder *gob.Decoder

	// loaded holds the versions of the libraries that the parent has been told of.
	loaded map[string]string
}

func newServer(contract *Contract, settings ops.Settings, in, out *os.File) *server {
	s := &server{
		contract: contract,
		in:       in,
		out:      out,
		reader:   bufio.NewReader(in),
		writer:   bufio.NewWriter(out),
		loaded:   map[string]string{},
	}
	s.encoder = gob.NewEncoder(s.writer)
	s.decoder = gob.NewDecoder(s.reader)
	s.call = &call{backends: contract.Set, settings: settings, table: newTable(), layouts: layouts{}, ask: s.ask}
	return s
}

// warmUp does the work that no step should pay for. Its error says why the worker cannot serve.
func (s *server) warmUp() error {
	if s.call.settings.OnGPU {
		_, _ = s.call.Device() // A context takes long to make. The first step that asks for the device gets any error.
	}
	return s.contract.Inspect(s.call, ops.Started, nil)
}

// serve answers requests until its input ends.
func (s *server) serve() error {
	s.call.asking.Lock()
	var request Request
	awake := staysAwake(s.call.settings)
	for {
		if awake && s.reader.Buffered() == 0 {
			pollBriefly(s.in)
		}
		request = Request{} // Gob sends no zero fields, so the last request's values would stay.
		err := s.decoder.Decode(&request)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("read a request: %w", err)
		}
		if err := s.answer(request); err != nil {
			return err
		}
	}
}

// answer carries out one request. It is called with [call.asking] held, and frees that lock only during the work.
// Its error is the protocol's, and ends the worker.
func (s *server) answer(request Request) error {
	c := s.call
	c.begin(request)

	// The arguments of a handler follow its request on the stream.
	var handler ops.Handler
	var args reflect.Value
	if request.Verb == Handle {
		handler = s.contract.handlers[request.Handler]
		args = reflect.New(handler.Signature().Args)
		if err := s.decoder.DecodeValue(args); err != nil {
			return fmt.Errorf("read the arguments of %s: %w", handler.Signature().Name, err)
		}
	}

	// The lock is free during the work, so that a handler can ask the parent questions.
	c.asking.Unlock()
	var result any
	var culprit *entry
	var failure error
	switch request.Verb {
	case Kill:
		killPrograms()
		return unix.Kill(os.Getpid(), unix.SIGKILL)
	case Exit:
		killPrograms()
		os.Exit(0)
	case Stop:
		c.asking.Lock()
		return freeze(s.in, s.out)
	case Handle:
		result, failure = c.handle(handler, args)
		failure = s.contract.Inspect(c, ops.Handled, failure)
	default:
		culprit, failure = c.manageResources(request)
		failure = s.contract.Inspect(c, ops.Tidied, failure)
	}
	c.asking.Lock()

	// The failure of a resource is reported at the step that made the resource.
	if culprit != nil {
		c.reply.Site = culprit.site
	}
	if failure != nil {
		c.reply.Error = ops.Classify(failure)
		result = nil
	}
	return s.sendReply(result)
}

// manageResources carries out a verb that works on the table of resources. It gives the entry that failed.
func (c *call) manageResources(request Request) (*entry, error) {
	switch request.Verb {
	case EndRound:
		return c.table.endRound(request.Mark, request.Lane)
	case Settle:
		return c.await(c.table.settle)
	case Drain:
		original := request.Draining
		return c.await(func(deadline time.Time) (*entry, error) { return c.table.drain(original, deadline) })
	case EndCase:
		return c.endCase()
	case Audit:
		c.table.auditActivities(request.Waits, c.Deadline())
		c.table.auditWatches()
	case CheckWatches:
		c.table.auditWatches()
		c.reply.IfLost = c.table.takeFaults()
	case Ping:
	}
	return nil, nil
}

// endCase releases everything, and gives the worker a new table for its next case.
func (c *call) endCase() (*entry, error) {
	c.backends.EndCase(c)
	releasedAll, culprit, err := c.table.endCase()
	c.table.auditWatches() // A buffer that could not be released has guards too.
	if !releasedAll {
		c.reply.Unfit = true
	}
	c.reply.Faults = c.table.takeFaults()
	c.table = newTable()
	return culprit, err
}

// sendReply adds the handles that have ended, the faults and the newly loaded libraries to the reply.
// It sends the reply, followed by the result unless that is nil.
func (s *server) sendReply(result any) error {
	reply, table := &s.call.reply, s.call.table
	reply.Ended = table.ended
	table.ended = nil
	reply.Opened, reply.Closed = table.takeRequestNews()
	reply.Faults = append(reply.Faults, table.takeFaults()...)
	reply.IfLost = append(reply.IfLost, table.ifLost()...)
	reply.Loaded = s.contract.NewlyLoaded(s.loaded)

	if err := s.encoder.Encode(reply); err != nil {
		return err
	}
	if result != nil {
		if err := s.encoder.Encode(result); err != nil {
			return fmt.Errorf("send a result: %w", err)
		}
	}
	return s.writer.Flush()
}

// exitOnHangUp ends the worker when its parent is gone or has given up on it, even behind
// a launcher, where no signal reaches. In the middle of a request, it first reports where it is stuck.
func (s *server) exitOnHangUp(fd int) {
	for {
		const noTimeout = -1
		_, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLRDHUP}}, noTimeout)
		if !errors.Is(err, unix.EINTR) {
			break
		}
	}
	// The server holds the lock between requests, so the lock is free only during one.
	inRequest := s.call.asking.TryLock()
	s.contract.Stop()
	if inRequest {
		const exitStatus = 0
		watch.Hang(exitStatus)
	}
	scratch.RemoveGuarded()
	os.Exit(0)
}
