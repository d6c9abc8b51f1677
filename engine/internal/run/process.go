package run

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// process is one named process of a case. It gets a worker when a step first needs it,
// and a new worker when a step comes to it after its worker has ended.
type process struct {
	name string
	// mayDie keeps the death of the process from failing the case.
	mayDie atomic.Bool
	// endedOriginals holds the originals whose end the process has yet to be told of. [runningCase.mu] guards it.
	endedOriginals []ops.Handle
	// dump holds the lines of its worker's dump of goroutines, under -v. [runningCase.dumpMu] guards it.
	dump []string

	// turn and calling guard the worker and all fields below. A parallel item holds turn for a whole step.
	// Within a step, each call holds calling, since the calls of a coordinator may overlap.
	turn, calling sync.Mutex
	worker        *worker.Process
	// lastID is the newest handle. The handles up to staleUpTo belonged to workers that have ended.
	lastID, staleUpTo uint64
	// unfit keeps the worker from serving another case.
	unfit bool
	// salvaged says that the worker has released all that a failed case had left in it.
	salvaged bool
	// deviceFaulted says that a step has met a fault of the worker's device.
	deviceFaulted bool
	// libraries tells which libraries have served the process.
	libraries libraryUse
	// ifLost holds the failures that stand if the worker ends now.
	ifLost []worker.Fault
	// lostFaults holds those failures of the workers that have ended.
	lostFaults []worker.Fault
	// past is the output of the workers that have ended.
	past pastOutput
	// transcript takes the whole output of all its workers. It is nil if nothing wants that.
	transcript *transcript
}

// hasHandles reports whether the current worker has given out any handle, and so may hold resources.
func (p *process) hasHandles() bool {
	return p.lastID > p.staleUpTo
}

// isIdle reports whether no parallel item has a step in the process.
func (p *process) isIdle() bool {
	free := p.turn.TryLock()
	if free {
		p.turn.Unlock()
	}
	return free
}

// process gives the named process, which may have no worker yet.
func (c *runningCase) process(name string) *process {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.processes {
		if p.name == name {
			return p
		}
	}
	p := &process{name: name}
	c.processes = append(c.processes, p)
	return p
}

// processesSoFar gives [runningCase.processes] to a caller beside which other lanes may run.
func (c *runningCase) processesSoFar() []*process {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clip(c.processes)
}

// ask is send for a request that runs no handler.
func (l *lane) ask(p *process, request worker.Request) (worker.Reply, error) {
	return l.send(p, request, nil, nil, nil)
}

// send makes one call to a process that has a worker. Its error is an [*ops.Error].
func (l *lane) send(p *process, request worker.Request, h ops.Handler, args, result any) (worker.Reply, error) {
	request.Proc = p.name
	request.LastID = p.lastID
	request.Lane = l.path
	if l.isParallel() {
		stop := p.worker.KillWhen(l.abandoned)
		defer stop()
	}
	reply, err := p.worker.Call(request, h, args, result)
	if err != nil {
		return reply, l.lose(p, err)
	}

	p.noteReply(reply)
	for _, handle := range reply.Closed {
		l.timeline.Closed(p.name, handle)
	}
	l.mu.Lock()
	l.portables.update(reply, p, l.path)
	l.keepNotes(reply.Notes)
	l.mu.Unlock()
	if reply.Error != nil {
		return reply, reply.Error
	}
	return reply, nil
}

// noteReply keeps the news that a reply has of its worker.
func (p *process) noteReply(reply worker.Reply) {
	p.lastID = reply.LastID
	p.libraries.loaded = p.worker.Libraries
	p.libraries.notePrograms(reply.LoadedByPrograms)
	p.ifLost = reply.IfLost
	if p.deviceFaulted {
		// The guards in a broken device cannot be read, which is no news.
		p.ifLost = slices.DeleteFunc(p.ifLost, func(f worker.Fault) bool { return f.Error.Code == ops.DeviceFault })
	}

	var code ops.Code
	if reply.Error != nil {
		code = reply.Error.Code
	}
	if code == ops.DeviceFault {
		p.deviceFaulted = true
	}
	// A step may expect these codes, but they leave the worker in a state that no other case should meet.
	if reply.Unfit || code == ops.Timeout || code == ops.DeviceFault {
		p.unfit = true
	}
}

// lose gives up a worker that has died unasked or has overrun, and gives the failure. err is a [*worker.Lost].
func (c *runningCase) lose(p *process, err error) *ops.Error {
	c.bury(p)
	c.lostProcess.Store(true)
	lost, _ := errors.AsType[*worker.Lost](err)
	c.timeline.Died(p.name, c.kindOfLoss(p, lost), nil)
	failure := &ops.Error{Code: ops.Crash, Title: lost.Title, Stack: lost.Stack}
	how := lost.How
	if lost.Overran {
		failure.Code = ops.Timeout
		how = "did not answer in time, and was killed"
	}
	failure.Message = fmt.Sprintf("the process %s %s", p.name, how)
	return failure
}

// kindOfLoss tells a crash from the runner's own kills, for the timeline.
func (c *runningCase) kindOfLoss(p *process, lost *worker.Lost) results.EventKind {
	switch {
	case lost.Overran:
		return results.Overrun
	case lost.Stack == nil && (p.mayDie.Load() || c.isInterrupted()):
		return results.Halt
	default:
		return results.Crash
	}
}

// bury gives up a worker that has ended, and keeps its output and its unseen failures.
func (c *runningCase) bury(p *process) {
	p.keepOutput()
	c.holdDump(p)
	p.lostFaults = append(p.lostFaults, p.ifLost...)
	p.ifLost = nil
	c.Pool.Put(p.worker, false)
	p.worker = nil
	p.staleUpTo = p.lastID
	p.unfit = false
	p.deviceFaulted = false
}

// thaw lets a process go on if it is stopped, so that it can be checked like any other.
func (c *runningCase) thaw(p *process) error {
	if p.worker == nil || p.worker.Exited() {
		return nil
	}
	if err := p.worker.Continue(c.defaultTimeout()); err != nil {
		return c.lose(p, err)
	}
	return nil
}
