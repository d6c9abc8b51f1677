package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/schema/grammar"
)

// item is one combination of the lists of an `each`.
type item struct {
	scope *yamleval.Scope
	// label is as in a case's id: "i=1,j=2". It is "" if a list is unknown.
	label string
	// absent marks the stand-in for the items of an empty list, which the check still reads.
	absent bool
	// values is set once the walk has gone through the item.
	values stepValues
}

// itemTree holds the items of an `each`, with one level for each of its lists. Only a leaf has an item.
type itemTree struct {
	branches []itemTree
	item     *item
	// unknown says that only a run can give the list of this level.
	unknown bool
}

// each goes through a step for every combination of its lists. Each name in the step's `as` gets a list.
func (w *Walker) each(s *scenario.Step, f *Frame) (stepValues, *Failure) {
	how := Together{Caught: f.Block.catches()}
	if s.Parallel != nil {
		w.reader(f).Key(grammar.Step, s.Node, "parallel", &how.Parallel)
	}
	maker := itemMaker{walker: w, step: s, frame: f}
	tree := maker.combine(0, item{scope: f.Scope})
	items := maker.items
	if w.Context.Diagnostics.Full() {
		return stepValues{}, w.scenarioError(f)
	}
	if failed := w.scenarioError(f); failed != nil {
		return stepValues{}, failed
	}

	failed := f.Actor.Items(len(items), how, func(i int, a Actor) *Failure {
		if failed := w.item(s, items[i], *f, a); failed != nil {
			return failed.inside("item %s of the each at %s", items[i].label, s.Node.Key("each").Place)
		}
		return nil
	})
	if failed != nil {
		return stepValues{}, failed
	}

	values := stepValues{runs: anyRuns(items)}
	if f.Mode != yamleval.Skimming {
		w.noteEach(s.Node.Key("each").Place, values.runs != yamleval.False)
	}
	for i := range s.Node.Get("as").Each() {
		values.named = append(values.named, tree.list(s, i))
	}
	return values, nil
}

// item goes through one item of a step, with the actor that the step's own actor has for it.
func (w *Walker) item(s *scenario.Step, it *item, f Frame, a Actor) *Failure {
	f.Actor = a
	f.Scope = it.scope
	f.Item = joinLabels(f.Item, it.label)
	f.itemInBlock = joinLabels(f.itemInBlock, it.label)
	if it.label == "" {
		f.Doubtful = true // An unknown list may be empty.
	}
	if it.absent {
		f.Mode = yamleval.Skimming
	}
	failed := a.Begin(s)
	if failed == nil && !w.Context.Diagnostics.Full() {
		it.values, failed = w.stepOrItem(s, f)
	}
	return failed
}

func joinLabels(outer, inner string) string {
	if outer == "" {
		return inner
	}
	return outer + "," + inner
}

// anyRuns says whether the step's `if` lets any of the items run.
func anyRuns(items []*item) yamleval.Truth {
	truth := yamleval.False
	for _, it := range items {
		switch {
		case it.absent:
		case it.values.runs == yamleval.True:
			return yamleval.True
		case it.values.runs == yamleval.Undecided:
			truth = yamleval.Undecided
		}
	}
	return truth
}

// noteEach records that the walk has reached an `each`, and whether an item of it ran.
func (w *Walker) noteEach(at source.Place, ran bool) {
	if w.ranItems == nil {
		w.ranItems = map[source.Place]bool{}
	}
	if !w.ranItems[at] {
		w.ranItems[at] = ran
	}
}

// warnOfIdleEach warns of every `each` of which no item has run, in the order of their places.
func (w *Walker) warnOfIdleEach(a Actor) {
	var idle []source.Diagnostic
	for at, ran := range w.ranItems {
		if !ran {
			const message = "no item of this each runs, so the step checks nothing"
			idle = append(idle, source.Diagnostic{Place: at, Message: message})
		}
	}
	slices.SortFunc(idle, source.Diagnostic.Compare)
	for _, warning := range idle {
		a.Warn(warning.Place, warning.Message)
	}
}

// catches reports whether this block, or a block around it, has an `error`. The block may be nil.
func (in *Instance) catches() bool {
	for block := in; block != nil; block = block.Block {
		if block.Codes != nil {
			return true
		}
	}
	return false
}

// itemMaker makes the items of one step.
type itemMaker struct {
	walker *Walker
	step   *scenario.Step
	frame  *Frame
	// items holds the leaves of the tree, in their order.
	items []*item
}

// combine binds the names of the `each` from the given depth on. A list sees the names before it, which outer holds.
func (m *itemMaker) combine(depth int, outer item) itemTree {
	each := m.step.Each
	diagnostics := m.walker.Context.Diagnostics
	if depth == len(each.Keys) {
		m.items = append(m.items, &outer)
		if len(m.items) > MaxSteps {
			diagnostics.Abortf(each.Place, "each gives more than the limit of %d items", MaxSteps)
		}
		return itemTree{item: &outer}
	}

	name := each.Keys[depth]
	m.frame.Planned.noteLocal(name.Text)
	r := m.walker.reader(m.frame)
	r.Scope = outer.scope
	points, known := scenario.ReadPoints(r, "the list "+name.Text, each.Items[depth], MaxSteps, r.PassedItem)
	tree := itemTree{unknown: !known}

	// The check reads the step even if the list is empty or unknown, for one item with an unknown value.
	if len(points) == 0 && !m.frame.running() {
		standIn := item{scope: outer.scope.Inner(), absent: outer.absent || known}
		r.Scope = standIn.scope
		r.Define(name, &yamleval.Binding{Value: exprvalue.Unknown{}})
		m.combine(depth+1, standIn)
	}

	for i, point := range points {
		if diagnostics.Full() {
			break
		}
		inner := item{scope: outer.scope.Inner(), absent: outer.absent}
		outerKnown := depth == 0 || outer.label != ""
		if outerKnown {
			inner.label = joinLabels(outer.label, name.Text+"="+pointLabel(point, i))
		}
		r.Scope = inner.scope
		r.Define(name, m.binding(point))
		tree.branches = append(tree.branches, m.combine(depth+1, inner))
	}
	return tree
}

// binding gives the meaning of a list's name in the items of one of its values.
func (m *itemMaker) binding(point scenario.Point) *yamleval.Binding {
	hole, _ := point.Value.(exprvalue.Hole)
	return &yamleval.Binding{
		Value:    point.Value,
		Unusable: string(hole),
		Spelling: point.Node,
		Steps:    m.frame.Planned.ids(),
		Varies:   m.frame.Mode == yamleval.Checking,
	}
}

// pointLabel spells one value of a list. Results have no spelling, so they go by their index.
func pointLabel(point scenario.Point, index int) string {
	if strings.Trim(point.Label, "[],") == "" && point.Value != "" {
		return strconv.Itoa(index)
	}
	return scenario.Abridged(point.Label)
}

// list gives the value of the nth name in the step's `as`: the items' values, nested as the tree is.
func (t itemTree) list(s *scenario.Step, n int) any {
	switch {
	case t.unknown:
		return exprvalue.Unknown{}
	case t.item == nil:
		list := make([]any, len(t.branches))
		for i, branch := range t.branches {
			list[i] = branch.list(s, n)
		}
		return list
	case t.item.values.runs == yamleval.False:
		line := s.Node.Get("if").Place.Line
		return exprvalue.Hole(fmt.Sprintf("the `if` at line %d leaves the item %s out", line, t.item.label))
	case len(t.item.values.named) == 0:
		return exprvalue.Unknown{}
	default:
		return t.item.values.nth(n)
	}
}
