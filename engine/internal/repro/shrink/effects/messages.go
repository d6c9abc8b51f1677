package effects

import (
	"cmp"
	"slices"

	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// link is a connection between two handles. Each of the two may have a handle of its own for it.
type link struct{ a, b identity }

func (l *link) joins(a, b identity) bool { return *l == link{a, b} || *l == link{b, a} }

// Sends reports whether the event is the sending end of a message.
func (e *Event) Sends() bool { return e.Message != nil && e.Message.Is("sends") }

// Peeks reports whether the event looks for a message, and leaves it there.
func (e *Event) Peeks() bool { return e.Message != nil && e.Message.Is("peeks") }

// Receives reports whether the event is the receiving end of a message.
func (e *Event) Receives() bool { return e.Message != nil && e.Message.Is("receives") }

// Answers gives the other ends that the event's message cannot do without. A send does not need a probe.
func (e *Event) Answers() []*Event {
	return Where(e.Partners, func(partner *Event) bool { return !partner.Peeks() })
}

// Open lists the messages that were posted, and that no step has answered, waited for or given up.
func (h *History) Open() []*Event {
	return Where(h.Events, func(e *Event) bool {
		return e.Message != nil && e.Posts && e.Partners == nil && e.Failed == nil && !e.awaited
	})
}

// messageField gives the argument that makes a step one end of a message, or nil.
func messageField(in *plan.Instance) *grammar.Field {
	for _, field := range in.Op.Args.Fields {
		if hasValue(in, field) && (field.Is("sends") || field.Is("receives") || field.Is("peeks")) {
			return field
		}
	}
	return nil
}

func hasValue(in *plan.Instance, field *grammar.Field) bool {
	return !field.Form.Optional || in.Step.Args.Get(field.Name) != nil
}

// pair finds the other end of an event's message among the unanswered ends, oldest first.
func (h *History) pair(e *Event) {
	e.Message = messageField(e.Instance)
	if e.Message == nil {
		return
	}
	for i, other := range h.unanswered {
		send, receive := e, other
		if other.Sends() {
			send, receive = other, e
		}
		if !send.Sends() || receive.Sends() || !keysAgree(send, receive) || !h.leadsTo(send, receive) {
			continue
		}
		e.Partners = append(e.Partners, other)
		other.Partners = append(other.Partners, e)

		sent := h.channel(send)
		if !sent.far.known() {
			continue // The message went to an address, so any receive may be the true other end.
		}
		// A step that accepts a connection gets the one that the message came on.
		receive.far = sent.near
		receive.link = sent.link
		if !receive.Peeks() {
			h.unanswered = slices.Delete(h.unanswered, i, i+1)
		}
		return
	}

	givesUp := e.Receives() && !e.Posts && (e.Failed != nil || e.Allows(ops.Timeout))
	if !e.Peeks() && !givesUp {
		h.unanswered = append(h.unanswered, e)
	}
}

// withdraw gives up the unanswered receives that an event cancels, or whose channel it closes.
func (h *History) withdraw(e *Event) {
	for _, use := range e.Handles {
		cancels := use.Field.Is("canceled")
		if !cancels && !isReleased(use) {
			continue
		}
		h.unanswered = slices.DeleteFunc(h.unanswered, func(end *Event) bool {
			closed := slices.ContainsFunc(end.Handles, func(own yamleval.Use) bool {
				return isChannel(own) && SameHandle(own, use)
			})
			end.canceled = end.Receives() && cancels && h.Maker(use) == end
			return end.canceled || end.Receives() && closed
		})
	}
}

// connect records the ends of the connection that an event made, and forgets a connection that it closed.
func (h *History) connect(e *Event) {
	connects := e.Gives("peer")
	for _, use := range e.Handles {
		if use.Field.Is("parent") {
			e.near = identify(use.Object)
		}
		if use.Field.Is("peer") {
			e.far = identify(use.Object)
		}
		maker := h.Maker(use)
		if maker == nil {
			continue
		}
		if connects || isChannel(use) {
			maker.networked = true
		}
		if isReleased(use) {
			h.links = slices.DeleteFunc(h.links, func(l *link) bool { return l == maker.link })
		}
	}
	if connects || h.communicates(e) && (e.Posts || e.Receives()) {
		e.networked = true
	}
	if connects && e.near.known() && e.far.known() {
		e.link = h.linkFor(e)
	}
}

// linkFor gives the connection that a connecting step gets: the existing one, unless it asks for a separate one.
func (h *History) linkFor(e *Event) *link {
	made := &link{e.near, e.far}
	if e.Gives("separate") {
		return made
	}
	if i := slices.IndexFunc(h.links, func(l *link) bool { return l.joins(e.near, e.far) }); i >= 0 {
		return h.links[i]
	}
	h.links = append(h.links, made)
	return made
}

// communicates reports whether an event takes a connection, an end of one, or a request on one.
func (h *History) communicates(e *Event) bool {
	return slices.ContainsFunc(e.Handles, func(use yamleval.Use) bool {
		maker := h.Maker(use)
		return maker != nil && maker.networked
	})
}

// channel is where a step sends or receives. A field is zero if it is not known.
type channel struct {
	near, far identity
	link      *link
}

func (h *History) channel(e *Event) channel {
	for _, use := range e.Handles {
		if maker := h.Maker(use); maker != nil && isChannel(use) {
			return channel{near: cmp.Or(maker.near, identify(use.Object)), far: maker.far, link: maker.link}
		}
	}
	return channel{}
}

// leadsTo reports whether a send's channel may lead to a receive's.
func (h *History) leadsTo(send, receive *Event) bool {
	out, in := h.channel(send), h.channel(receive)
	elsewhere := out.far.known() && out.far != in.near
	fromAnother := in.far.known() && in.far != out.near
	otherLink := out.link != nil && in.link != nil && out.link != in.link
	return !elsewhere && !fromAnother && !otherLink
}

// keysAgree reports whether a send has the tag or id that a receive asks for.
func keysAgree(send, receive *Event) bool {
	sent, sendsInteger := integer(send.Instance, send.Message)
	wanted, wantsInteger := integer(receive.Instance, receive.Message)
	if !sendsInteger || !wantsInteger {
		return sendsInteger == wantsInteger
	}
	mask := ^uint64(0)
	for _, field := range receive.Op.Args.Fields {
		if field.Is("mask") && hasValue(receive.Instance, field) {
			mask, _ = integer(receive.Instance, field)
		}
	}
	return send.Message.Name == receive.Message.Name && (sent^wanted)&mask == 0
}

// integer gives an argument's value, if that is an integer.
func integer(in *plan.Instance, field *grammar.Field) (value uint64, isInteger bool) {
	v := field.In(in.Args.Elem())
	switch {
	case v.CanInt():
		return uint64(v.Int()), true
	case v.CanUint():
		return v.Uint(), true
	}
	return 0, false
}

// Unclear reports whether the check cannot be sure of the other end of an event's message.
func (e *Event) Unclear() bool {
	if e.Message == nil {
		return false
	}
	waitsForNothing := e.Receives() && !e.Posts && e.Partners == nil && e.Codes == nil
	if e.uncertain() || waitsForNothing {
		return true
	}
	// The check walks one round of a repeat for all, so it cannot count the messages that leave a repeat.
	if e.Partners == nil {
		return !e.Peeks() && !e.canceled && innermostRepeat(e.Instance) != nil
	}
	return slices.ContainsFunc(e.Partners, func(partner *Event) bool {
		return partner.uncertain() || innermostRepeat(partner.Instance) != innermostRepeat(e.Instance)
	})
}

// uncertain reports whether only a run can say if the step runs, or with which arguments.
func (e *Event) uncertain() bool { return e.Doubtful || !e.Known() }

// Rounds gives the product of the `times` of the repeats around an event. The check walks one round for all of them.
// A repeat whose `times` is absent or unknown counts as one round.
func (e *Event) Rounds() float64 {
	rounds := 1.0
	for repeat := innermostRepeat(e.Instance); repeat != nil; repeat = innermostRepeat(repeat) {
		if repeat.Known() {
			rounds *= float64(max(repeat.RepeatArgs().Times.Value, 1))
		}
	}
	return rounds
}

func innermostRepeat(in *plan.Instance) *plan.Instance {
	block := in.Block
	for block != nil && block.Op != grammar.Repeat {
		block = block.Block
	}
	return block
}
