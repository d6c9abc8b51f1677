package model

import "slices"

// request is a transfer of one sequence, which a schedule has posted.
type request struct {
	name     string
	seq      int
	from, to *server
	model    int
	// isOverOnPrefill and isOverOnDecode say that the side has certainly freed the request's blocks, or has ended.
	isOverOnPrefill, isOverOnDecode bool
	// isAbortedOnDecode says that decode has been told to abort, so nothing more is reported to it.
	isAbortedOnDecode bool
	// mayFail says that a fault may have affected the request, or that it may expire.
	mayFail bool
}

func (r *request) isOver() bool { return r.isOverOnPrefill && r.isOverOnDecode }

// post starts a request, once the earlier request of that sequence has ended.
func (s *schedule) post(a action) {
	s.thaw()
	seq := a.which % len(s.seqLens)
	if i := slices.IndexFunc(s.requests, func(r *request) bool { return r.seq == seq }); i >= 0 {
		s.finish(s.requests[i])
	}
	from, to := s.serverFor(a, prefill), s.serverFor(a, decode)
	s.checkReused(func(at place) bool { return at == place{to, seq} })
	source := place{from, seq}
	if s.unsent[source] == 0 {
		s.reuseOnPrefill(source, "")
	}
	model := s.unsent[source]
	delete(s.unsent, source)

	// A prefix cache holds whole blocks.
	cached := s.seqLens[seq] * a.cachedEighths / 8 / to.tokensPerBlock * to.tokensPerBlock
	if !s.settings.hasAny(prefixHits) {
		cached = 0
	}
	if cached > 0 {
		copyPrefix(from, to, seq, cached)
	}

	r := &request{name: s.newName("request"), seq: seq, from: from, to: to, model: model}
	r.mayFail = s.disturbed || s.expiry > 0
	s.add("connector.transfer", []string{
		entry("from", from.handle),
		entry("to", to.handle),
		entryIf(len(s.seqLens) > 1, "seqs", list(seq)),
		entryIf(cached > 0, "cached_tokens", cached),
		"wait: false",
	}, entry("as", r.name))
	s.requests = append(s.requests, r)
}

// actOn carries out an await, a release or an abort.
func (s *schedule) actOn(r *request, a action) {
	mayUsePrefill := !r.isOverOnPrefill && r.from != s.frozen
	mayUseDecode := !r.isOverOnDecode && r.to != s.frozen
	aborts := a.verb == abort && s.settings.allow(a)
	if aborts {
		s.disturbed = true
	}
	switch {
	case a.verb == await && mayUseDecode:
		s.awaitOnDecode(r, a.reuses)
	case a.verb == release && mayUsePrefill:
		s.releaseOnPrefill(r, "connector.wait", true)
	case aborts && a.side == decode && mayUseDecode:
		r.isAbortedOnDecode = true
		s.awaitOnDecode(r, true)
	case aborts && a.side == prefill && mayUsePrefill:
		r.mayFail = true
		s.releaseOnPrefill(r, "connector.abort", true)
	}
}

// finish waits until both sides are done with a request. No server may be frozen.
func (s *schedule) finish(r *request) {
	if !r.isOverOnDecode {
		s.awaitOnDecode(r, false)
	}
	if !r.isOverOnPrefill {
		s.releaseOnPrefill(r, "connector.wait", false)
	}
}

// addWait writes a step that waits for a side of a request, and gives the name of its result.
// While a server is frozen the wait may time out. codes lists the further errors that it may end in.
func (s *schedule) addWait(op string, r *request, side string, codes ...string) (result string) {
	arguments := []string{entry("request", r.name), entry("side", side)}
	if s.frozen != nil {
		codes = append(codes, "timeout")
	}
	if codes == nil {
		s.add(op, arguments)
		return ""
	}
	result = s.newName("ending")
	s.add(op, arguments,
		entryIf(s.frozen != nil, "timeout", s.frozenPeerTimeout()),
		entry("error", list(append([]string{"ok"}, codes...)...)),
		entry("as", result))
	return result
}

// ifSucceeded spells the condition that the step of addWait has succeeded. It is "" if the step can only succeed.
func ifSucceeded(result string) string {
	if result == "" {
		return ""
	}
	return endedIn(result, "ok")
}

// awaitOnDecode waits until decode has its rows, or has its blocks back after a failure or an abort.
// With reuses, the blocks then go to another request. After an abort they always do.
func (s *schedule) awaitOnDecode(r *request, reuses bool) {
	target := place{r.to, r.seq}
	r.isOverOnDecode = s.frozen == nil
	if r.isAbortedOnDecode {
		result := s.addWait("connector.abort", r, decode)
		s.reuseOnDecode(target, ifSucceeded(result))
		return
	}

	var failures []string
	if r.mayFail {
		failures = []string{"peer_lost"}
	}
	result := s.addWait("connector.wait", r, decode, failures...)
	r.to.check(r.to.cachesOf(r.seq), r.model, ifSucceeded(result), arrivalRule)
	switch {
	case !reuses:
	case r.isOverOnDecode:
		s.reuseOnDecode(target, "")
	default:
		// After a success, a later wait will check the rows again, so they must stay.
		s.reuseOnDecode(target, endedIn(result, "peer_lost"))
	}
}

// releaseOnPrefill waits until prefill has freed the request's blocks. op is connector.wait or connector.abort.
func (s *schedule) releaseOnPrefill(r *request, op string, reuses bool) {
	r.isOverOnPrefill = s.frozen == nil
	result := s.addWait(op, r, prefill)
	if reuses {
		s.reuseOnPrefill(place{r.from, r.seq}, ifSucceeded(result))
	}
}

// reuseOnPrefill gives a sequence's blocks to another request, if the condition is "" or holds.
func (s *schedule) reuseOnPrefill(at place, condition string) {
	model := s.newModel()
	at.server.fill(at.server.cachesOf(at.seq), model, condition)
	if condition == "" {
		s.unsent[at] = model
	}
}
