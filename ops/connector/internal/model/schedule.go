package model

import (
	"fmt"
	"slices"
	"time"
)

// schedule writes a program's actions as steps. It tracks who owns each block, and leaves out an action that
// cannot happen. Every request has rows of its own, so any row that is read too late or written too late shows.
type schedule struct {
	*deployment
	script
	servers []*server
	// requests holds the requests that some side has not finished with.
	requests []*request
	// unsent maps a sequence on prefill to the model that it is filled with, until a request sends those rows.
	unsent map[place]int
	// reused lists decode's blocks that were overwritten after their release, and that no step has checked since.
	reused []reuse
	// frozen is the server that has a stopped rank, or nil. frozenProc is that rank's process.
	frozen     *server
	frozenProc string
	// models counts the calls of newModel.
	models int
	// disturbed says that a fault has struck, so the stack may fail the next request.
	disturbed bool
}

// place is one sequence's blocks on one server.
type place struct {
	server *server
	seq    int
}

// reuse is a pending check: these blocks on decode must still hold the model, if the condition is "" or holds.
type reuse struct {
	place
	model     int
	condition string
}

const (
	arrivalRule = "a request that has arrived holds its own rows"
	reuseRule   = "nothing is written to blocks that another request has got"
	sourceRule  = "prefill's blocks are as they were"
)

func writeSchedule(d *deployment, actions []action) string {
	s := &schedule{deployment: d, unsent: map[place]int{}}
	s.nameCounts = map[string]int{}
	for _, in := range d.instances {
		s.servers = append(s.servers, s.start(in))
	}
	for _, a := range actions {
		s.act(a)
	}
	s.finishAll()
	return "steps:\n" + s.text.String()
}

// newModel gives a number for a new request's rows: 1, 11, 21 and so on. Its parts take the next numbers.
func (s *schedule) newModel() int {
	model := 1 + 10*s.models
	s.models++
	return model
}

func (s *schedule) start(in *instance) *server {
	if in.role == decode {
		return s.open(&s.script, in, 0)
	}
	model := s.newModel()
	v := s.open(&s.script, in, model)
	for seq := range s.seqLens {
		s.unsent[place{v, seq}] = model
	}
	return v
}

// serversOf lists the servers of a role.
func (s *schedule) serversOf(role string) []*server {
	return slices.DeleteFunc(slices.Clone(s.servers), func(v *server) bool { return v.role != role })
}

// serverFor gives the server of a role that an action is about.
func (s *schedule) serverFor(a action, role string) *server {
	servers := s.serversOf(role)
	if a.onSecond {
		return servers[len(servers)-1]
	}
	return servers[0]
}

func (s *schedule) act(a action) {
	switch a.verb {
	case post:
		s.post(a)
	case sendAll:
		s.sendAll()
	case advance:
		if v := s.serverFor(a, a.side); v != s.frozen && len(s.requests) > 0 {
			s.advance(v, a.steps)
		}
	case freeze:
		if v := s.serverFor(a, a.side); s.settings.allow(a) {
			s.freeze(v, a.which%v.ranks())
		}
	case thaw:
		s.thaw()
	case restart:
		if v := s.serverFor(a, a.side); s.settings.allow(a) {
			s.restart(v, a.which%v.ranks())
		}
	case await, release, abort:
		if len(s.requests) > 0 {
			s.actOn(s.requests[a.which%len(s.requests)], a)
		}
	}
	s.requests = slices.DeleteFunc(s.requests, (*request).isOver)
}

func (s *schedule) advance(v *server, steps int) {
	s.add("connector.step", []string{entry("instance", v.handle), entryIf(steps > 1, "times", steps)})
}

func (s *schedule) freeze(v *server, rank int) {
	s.thaw()
	s.frozen = v
	s.frozenProc = v.proc(rank)
	s.add("proc.kill", []string{entry("name", s.frozenProc), "signal: stop"})
	s.disturb()
}

func (s *schedule) thaw() {
	if s.frozen != nil {
		s.add("proc.kill", []string{entry("name", s.frozenProc), "signal: cont"})
		s.frozen = nil
	}
}

// disturb notes a fault, for which the stack may fail any request that is under way.
func (s *schedule) disturb() {
	s.disturbed = true
	for _, r := range s.requests {
		r.mayFail = true
	}
}

// frozenPeerTimeout gives the timeout of a step that waits for a server whose peer is frozen.
func (s *schedule) frozenPeerTimeout() time.Duration {
	if s.settings.hasAny(expiring) {
		return s.expiry + 2*time.Second
	}
	return 300 * time.Millisecond
}

// restart ends a server, and opens its instance again over new caches.
func (s *schedule) restart(old *server, rank int) {
	s.thaw()
	s.checkReused(func(at place) bool { return at.server == old })
	if s.settings[settingOfFault[restart][old.role]] == "killed" {
		s.add("proc.kill", []string{entry("name", old.proc(rank))})
	}
	s.add("connector.close", []string{entry("instance", old.handle)})
	s.disturb()
	for _, r := range s.requests {
		r.isOverOnPrefill = r.isOverOnPrefill || r.from == old
		r.isOverOnDecode = r.isOverOnDecode || r.to == old
	}
	s.servers[slices.Index(s.servers, old)] = s.start(old.instance)
}

// sendAll transfers every sequence between each pair of servers, and checks their whole pools.
func (s *schedule) sendAll() {
	s.finishAll()
	for _, from := range s.serversOf(prefill) {
		for _, to := range s.serversOf(decode) {
			s.sendWhole(from, to)
		}
	}
	s.disturbed = false
}

func (s *schedule) sendWhole(from, to *server) {
	model := s.freshModelForAll(from)
	ends := []string{entry("from", from.handle), entry("to", to.handle)}
	first := &request{name: s.newName("request")}
	var retry, ifFailed string
	if s.disturbed || s.expiry > 0 {
		// The stack may need one failure to notice a restart, and a short expiry may pass on a busy machine.
		s.add("connector.transfer", append(ends, "wait: false"), entry("as", first.name))
		ifFailed = entry("if", endedIn(s.addWait("connector.wait", first, decode, "peer_lost"), "peer_lost"))
		retry = s.newName("retry")
		s.add("connector.transfer", ends, ifFailed, entry("as", retry))
	} else {
		s.add("connector.transfer", ends, entry("as", first.name))
	}
	to.checkWhole(model, arrivalRule)
	s.addWait("connector.wait", first, prefill)
	if retry != "" {
		s.add("connector.wait", []string{entry("request", retry), "side: prefill"}, ifFailed)
	}
	from.checkWhole(model, sourceRule)
}

// freshModelForAll makes sure that all sequences of a prefill server hold one model that has not been sent yet.
// It gives that model, and marks it as sent.
func (s *schedule) freshModelForAll(from *server) int {
	model := s.unsent[place{from, 0}]
	for seq := range s.seqLens {
		if s.unsent[place{from, seq}] != model {
			model = 0
		}
		delete(s.unsent, place{from, seq})
	}
	if model == 0 {
		model = s.newModel()
		from.fill(from.caches, model, "")
	}
	return model
}

// endedIn spells the condition that a step has ended with a code.
func endedIn(step, code string) string { return fmt.Sprintf("%s.error == %q", step, code) }

// finishAll ends every request, and checks the blocks that decode has reused.
func (s *schedule) finishAll() {
	s.thaw()
	for _, r := range s.requests {
		s.finish(r)
	}
	s.requests = nil
	s.checkReused(func(place) bool { return true })
}

// reuseOnDecode gives a sequence's blocks to another request, if the condition is "" or holds.
func (s *schedule) reuseOnDecode(at place, condition string) {
	s.checkReused(func(other place) bool { return other == at })
	model := s.newModel()
	at.server.fill(at.server.cachesOf(at.seq), model, condition)
	s.reused = append(s.reused, reuse{at, model, condition})
}

// checkReused checks some of the blocks that decode has reused. All servers first get time for a late write.
func (s *schedule) checkReused(isChosen func(place) bool) {
	isDue := func(r reuse) bool { return isChosen(r.place) }
	if !slices.ContainsFunc(s.reused, isDue) {
		return
	}
	for _, v := range s.servers {
		if v != s.frozen {
			s.advance(v, 5)
		}
	}
	for _, r := range s.reused {
		if isDue(r) {
			r.server.check(r.server.cachesOf(r.seq), r.model, r.condition, reuseRule)
		}
	}
	s.reused = slices.DeleteFunc(s.reused, isDue)
}
