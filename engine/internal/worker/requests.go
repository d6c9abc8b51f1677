package worker

import (
	"slices"

	"scenariorunner/ops"
)

// mostFollowed is how many open requests a worker follows for the case's timeline.
// Each reply looks at them all, so without a limit a long burst of requests would take quadratic time.
const mostFollowed = 256

// followedRequest is an open request whose end the runner is to be told of.
type followedRequest struct {
	entry   *entry
	request ops.Request
	// announced says that the runner has been told of the request.
	announced bool
}

// follow adds a new entry to the followed requests, if it is a request and there is room.
func (t *table) follow(e *entry) {
	request, isRequest := e.resource.(ops.Request)
	if isRequest && len(t.followed) < mostFollowed {
		t.followed = append(t.followed, followedRequest{entry: e, request: request})
	}
}

// takeRequestNews gives the handles of the requests that have been opened and closed since the last reply.
// A request that has opened and closed since then is in neither list.
func (t *table) takeRequestNews() (opened, closed []uint64) {
	t.followed = slices.DeleteFunc(t.followed, func(f followedRequest) bool {
		isClosed := f.entry.released || !f.request.IsOpen()
		if isClosed && f.announced {
			closed = append(closed, f.entry.id)
		}
		return isClosed
	})
	for i := range t.followed {
		if f := &t.followed[i]; !f.announced {
			f.announced = true
			opened = append(opened, f.entry.id)
		}
	}
	return opened, closed
}
