package shrink

import (
	"slices"

	"scenariorunner/engine/internal/doc"
	"scenariorunner/engine/internal/source"
	"scenariorunner/engine/internal/value"
	"scenariorunner/schema/form"
)

// draft is a scenario of one case, with no includes. An edit gives a new
// draft, which shares all that it leaves alone.
type draft struct {
	// header is the map of all keys but steps.
	header *doc.Node
	steps  []step
}

type step struct {
	// id stays with a step through all edits. It grows in the order of the file, and is never 0.
	id int
	// origin is where its op was named.
	origin source.Place
	op     *form.Op
	args   *doc.Node
	// keys is the map of the keys beside the op.
	keys *doc.Node
	// body holds the steps of a repeat, which args then lacks.
	body []step
}

// all lists the steps in the order of the file, each repeat before its body.
func (d draft) all() (list []step) {
	var add func([]step)
	add = func(steps []step) {
		for _, s := range steps {
			list = append(list, s)
			add(s.body)
		}
	}
	add(d.steps)
	return list
}

func (d draft) find(id int) (step, bool) {
	all := d.all()
	if i := slices.IndexFunc(all, func(s step) bool { return s.id == id }); i >= 0 {
		return all[i], true
	}
	return step{}, false
}

// replace puts what change gives in each step's place. A repeat that is left empty goes too.
func (d draft) replace(change func(step) []step) draft {
	var within func([]step) []step
	within = func(steps []step) (changed []step) {
		for _, old := range steps {
			for _, s := range change(old) {
				if s.body = within(s.body); s.body != nil || s.op != form.Repeat {
					changed = append(changed, s)
				}
			}
		}
		return changed
	}
	d.steps = within(d.steps)
	return d
}

// edit changes every step.
func (d draft) edit(change func(step) step) draft {
	return d.replace(func(s step) []step { return []step{change(s)} })
}

// editStep changes one step.
func (d draft) editStep(id int, change func(step) step) draft {
	return d.edit(func(s step) step {
		if s.id == id {
			return change(s)
		}
		return s
	})
}

// setHeader sets the header's value at a path of keys, or drops it for nil.
func (d draft) setHeader(v *doc.Node, path ...string) draft {
	d.header = set(d.header, v, path...)
	return d
}

// set gives a map with a value at a path of keys, or without that key for nil. The map may be nil.
func set(n, v *doc.Node, path ...string) *doc.Node {
	if len(path) > 1 {
		v = set(n.Get(path[0]), v, path[1:]...)
	}
	changed := &doc.Node{Kind: doc.Map}
	if n != nil {
		changed.Keys, changed.Items = slices.Clone(n.Keys), slices.Clone(n.Items)
	}
	switch i := slices.Index(keysOf(n), path[0]); {
	case i >= 0 && v == nil:
		changed.Keys, changed.Items = slices.Delete(changed.Keys, i, i+1), slices.Delete(changed.Items, i, i+1)
	case i >= 0:
		changed.Items[i] = v
	case v != nil:
		changed.Keys, changed.Items = append(changed.Keys, plain(path[0])), append(changed.Items, v)
	}
	return changed
}

// keysOf lists a map's keys. The map may be nil.
func keysOf(n *doc.Node) (keys []string) {
	if n != nil {
		for _, key := range n.Keys {
			keys = append(keys, key.Text)
		}
	}
	return keys
}

func plain(text string) *doc.Node { return &doc.Node{Text: text, Value: value.Plain(text)} }

// mapItems gives a list or a map with each value changed.
func mapItems(n *doc.Node, change func(i int, item *doc.Node) *doc.Node) *doc.Node {
	changed := *n
	changed.Items = make([]*doc.Node, len(n.Items))
	for i, item := range n.Items {
		changed.Items[i] = change(i, item)
	}
	return &changed
}

// slot is where a value stands: its form, and the argument that holds it. Both are nil where they are not known.
type slot struct {
	form  *form.Form
	field *form.Field
}

func (at slot) is(kind form.Kind) bool { return at.form != nil && at.form.Kind == kind }

// visit gives a node with each of its values changed, the innermost first.
func visit(at slot, n *doc.Node, change func(slot, *doc.Node) *doc.Node) *doc.Node {
	if at.is(form.Union) {
		at.form = alternative(at.form, n)
	}
	if at.is(form.List) && n.Kind == doc.Scalar {
		at.form = at.form.Item
	}
	if n.Kind == doc.Scalar {
		return change(at, n)
	}
	return change(at, mapItems(n, func(i int, item *doc.Node) *doc.Node {
		var inner slot
		if at.is(form.List) || at.is(form.Map) {
			inner = slot{at.form.Item, at.field}
		} else if at.is(form.Struct) && n.Kind == doc.Map {
			if field := at.form.Field(n.Keys[i].Text); field != nil {
				inner = slot{field.Form, field}
			}
		}
		return visit(inner, item, change)
	}))
}

// alternative gives the form in a union that a node's shape may have. Any word may be a handle's name.
func alternative(union *form.Form, n *doc.Node) *form.Form {
	wanted := map[doc.Kind]form.Kind{doc.Scalar: form.Handle, doc.List: form.List, doc.Map: form.Struct}[n.Kind]
	for _, field := range union.Fields {
		f := field.Form
		if f.Kind == form.Union {
			f = alternative(f, n)
		}
		if f != nil && f.Kind == wanted {
			return f
		}
	}
	return nil
}

// visit changes the values of a step's arguments and keys.
func (s step) visit(change func(slot, *doc.Node) *doc.Node) step {
	s.args = visit(slot{form: s.op.Args}, s.args, change)
	s.keys = visit(slot{form: form.Step}, s.keys, change)
	return s
}

// look shows the values of a step's arguments and keys.
func (s step) look(see func(slot, *doc.Node)) {
	s.visit(func(at slot, n *doc.Node) *doc.Node {
		see(at, n)
		return n
	})
}

// visit changes the values of the header and of every step.
func (d draft) visit(change func(slot, *doc.Node) *doc.Node) draft {
	d.header = visit(slot{form: form.Scenario}, d.header, change)
	return d.edit(func(s step) step { return s.visit(change) })
}
