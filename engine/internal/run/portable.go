package run

import (
	"slices"

	"scenariorunner/engine/internal/eval"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// portables holds what the runner knows of each [ops.Portable] that has not been released.
// The execution's mutex guards it.
type portables map[ops.Handle]*portable

type portable struct {
	description []byte
	// holders lists the workers that have been sent it.
	holders []holder
}

type holder struct {
	proc   *proc
	worker *worker.Process
}

// offer adds to a request the descriptions that its worker lacks, and the originals that have ended since its last.
func (all portables) offer(request *worker.Request, p *proc, uses []eval.Use) {
	request.Ended, p.ended = p.ended, nil
	for _, use := range uses {
		if original := all[use.Object.Handle]; use.Copied && original != nil && !slices.Contains(original.holders, holder{p, p.worker}) {
			original.holders = append(original.holders, holder{p, p.worker})
			request.Originals = append(request.Originals, worker.Original{Handle: use.Object.Handle, Description: original.description})
		}
	}
}

// note takes up what a reply tells of its process's originals.
func (all portables) note(reply worker.Reply) {
	for _, original := range reply.Originals {
		all[original.Handle] = &portable{description: original.Description}
	}
	for _, handle := range reply.Ended {
		for _, h := range all[handle].holders {
			h.proc.ended = append(h.proc.ended, handle)
		}
		delete(all, handle)
	}
}
