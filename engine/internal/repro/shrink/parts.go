package shrink

import (
	"reflect"
	"slices"

	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/repro/shrink/effects"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// This file holds the passes that drop parts of steps: keys, arguments, assertions and items.

// part is something within the steps of a draft that can be dropped.
type part struct {
	// nodes holds its keys or scalars in the draft.
	nodes []*yamltree.Node
	// spelling tells which parts are equal.
	spelling [2]string
	// mustPass lists the steps that its loss could harm.
	// mustPassAlone lists the steps that could be harmed only if equal parts stay.
	mustPass, mustPassAlone []stepID
}

// together makes one part of several.
func together(parts []part) part {
	var all part
	for _, p := range parts {
		all.nodes = append(all.nodes, p.nodes...)
		all.mustPass = append(all.mustPass, p.mustPass...)
		all.mustPassAlone = append(all.mustPassAlone, p.mustPassAlone...)
	}
	return all
}

// without gives the best draft without a part.
func (s *search) without(p part) candidate {
	return candidate{
		draft:     without(s.Best.draft, p.nodes...),
		sameItems: true,
		mustPass:  slices.Concat(p.mustPass, p.mustPassAlone),
	}
}

// dropExpectations drops each `expect` that the failure does not need, all at once.
// A step with an `expect` needs many earlier steps, so this frees them to be dropped.
func (s *search) dropExpectations() {
	var expectations part
	for step := range s.seen.checked.All() {
		id, written := s.seen.id(step), step.Written.Node
		isFree := !s.seen.causes.include(id) && !s.seen.causes.skipped[id]
		if isFree && s.seen.hasSpareExpect(step) {
			expectations.nodes = append(expectations.nodes, s.seen.nodes[written.Key("expect")])
		}
	}
	s.Try(s.without(expectations))
}

// hasSpareExpect reports whether a step has an `expect` whose loss cannot make the case fail.
func (out *outcome) hasSpareExpect(step *plan.Step) bool {
	written := step.Written.Node
	return written.Get("expect") != nil && written.Get("error") == nil && !out.dependencies().keepsExpect[out.id(step)]
}

// dropParts drops the parts that the steps can do without.
// Equal parts go together first, since the two sides of a connection must often agree.
func (s *search) dropParts() {
	var groups []part
	for _, equal := range groupEqual(s.seen.parts()) {
		if len(equal) > 1 {
			group := together(equal)
			group.mustPassAlone = nil
			groups = append(groups, group)
		}
	}
	s.dropEach(groups)
	s.dropEach(s.seen.parts())
}

// groupEqual groups parts by their spelling, in the order in which the spellings first occur.
func groupEqual(parts []part) [][]part {
	var groups [][]part
	for _, p := range parts {
		i := slices.IndexFunc(groups, func(group []part) bool { return group[0].spelling == p.spelling })
		if i < 0 {
			groups = append(groups, []part{p})
		} else {
			groups[i] = append(groups[i], p)
		}
	}
	return groups
}

// dropEach drops the parts all at once or, failing that, one by one.
func (s *search) dropEach(parts []part) {
	// Most parts are refused without a run, and would spoil the attempt to drop all at once.
	admitted := slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return s.admit(s.without(p)) == nil })
	if len(admitted) > 1 && s.Try(s.without(together(admitted))) {
		return
	}
	for _, p := range parts {
		s.Try(s.without(p))
	}
}

// parts lists the parts of all steps that may be dropped.
func (out *outcome) parts() []part {
	lister := &partLister{outcome: out, setupIsFree: out.setupMayChange(), usersOfSetup: out.harmedBySetup()}
	for step := range out.checked.All() {
		id := out.id(step)
		switch {
		case out.causes.skipped[id]:
		case out.dependencies().fixed[id]:
			lister.addKeysOfFixed(step)
		default:
			lister.addKeys(step)
			lister.addArguments(step)
			lister.addItems(step)
		}
	}
	return lister.found
}

// partLister collects the parts of a draft.
type partLister struct {
	*outcome
	setupIsFree  bool
	usersOfSetup []stepID
	found        []part
}

// add adds a key with its value, or an item, which is both. It passes over nodes that the draft does not have.
func (l *partLister) add(key, value *yamltree.Node, p part) {
	if drafted := l.nodes[key]; drafted != nil {
		p.nodes = []*yamltree.Node{drafted}
		p.spelling = [2]string{key.Text, value.Text}
		l.found = append(l.found, p)
	}
}

// undeclaredChange gives a part whose loss may change a step in any way. Only a run can show that this does no harm.
func (l *partLister) undeclaredChange(id stepID) part {
	mustPass := slices.Concat(l.harmedByChangeOf(id), l.usersOfSetup)
	if !l.causes.include(id) {
		mustPass = append(mustPass, id)
	}
	return part{mustPass: mustPass}
}

// addKeysOfFixed adds the keys that a step can lose although a pending verdict rests on it.
func (l *partLister) addKeysOfFixed(step *plan.Step) {
	written := step.Written.Node
	for _, key := range written.Keys[1:] {
		isName := key.Text == "as" || key.Text == "name"
		if isName || key.Text == "expect" && l.hasSpareExpect(step) {
			l.add(key, written.Get(key.Text), part{})
		}
	}
}

// addKeys adds the keys that stand beside a step's op.
func (l *partLister) addKeys(step *plan.Step) {
	id, written := l.id(step), step.Written.Node
	required := l.dependencies().required[id]
	allowsError := written.Get("error") != nil
	for _, key := range written.Keys[1:] {
		value := written.Get(key.Text)
		switch key.Text {
		case "as", "name":
			l.add(key, value, part{})
		case "proc":
			if l.setupIsFree && !l.hasParallelMessages() {
				l.add(key, value, part{mustPass: l.usersOfSetup})
			}
		case "expect":
			if allowsError {
				l.add(key, value, l.undeclaredChange(id))
			} else {
				l.add(key, value, part{})
			}
		case "timeout":
			if !required || !allowsError && !l.failedWith(ops.Timeout) {
				l.add(key, value, l.undeclaredChange(id))
			}
		case "error", "if", "each":
			if !required {
				l.add(key, value, l.undeclaredChange(id))
			}
		default:
			l.add(key, value, l.undeclaredChange(id))
		}
	}
}

// addArguments adds the optional arguments of a step's op, and the names of a `let`.
func (l *partLister) addArguments(step *plan.Step) {
	id, args := l.id(step), step.Written.Args
	isCause := l.causes.include(id)
	for i, key := range args.Keys {
		field, value := step.Written.Op.Args.Field(key.Text), args.Items[i]
		switch {
		case field == nil:
			l.add(key, value, part{})
		case field.Required():
		case value.Kind == yamltree.Scalar && value.Text == field.Default:
			l.add(key, value, part{})
		case field.Form.Kind == grammar.KindName && !field.Is("process"):
			l.add(key, value, part{}) // The check finds any use of the name.
		case field.Is("mask"):
			l.add(key, value, part{}) // The forecast shows any change in which messages match.
		case field.Is("setup"):
			if l.setupIsFree {
				l.add(key, value, part{mustPass: l.usersOfSetup, mustPassAlone: l.connectionsOf(id)})
			}
		case field.Form.Type == reflect.TypeFor[ops.Fill]():
			if !isCause || !l.causes.dataMatters {
				l.add(key, value, part{mustPass: l.harmedByChangeOf(id)})
			}
		case !isCause && !l.endsThings(step):
			l.add(key, value, l.undeclaredChange(id))
		}
	}
}

// connectionsOf lists the steps that connect a step's handle to a peer. The two peers must agree in their setup.
func (l *partLister) connectionsOf(maker stepID) []stepID {
	return l.bystanders(func(e *effects.Event) bool {
		return e.Gives("peer") && slices.Contains(l.dependencies().names[l.id(e.Planned)], maker)
	})
}

// endsThings reports whether a step's arguments say how a process or an open request ends.
// The step itself passes without them, and the harm shows only when the case ends.
func (l *partLister) endsThings(step *plan.Step) bool {
	id := l.id(step)
	releases := slices.ContainsFunc(l.forecast.Events, func(e *effects.Event) bool {
		return e.Planned == step && e.Releases()
	})
	return step.Written.Op.Process != nil || releases && l.harmedByChangeOf(id) != nil
}

// addItems adds the conditions of an `assert`, and the items of an `each`.
func (l *partLister) addItems(step *plan.Step) {
	written := step.Written
	if written.Op == grammar.Assert && len(written.Args.Items) > 1 {
		for _, condition := range written.Args.Items {
			l.add(condition, condition, part{})
		}
	}
	if l.causes.numbersMatter {
		return
	}
	for _, items := range valuesOf(written.Each) {
		for _, item := range items.Items {
			var harmed []stepID
			for _, inner := range withBody(step) {
				harmed = append(harmed, l.harmedByChangeOf(l.id(inner))...)
			}
			// The steps within one item rest on each other, and go together.
			within := setOf(l.idsOfSteps(withBody(step)))
			l.add(item, item, part{mustPass: slices.DeleteFunc(harmed, within.has)})
		}
	}
}

func (t *trial) idsOfSteps(steps []*plan.Step) []stepID {
	ids := make([]stepID, len(steps))
	for i, step := range steps {
		ids[i] = t.id(step)
	}
	return ids
}
