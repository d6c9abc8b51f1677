package model

// queue holds the unmatched messages to one side, and the unmatched receives of that side. There is a queue for the
// tagged messages of each connection, and one for active messages. A new message takes the oldest receive that
// matches it, and a new receive the oldest message, so timing has no say in which two meet.
type queue struct {
	messages []*message
	receives []*pendingReceive
}

// message is a message that has been sent. For an active message, the action's tag is its id.
type message struct {
	action
	// data is the fill of the message's bytes, or the number that it carries.
	data string
	// request names the send's request.
	request string
}

// pendingReceive is a receive whose steps are still to be written. They depend on which message it gets, if any.
type pendingReceive struct {
	action
	// source holds the arguments that say where the receive looks for a message.
	source string
	// place is the block that is kept for the receive's steps.
	place *block
}

// matches reports whether a receive or a probe matches a message's tag.
func (a action) matches(sent *message) bool {
	differingBits := a.tag ^ sent.tag
	return differingBits&^a.ignored == 0
}

// plainReceive gives the plainest receive that takes the message, if that is the oldest of its queue.
func (sent *message) plainReceive() action {
	a := action{verb: receive, by: sent.by.other(), link: sent.link, tag: sent.tag, local: sent.remote}
	if sent.isActive() {
		a.verb = receiveActive
	}
	return a
}

func (r *pendingReceive) op() string {
	if r.isActive() {
		return "ucx.am_recv"
	}
	return "ucx.recv"
}

// queueTo gives the queue to one side that an action uses. It opens the action's connection if need be.
func (m *model) queueTo(to side, a action) *queue {
	if a.isActive() {
		return &m.active[to]
	}
	return &m.link(a.link).tagged[to]
}

// queuesTo lists all the queues to one side.
func (m *model) queuesTo(to side) []*queue {
	queues := []*queue{&m.active[to]}
	for _, l := range m.openLinks() {
		queues = append(queues, &l.tagged[to])
	}
	return queues
}
