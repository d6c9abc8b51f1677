package worker

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"sync"
	"time"

	"scenariorunner/engine/internal/clock"
	"scenariorunner/ops"
)

// defaultGrace is the default of [Contract.Grace].
const defaultGrace = 5 * time.Second

// Process is the parent's end of one worker. Its calls must not overlap.
type Process struct {
	Log *Log
	// Banner is the text that a launcher printed before the worker's greeting.
	Banner string
	// Libraries holds the version of each library that the worker has loaded, by back end.
	// A later load makes a new map, so a caller may keep this map.
	Libraries map[string]string

	contract *Contract
	// specKey is the worker's [Spec] in JSON.
	specKey string
	// cmd is the worker, or its launcher if launched.
	cmd      *exec.Cmd
	launched bool
	// exited is closed once cmd has been reaped.
	exited chan struct{}
	// forgetContext keeps the end of the pool's context from killing the worker.
	forgetContext func() bool
	// awake says that the parent polls for a reply before it sleeps.
	awake bool
	// stopped says that the worker is frozen.
	stopped bool

	pipes   pipes
	logPipe *os.File
	reader  *bufio.Reader
	writer  *bufio.Writer
	encoder *gob.Encoder
	decoder *gob.Decoder

	// request and reply belong to the call under way. As locals, gob would move them to the heap.
	request Request
	reply   Reply
	// piece holds part of a file on its way to the worker.
	piece []byte

	// signalMu guards reaped. It keeps a signal from reaching a process that has taken the id of the reaped worker.
	signalMu sync.Mutex
	reaped   bool
}

// Call sends a request and waits for the reply. For the verb Handle, args and result
// point to the handler's structs; for other verbs h, args and result are nil. Any error is a [*Lost].
func (p *Process) Call(request Request, h ops.Handler, args, result any) (Reply, error) {
	start := clock.Now()
	p.pipes.setDeadline(start.Add(p.patience(request, h)))
	p.request = request
	p.reply = Reply{}
	if h != nil {
		index, listed := p.contract.handlerIndex[h]
		if !listed {
			panic(fmt.Sprintf("%s is not among the Parts of its op", h.Signature().Name))
		}
		p.request.Handler = index
	}

	err := p.exchange(args, start.Add(request.Limit))
	if err == nil && h != nil && p.reply.Error == nil {
		err = p.decoder.Decode(result)
	}
	if err != nil {
		return p.reply, p.lose(err)
	}

	p.Log.flushToCopy()
	if p.reply.Loaded != nil {
		maps.Copy(p.reply.Loaded, p.Libraries)
		p.Libraries = p.reply.Loaded
	}
	return p.reply, nil
}

// patience is how long the parent waits for a reply. A worker that watches
// the deadline itself gets some grace, in which to say that it has timed out.
func (p *Process) patience(request Request, h ops.Handler) time.Duration {
	keepsOwnTime := request.Verb.waits() || h != nil && h.Signature().Waits
	if !keepsOwnTime {
		return request.Limit
	}
	extended := request.Limit + cmp.Or(p.contract.Grace, defaultGrace)
	return max(request.Limit, extended) // The sum may overflow.
}

// exchange sends p.request, and answers the worker's questions until p.reply holds the reply.
// deadline is the end of the call's time, as the worker is told it.
func (p *Process) exchange(args any, deadline time.Time) error {
	if p.stopped {
		// A stopped worker cannot answer. This waits for the deadline, or for the worker's death.
		_, err := p.reader.Peek(1)
		return err
	}
	if err := p.send(&p.request, args); err != nil {
		return err
	}
	if p.awake {
		pollBriefly(p.pipes.out)
	}
	for {
		if err := p.decoder.Decode(&p.reply); err != nil {
			return err
		}
		asked := p.reply.Question
		if asked == nil {
			return nil
		}
		p.reply = Reply{} // Gob leaves out what is zero, so it would keep the question.
		if err := p.respond(*asked, args, deadline); err != nil {
			return err
		}
	}
}

// send writes a request, followed by its arguments if it has any.
func (p *Process) send(request *Request, args any) error {
	if err := p.encoder.Encode(request); err != nil {
		return err
	}
	if args != nil {
		if err := p.encoder.Encode(args); err != nil {
			return err
		}
	}
	return p.writer.Flush()
}
