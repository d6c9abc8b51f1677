package workertest

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"scenariorunner/engine"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

var firstSeed = flag.Uint64("seed", 0, "the seed of the first scenario that is checked against the model")

// model writes a scenario step by step, and works out the outcome of each step.
//
// A round of repeat changes only the handles that it has made itself, so all its rounds are alike.
type model struct {
	*rand.Rand
	steps []string
	// named holds the handles that the next step can name, whether or not they have been released.
	named []*handle
	// inFlight holds the messages that have been sent and not received, oldest first.
	inFlight []*message
	// rounds is the count of the repeat being written, or 0.
	rounds int
	// serial is the number of the latest name.
	serial int
	// seen counts each op with each of its outcomes.
	seen map[string]int
}

// handle is anything that a scenario holds.
type handle struct {
	name, kind, proc string
	// The end of parent ends the handle too. The handle keeps uses busy.
	parent, uses   *handle
	ended, inRound bool

	// data is shared by all the buffers that lie in one allocation, their root.
	data   []byte
	root   *handle
	memory string
	// offset is from the root's start.
	offset int
	// scratch is a workspace's.
	scratch *handle
}

func (h *handle) within(other *handle) bool {
	return h != nil && (h == other || h.parent.within(other))
}

func (h *handle) stale() bool { return h != nil && (h.ended || h.parent.stale()) }

func (m *model) newName() string {
	m.serial++
	return fmt.Sprint("h", m.serial)
}

// hold completes a handle, and lets later steps name it.
func (m *model) hold(h handle) *handle {
	h.inRound = m.rounds > 0
	if h.name == "" {
		h.name = m.newName()
	}
	if h.root == nil {
		h.root = &h
	}
	m.named = append(m.named, &h)
	return &h
}

// success applies a step's effect to the model, and gives the keys that stand beside the step's op.
type success func() (keys string)

// keys gives the success of a step that has no effect on the model.
func keys(text string) success {
	return func() string { return text }
}

// step adds a step, which must end with the code. succeed may be nil, and is called only for the code ok.
func (m *model) step(op, args string, code ops.Code, succeed success) {
	m.seen[op+" "+string(code)]++
	beside := ""
	if code != ops.OK {
		beside = ", error: " + string(code)
	} else if succeed != nil {
		beside = ", " + succeed()
	}
	m.steps = append(m.steps, fmt.Sprintf("{%s: {%s}%s}", op, args, strings.TrimSuffix(beside, ", ")))
}

func okUnlessStale(h *handle) ops.Code { return outcome(false, "", h) }

// outcome gives stale if any handle is, else the code if the step is refused, else ok.
func outcome(refused bool, code ops.Code, taken ...*handle) ops.Code {
	switch {
	case slices.ContainsFunc(taken, (*handle).stale):
		return ops.Stale
	case refused:
		return code
	default:
		return ops.OK
	}
}

func oneOf[T any](m *model, items ...T) T { return items[m.IntN(len(items))] }

// pick gives a handle of the kind that passes all tests, now and then a stale one, or nil.
func (m *model) pick(kind string, tests ...func(*handle) bool) *handle {
	mayBeStale := m.IntN(4) == 0
	var fitting []*handle
	for _, h := range m.named {
		if h.kind != kind || h.stale() && !mayBeStale {
			continue
		}
		fails := func(test func(*handle) bool) bool { return !test(h) }
		if !slices.ContainsFunc(tests, fails) {
			fitting = append(fitting, h)
		}
	}
	if len(fitting) == 0 {
		return nil
	}
	return oneOf(m, fitting...)
}

// inProcOf gives a test for [model.pick], which no handle passes if other is nil.
func inProcOf(other *handle) func(*handle) bool {
	return func(h *handle) bool { return other != nil && h.proc == other.proc }
}

// mayChange reports whether the next step may change the handle.
func (m *model) mayChange(h *handle) bool { return m.rounds == 0 || h.inRound }

func (m *model) writable(h *handle) bool {
	isSentFrom := func(sent *message) bool { return sent.from.root == h.root }
	return m.mayChange(h.root) && !slices.ContainsFunc(m.inFlight, isSentFrom)
}

// releasable reports whether the outcome of a release is certain: a short send ends when UCX likes.
func (m *model) releasable(h *handle) bool {
	isShortSend := func(sent *message) bool { return sent.from.within(h) && len(sent.from.data) < longMessage/2 }
	return m.mayChange(h) && !slices.ContainsFunc(m.inFlight, isShortSend)
}

func (m *model) busy(h *handle) bool {
	isSentFrom := func(sent *message) bool { return sent.from.within(h) }
	isOutsideUser := func(user *handle) bool { return !user.stale() && user.uses.within(h) && !user.within(h) }
	return slices.ContainsFunc(m.inFlight, isSentFrom) || slices.ContainsFunc(m.named, isOutsideUser)
}

// release adds a step that ends a handle.
func (m *model) release(op, argument string, h *handle) {
	if h != nil {
		m.step(op, argument+": "+h.name, outcome(m.busy(h), ops.Busy, h), func() string {
			h.ended = true
			return ""
		})
	}
}

// act adds at least this many random steps.
func (m *model) act(steps int) {
	// An action that is listed several times is that much more likely.
	actions := []func(){
		m.alloc, m.alloc, m.alloc, m.view, m.fill, m.copy, m.copy, m.compare, m.free,
		m.createWorkspace, m.resize, m.mirror, m.mirror,
		m.openGDR, m.pin, m.pin, m.pin, m.mapPin, m.mapPin, m.mapPin,
		m.copyMapped, m.copyMapped, m.copyMapped, m.endGDR, m.endGDR,
		m.send, m.send, m.receive, m.receive, m.cancel, m.repeat,
	}
	for goal := len(m.steps) + steps; len(m.steps) < goal; {
		oneOf(m, actions...)()
	}
}

func (m *model) repeat() {
	if m.rounds > 0 {
		return
	}
	outer := *m
	m.steps = nil
	m.named = slices.Clone(m.named)
	m.rounds = 2 + m.IntN(3)

	m.act(10)
	m.settle(len(outer.named))
	lingering := m.sendForLater()
	m.inFlight = append(m.inFlight, slices.Repeat([]*message{lingering}, m.rounds)...)

	body := strings.Join(m.steps, ",\n      ")
	m.steps = append(outer.steps, fmt.Sprintf("{repeat: {times: %d, steps: [\n      %s]}}", m.rounds, body))
	m.named = outer.named
	m.rounds = 0
}

// settle receives the messages in flight, and reads every buffer from an index on.
func (m *model) settle(first int) {
	for slices.ContainsFunc(m.inFlight, m.receivable) {
		m.receive()
	}
	for _, h := range m.named[first:] {
		if h.kind == "buffer" {
			m.read(h)
		}
	}
}

const modelPrelude = `env: {UCX_RNDV_THRESH: 8k}
procs: {peer: {}}
steps:
  - {ucx.open: {}, as: client}
  - {ucx.open: {}, proc: peer, as: server}
  - {ucx.connect: {from: client, to: server}, as: main_conn}
  - ucx.send: {conn: main_conn, tag: 0, value: 0}
  - {ucx.accept: {manager: server, tag: 0}, as: peer_conn}
  - `

// generated gives scenarios, each named for its seed, and counts the outcomes in them.
func generated(first, count uint64) (string, map[string]int) {
	var scenarios []string
	seen := map[string]int{}
	for seed := first; seed < first+count; seed++ {
		m := &model{Rand: rand.New(rand.NewPCG(seed, 0)), seen: seen}
		m.act(150)
		m.settle(0)
		steps := strings.Join(m.steps, "\n  - ")
		scenarios = append(scenarios, fmt.Sprintf("name: seed-%d\n%s%s\n", seed, modelPrelude, steps))
	}
	return strings.Join(scenarios, "---\n"), seen
}

func TestOpsAgreeWithTheModel(t *testing.T) {
	t.Parallel()
	optest.Need(t, "ucx")
	const seeds = 30
	scenarios, seen := generated(*firstSeed, seeds)
	for _, outcome := range []string{
		"mem.view invalid", "mem.copy invalid", "mem.read stale", "mem.free busy", "mem.free stale",
		"compare ok", "compare mismatch", "workspace.resize busy", "workspace.mirror no_memory",
		"gdr.pin invalid", "gdr.map invalid", "gdr.map busy", "gdr.unpin busy",
		"gdr.write ok", "gdr.read ok", "gdr.read invalid", "gdr.close ok",
		"ucx.recv ok", "ucx.recv truncated", "ucx.wait canceled",
	} {
		if seen[outcome] == 0 {
			t.Errorf("no scenario has the outcome %s", outcome)
		}
	}
	if summary := newRun(t, scenarios, "-q").endWith(0).Outcome().Summary; summary != (engine.Summary{Pass: seeds}) {
		t.Errorf("got %+v", summary)
	}
}

func TestTheModelCatchesAnIdleOp(t *testing.T) {
	t.Parallel()
	optest.Need(t, "ucx")
	scenarios, _ := generated(0, 10)
	for op, want := range map[string]optest.Want{
		"mem.copy":         {Code: ops.Mismatch, At: "mem.copy:"},
		"mem.free":         {Code: ops.Mismatch, At: "mem.free:"},
		"gdr.write":        {Code: ops.Mismatch, At: "gdr.write:"},
		"gdr.close":        {Code: ops.Invalid, At: "gdr.pin:"},
		"workspace.resize": {Code: ops.Mismatch, At: "workspace.resize:"},
	} {
		t.Run(op, func(t *testing.T) { optest.Catch(t, op, want, "-j1", "--fail-fast", optest.File(t, scenarios)) })
	}
}
