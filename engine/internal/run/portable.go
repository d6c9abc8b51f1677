package run

import (
	"slices"

	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// portables holds each [ops.Portable] that has not been released. [runningCase.mu] guards it.
type portables map[ops.Handle]*portable

// portable is the runner's record of an original, from which any worker can make a copy.
type portable struct {
	description []byte
	// within lists the resources whose release would end the original too.
	within []ops.Handle
	// ends lists the ends of an [ops.Linking] resource.
	ends []ops.Handle
	// owner holds the original, and lane is the path of the lane whose step made it.
	owner holder
	lane  string
	// copyHolders lists the workers that have been sent the description.
	copyHolders []holder
}

// holder is one worker of a process. The process may since have got another.
type holder struct {
	process *process
	worker  *worker.Process
}

func currentHolder(p *process) holder {
	return holder{process: p, worker: p.worker}
}

func (c *runningCase) hasOriginal(handle ops.Handle) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.portables[handle] != nil
}

// Ends implements [ops.Coordinator].
func (c *runningCase) Ends(link ops.Handle) []ops.Handle {
	c.mu.Lock()
	defer c.mu.Unlock()
	if original := c.portables[link]; original != nil {
		return original.ends
	}
	return nil
}

// offer adds to a request the descriptions that its worker lacks,
// and the originals that have ended since that worker's last request.
func (all portables) offer(request *worker.Request, p *process, uses []yamleval.Use) {
	request.Ended = p.endedOriginals
	p.endedOriginals = nil
	for _, use := range uses {
		handle := use.Object.Handle
		original := all[handle]
		if !use.Copied || original == nil || slices.Contains(original.copyHolders, currentHolder(p)) {
			continue
		}
		original.copyHolders = append(original.copyHolders, currentHolder(p))
		offered := worker.Original{Handle: handle, Description: original.description}
		request.Originals = append(request.Originals, offered)
	}
}

// update takes in a reply's news of the originals that its process has made and released.
func (all portables) update(reply worker.Reply, p *process, lane string) {
	for _, original := range reply.Originals {
		all[original.Handle] = &portable{
			description: original.Description,
			within:      original.Within,
			ends:        original.Ends,
			owner:       currentHolder(p),
			lane:        lane,
		}
	}
	for _, handle := range reply.Ended {
		for _, h := range all[handle].copyHolders {
			h.process.endedOriginals = append(h.process.endedOriginals, handle)
		}
		delete(all, handle)
	}
}

// failedRequest is a request of the runner's own that has gone wrong in a process.
type failedRequest struct {
	process *process
	reply   worker.Reply
	err     error
}

// drain drains the originals that are about to be released, as [ops.Draining] says. It gives nil if all goes well.
func (l *lane) drain(isEnding func(ops.Handle, *portable) bool) *failedRequest {
	// The records are copied, since the lock cannot be held during a request.
	l.mu.Lock()
	ending := map[ops.Handle]portable{}
	for handle, original := range l.portables {
		if len(original.copyHolders) > 0 && isEnding(handle, original) {
			ending[handle] = *original
		}
	}
	l.mu.Unlock()

	for handle, original := range ending {
		if failed := l.drainOriginal(handle, original); failed != nil {
			return failed
		}
	}
	return nil
}

// drainOriginal drains one original in its owner, and then each copy. Without its owner, no copy can drain.
func (l *lane) drainOriginal(handle ops.Handle, original portable) *failedRequest {
	answered, failed := l.drainIn(original.owner, handle)
	if !answered || failed != nil {
		return failed
	}
	for _, h := range original.copyHolders {
		// A step of another item may be waiting for this item, so waiting for that step could deadlock.
		if !h.process.isIdle() {
			continue
		}
		if _, failed := l.drainIn(h, handle); failed != nil {
			return failed
		}
	}
	return nil
}

// drainIn has one worker drain an original or its copies. A worker that has ended or is stopped is not asked.
func (l *lane) drainIn(h holder, handle ops.Handle) (answered bool, failed *failedRequest) {
	p := h.process
	l.inTurn([]*process{p}, func() {
		answered = p.worker == h.worker && !h.worker.Stopped()
		if !answered {
			return
		}
		reply, err := l.ask(p, worker.Request{Verb: worker.Drain, Limit: l.defaultTimeout(), Draining: handle})
		if err != nil {
			failed = &failedRequest{process: p, reply: reply, err: err}
		}
	})
	return answered, failed
}
