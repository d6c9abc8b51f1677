package plan

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/schema/grammar"
)

// Together says how the items of an `each` run.
type Together struct {
	Parallel bool
	// Caught says that the case may go on after one of them fails.
	Caught bool
}

// item is one combination of the lists of an `each`.
type item struct {
	scope *yamleval.Scope
	// label is as in a case's id: "i=1,j=2". It is "" if a list is unknown.
	label string
	// absent marks the stand-in for the items of an empty list, which the check still reads.
	absent bool

	results []any
	truth   yamleval.Truth
}

// combinations is the items of an `each`, nested once for each of its names.
type combinations struct {
	inner   []combinations
	item    *item
	unknown bool
}

// each runs a step for every combination, and gives a list for each name in its `as`.
func (w *Walker) each(s *scenario.Step, f *Frame) ([]any, yamleval.Truth, *Failure) {
	how := Together{Caught: f.Block.catches()}
	if s.Parallel != nil {
		w.reader(f).Key(grammar.Step, s.Node, "parallel", &how.Parallel)
	}
	var items []*item
	all := w.combine(s, f, 0, item{scope: f.Scope}, &items)
	if failed := w.scenarioError(f); failed != nil || w.Context.Diagnostics.Full() {
		return nil, yamleval.True, failed
	}
	failed := f.Actor.Items(len(items), how, func(i int, a Actor) *Failure {
		it, inner := items[i], *f
		inner.Actor, inner.Scope, inner.Doubtful = a, it.scope, f.Doubtful || it.label == ""
		inner.Item = strings.TrimPrefix(f.Item+","+it.label, ",")
		if inner.items = strings.TrimPrefix(f.items+","+it.label, ","); it.absent {
			inner.Mode = yamleval.Skimming
		}
		failed := a.Begin(s)
		if failed == nil && !w.Context.Diagnostics.Full() {
			it.results, it.truth, failed = w.once(s, inner)
		}
		if failed != nil {
			return failed.inside("item %s of the each at %s", it.label, s.Node.Key("each").Place)
		}
		return nil
	})
	if failed != nil {
		return nil, yamleval.True, failed
	}

	truth := yamleval.False
	for _, it := range items {
		if !it.absent && truth != yamleval.True && it.truth != yamleval.False {
			truth = it.truth
		}
	}
	if at := s.Node.Key("each").Place; f.Mode != yamleval.Skimming {
		if w.ranItems == nil {
			w.ranItems = map[source.Place]bool{}
		}
		w.ranItems[at] = w.ranItems[at] || truth != yamleval.False
	}
	lists := make([]any, len(s.Node.Get("as").Each()))
	for i := range lists {
		lists[i] = all.list(s, i)
	}
	return lists, truth, nil
}

func (w *Walker) warnOfIdleSteps(a Actor) {
	if w.ranItems == nil {
		return
	}
	maps.DeleteFunc(w.ranItems, func(_ source.Place, ran bool) bool { return ran })
	for _, at := range slices.SortedFunc(maps.Keys(w.ranItems), func(a, b source.Place) int { return source.Diagnostic{Place: a}.Compare(source.Diagnostic{Place: b}) }) {
		a.Warn(at, "no item of this each runs, so the step checks nothing")
	}
}

// catches reports whether this block, or one around it, has an `error`.
func (in *Instance) catches() bool { return in != nil && (in.Codes != nil || in.Block.catches()) }

// combine binds the names of an `each` from the given one on. A list sees the names before it.
func (w *Walker) combine(s *scenario.Step, f *Frame, depth int, outer item, items *[]*item) (c combinations) {
	if depth == len(s.Each.Keys) {
		if *items = append(*items, &outer); len(*items) > MaxSteps {
			w.Context.Diagnostics.Abortf(s.Each.Place, "each gives more than the limit of %d items", MaxSteps)
		}
		return combinations{item: &outer}
	}
	name, r := s.Each.Keys[depth], w.reader(f)
	f.Planned.noteLocal(name.Text)
	r.Scope = outer.scope
	points, known := scenario.ReadPoints(r, "the list "+name.Text, s.Each.Items[depth], MaxSteps, r.PassedItem)
	if c.unknown = !known; len(points) == 0 && !f.running() {
		standIn := item{scope: outer.scope.Inner(), absent: outer.absent || known}
		r.Scope = standIn.scope
		r.Define(name, &yamleval.Binding{Value: exprvalue.Unknown{}})
		w.combine(s, f, depth+1, standIn, items)
	}
	for i, point := range points {
		if w.Context.Diagnostics.Full() {
			break
		}
		inner := item{scope: outer.scope.Inner(), absent: outer.absent}
		if strings.Trim(point.Label, "[],") == "" && point.Value != "" {
			point.Label = strconv.Itoa(i) // A result has no spelling.
		}
		if depth == 0 || outer.label != "" {
			inner.label = strings.TrimPrefix(outer.label+","+name.Text+"="+scenario.Abridged(point.Label), ",")
		}
		r.Scope = inner.scope
		hole, _ := point.Value.(exprvalue.Hole)
		r.Define(name, &yamleval.Binding{
			Value: point.Value, Unusable: string(hole), Spelling: point.Node, Steps: f.Planned.ids(),
			Varies: f.Mode == yamleval.Checking,
		})
		c.inner = append(c.inner, w.combine(s, f, depth+1, inner, items))
	}
	return c
}

// list gives what the step's nth name stands for.
func (c combinations) list(s *scenario.Step, n int) any {
	switch {
	case c.unknown:
		return exprvalue.Unknown{}
	case c.item == nil:
		list := make([]any, len(c.inner))
		for i, inner := range c.inner {
			list[i] = inner.list(s, n)
		}
		return list
	case c.item.truth == yamleval.False:
		return exprvalue.Hole(fmt.Sprintf("the `if` at line %d leaves the item %s out", s.Node.Get("if").Place.Line, c.item.label))
	case len(c.item.results) == 0:
		return exprvalue.Unknown{}
	default:
		return c.item.results[min(n, len(c.item.results)-1)]
	}
}
