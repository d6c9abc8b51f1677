package run

import (
	"slices"

	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// portables holds what the runner knows of each [ops.Portable] that has not been released.
// The execution's mutex guards it.
type portables map[ops.Handle]*portable

type portable struct {
	description []byte
	// owner holds it, since a step of this lane.
	owner holder
	lane  string
	// holders lists the workers that have been sent it.
	holders []holder
}

type holder struct {
	proc   *proc
	worker *worker.Process
}

// offer adds to a request the descriptions that its worker lacks, and the originals that have ended since its last.
func (all portables) offer(request *worker.Request, p *proc, uses []yamleval.Use) {
	request.Ended, p.ended = p.ended, nil
	for _, use := range uses {
		if original := all[use.Object.Handle]; use.Copied && original != nil && !slices.Contains(original.holders, holder{p, p.worker}) {
			original.holders = append(original.holders, holder{p, p.worker})
			request.Originals = append(request.Originals, worker.Original{Handle: use.Object.Handle, Description: original.description})
		}
	}
}

// note takes up what a reply tells of its process's originals.
func (all portables) note(reply worker.Reply, p *proc, lane string) {
	for _, original := range reply.Originals {
		all[original.Handle] = &portable{description: original.Description, owner: holder{p, p.worker}, lane: lane}
	}
	for _, handle := range reply.Ended {
		for _, h := range all[handle].holders {
			h.proc.ended = append(h.proc.ended, handle)
		}
		delete(all, handle)
	}
}

// drain drains the originals that are about to be released, as [ops.Draining] says. It gives the reply that failed, and whose it is.
func (l *lane) drain(ending func(ops.Handle, *portable) bool) (reply worker.Reply, from *proc, err error) {
	l.mu.Lock()
	asked := map[ops.Handle][]holder{}
	for handle, original := range l.portables {
		if len(original.holders) > 0 && ending(handle, original) {
			asked[handle] = append([]holder{original.owner}, original.holders...)
		}
	}
	l.mu.Unlock()
	for handle, holders := range asked {
		for n, h := range holders {
			// To wait for a step of another item could be to wait for this one.
			if n > 0 && !h.proc.idle() {
				continue
			}
			answers := false
			l.inTurn([]*proc{h.proc}, func() {
				if answers = h.proc.worker == h.worker && !h.worker.Stopped(); answers {
					reply, err = l.send(h.proc, worker.Request{Verb: worker.Drain, Limit: l.limit(), Draining: handle}, nil, nil, nil)
				}
			})
			if err != nil {
				return reply, h.proc, err
			} else if n == 0 && !answers {
				break
			}
		}
	}
	return reply, nil, nil
}

// idle reports whether no item of a parallel step has the process.
func (p *proc) idle() bool {
	free := p.turn.TryLock()
	if free {
		p.turn.Unlock()
	}
	return free
}
