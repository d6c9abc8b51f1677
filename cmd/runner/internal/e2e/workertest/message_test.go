package workertest

import (
	"fmt"
	"slices"

	"scenariorunner/ops"
)

// This file holds the model's actions on UCX's tagged messages.

// longMessage is a size whose send waits for its receive.
const longMessage = 40_000

// message is a send, whose buffer nothing changes until it is received.
type message struct {
	from *handle
	tag  int
	// request is "" where the send's name has ended with its round.
	request string
}

// tagCount is how many tags the messages of a scenario, or of a round, choose from.
const tagCount = 3

// firstTag gives the lowest tag of the next message. The tags of a round match no others.
func (m *model) firstTag() int {
	if m.rounds > 0 {
		return 1 + tagCount
	}
	return 1
}

func (m *model) receivable(sent *message) bool {
	ofThisRound := sent.tag >= m.firstTag() && sent.tag < m.firstTag()+tagCount
	return m.rounds == 0 || ofThisRound
}

// post adds a send. Only a send that is to fail waits.
func (m *model) post(sent *message, code ops.Code) {
	args := fmt.Sprintf("conn: %s_conn, tag: %d, buffer: %s, wait: %t",
		sent.from.proc, sent.tag, sent.from.name, code != ops.OK)
	m.step("ucx.send", args, code, keys("as: "+sent.request))
}

func (m *model) send() {
	b := m.pick("buffer")
	if b == nil {
		return
	}
	sent := &message{from: b, tag: m.firstTag() + m.IntN(tagCount), request: m.newName()}
	m.post(sent, okUnlessStale(b))
	if !b.stale() {
		m.inFlight = append(m.inFlight, sent)
	}
}

// sendForLater ends a round with a send that outlives the round.
func (m *model) sendForLater() *message {
	sent := &message{from: m.allocIn(m.anyProc(), m.anySize()), tag: 100, request: m.newName()}
	m.post(sent, ops.OK)
	sent.request = ""
	return sent
}

var otherProc = map[string]string{"main": "peer", "peer": "main"}

func (m *model) receive() {
	waiting := slices.DeleteFunc(slices.Clone(m.inFlight), func(sent *message) bool { return !m.receivable(sent) })
	if len(waiting) == 0 {
		return
	}
	// The oldest message with the chosen tag, on the chosen connection, must arrive.
	chosen := oneOf(m, waiting...)
	oldest := slices.IndexFunc(m.inFlight, func(sent *message) bool {
		return sent.tag == chosen.tag && sent.from.proc == chosen.from.proc
	})
	sent := m.inFlight[oldest]
	data := sent.from.data

	to := m.allocIn(otherProc[sent.from.proc], oneOf(m, len(data), len(data), m.anySize()))
	args := fmt.Sprintf("conn: %s_conn, tag: %d, buffer: %s", to.proc, sent.tag, to.name)
	code := outcome(len(data) > len(to.data), ops.Truncated)
	m.step("ucx.recv", args, code, func() string {
		copy(to.data, data)
		return fmt.Sprintf("expect: {length: %d, tag: %d}", len(data), sent.tag)
	})
	if code == ops.Truncated {
		m.refill(to) // Its content is now unknown.
	}

	m.inFlight = slices.Delete(m.inFlight, oldest, oldest+1)
	if sent.request != "" {
		m.step("ucx.wait", "request: "+sent.request, ops.OK, nil)
		m.comparePair(to, sent.from)
	}
}

func (m *model) cancel() {
	request := m.newName()
	m.step("ucx.recv", "conn: "+m.anyProc()+"_conn, tag: 99, wait: false", ops.OK, keys("as: "+request))
	m.step("ucx.test", "request: "+request, ops.OK, keys("expect: {done: false}"))
	m.step("ucx.cancel", "request: "+request, ops.OK, nil)
	m.step("ucx.wait", "request: "+request, ops.Canceled, nil)
}
