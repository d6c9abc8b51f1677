package effects

import (
	"fmt"
	"slices"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// identity tells one handle from another. A run gives each handle a number, and the check only an object.
// The zero value is an unknown handle.
type identity struct {
	handle ops.Handle
	object *exprvalue.Object
}

func identify(object *exprvalue.Object) identity {
	switch {
	case object == nil:
		return identity{}
	case object.Handle.ID != 0:
		return identity{handle: object.Handle}
	}
	return identity{object: exprvalue.Original(object)}
}

func (id identity) known() bool { return id != identity{} }

// SameHandle reports whether two arguments are known to be one handle.
func SameHandle(a, b yamleval.Use) bool {
	return a.Object != nil && identify(a.Object) == identify(b.Object)
}

// Changes reports whether a step may change a handle that it takes. Unless its op says otherwise, it may.
func Changes(use yamleval.Use) bool { return !use.Field.Is("read") && !use.Field.Is("channel") }

func isBuffer(use yamleval.Use) bool {
	return use.Object != nil && slices.Contains(use.Object.Kinds, ops.BufferKind)
}

func isChannel(use yamleval.Use) bool { return use.Field.Is("channel") }

func isReleased(use yamleval.Use) bool { return use.Field.Is("released") }

// Releases reports whether the step ends a handle.
func (e *Event) Releases() bool { return slices.ContainsFunc(e.Handles, isReleased) }

// Maker gives the event that made a handle, or nil if that is not known.
func (h *History) Maker(use yamleval.Use) *Event { return h.makers[identify(use.Object)] }

// mayShare reports whether the handles that two events made may reach the same data or connection.
// An unknown maker, which is nil, may share with any.
func mayShare(a, b *Event) bool { return a == nil || b == nil || a.root() == b.root() }

func (e *Event) root() *Event {
	for e.shares != nil {
		e = e.shares
	}
	return e
}

// Takes reports whether an event makes a certain use of a handle that may reach the same things as the maker's.
func (h *History) Takes(e, maker *Event, how func(yamleval.Use) bool) bool {
	return slices.ContainsFunc(e.Handles, func(use yamleval.Use) bool {
		return mayShare(h.Maker(use), maker) && how(use)
	})
}

// adopt records the handles that an event made, and ties them to the handles that they reach.
func (h *History) adopt(e *Event) {
	for _, named := range e.Named {
		for _, object := range Objects(named) {
			if id := identify(object); len(object.Kinds) > 0 && h.makers[id] == nil {
				h.makers[id] = e
				e.Makes = true
			}
		}
	}
	for _, use := range e.Handles {
		maker := h.Maker(use)
		if maker == nil {
			continue
		}
		if Changes(use) {
			maker.awaited = true
		}
		if e.Makes && e.resultReaches(use) && maker.root() != e.root() {
			e.root().shares = maker.root()
		}
	}
	h.joinKept(e)
}

// joinKept ties together the handles that a step both writes and shares, even if it gives no handle itself.
// A Python object may keep any buffer that a call has handed to it.
func (h *History) joinKept(e *Event) {
	var first *Event
	for _, use := range e.Handles {
		maker := h.Maker(use)
		if maker == nil || !use.Field.Is("shared") || !use.Field.Is("written") {
			continue
		}
		if first == nil {
			first = maker
		} else if maker.root() != first.root() {
			maker.root().shares = first.root()
		}
	}
}

// resultReaches reports whether the step's result leads to a handle that the step takes.
func (e *Event) resultReaches(use yamleval.Use) bool {
	is := use.Field.Is
	if is("parent") || is("peer") || is("shared") {
		return true
	}
	finishedWriting := is("written") && !e.Posts
	return Changes(use) && !finishedWriting
}

// Objects gives the results within a value, each by the path to it: "" for the value itself, ".pool" or "[0]".
func Objects(result any) map[string]*exprvalue.Object {
	found := map[string]*exprvalue.Object{}
	add := func(segment string, inner any) {
		for path, object := range Objects(inner) {
			found[segment+path] = object
		}
	}
	switch v := result.(type) {
	case *exprvalue.Object:
		found[""] = v
		for name, field := range v.Fields {
			add("."+name, field)
		}
	case []any:
		for i, item := range v {
			add(fmt.Sprintf("[%d]", i), item)
		}
	}
	return found
}

// overwrites reports whether an event leaves nothing of a buffer's earlier bytes:
// its op says so, or it receives a message of the buffer's size.
func (e *Event) overwrites(buffer yamleval.Use) bool {
	if e.Codes != nil {
		return false
	}
	if buffer.Field.Is("overwritten") {
		return true
	}
	receivesInto := buffer.Field.Is("written") && buffer.Field.Form.Kind == grammar.Handle && len(e.Partners) == 1
	room, known := sizeOf(buffer)
	return receivesInto && known && slices.Contains(e.Partners[0].bufferSizes(), room)
}

// Write is a step's change to a handle.
type Write struct {
	*Event
	// Whole says that the step replaced all the bytes of the buffer.
	Whole bool
	// OnlyBytes says that the step changed a buffer's bytes, and declares that it changed nothing else.
	OnlyBytes bool
	// InPlace says that the step may have changed a buffer in any way.
	InPlace bool
}

// Writes lists, latest first, the changes that made a handle what it was when an event took it.
// A message may arrive at any later step, so for a channel the list covers all the events up to end.
func (h *History) Writes(e *Event, taken yamleval.Use, end int) []Write {
	if e.overwrites(taken) {
		return nil
	}
	events := h.before(e)
	if isChannel(taken) {
		events = h.Events[:end]
	}
	maker := h.Maker(taken)
	var writes []Write
	for _, other := range slices.Backward(events) {
		if other == maker {
			break
		}
		for _, use := range other.Handles {
			if !Changes(use) || !mayShare(h.Maker(use), maker) {
				continue
			}
			declared := use.Field.Is("written") || use.Field.Is("overwritten")
			writes = append(writes, Write{
				Event:     other,
				Whole:     SameHandle(use, taken) && other.overwrites(use),
				OnlyBytes: isBuffer(use) && declared,
				InPlace:   isBuffer(use) && !declared,
			})
			if writes[len(writes)-1].Whole {
				return writes
			}
		}
	}
	return writes
}
