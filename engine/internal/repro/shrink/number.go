package shrink

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/schema/grammar"
)

// number is a size, a count or a wait that may be lowered.
type number struct {
	// node is the scalar that spells it in the draft. followed says that the failing step reads it by a name.
	node         *yamltree.Node
	followed     bool
	value, floor int64
	// kind is Size, Integer, or Duration for milliseconds.
	kind grammar.Kind
}

// spelt gives the number with another value, a size in units where they fit.
func (n number) spelt(v int64) *yamltree.Node {
	if n.kind == grammar.Duration {
		return literal(time.Duration(v)*time.Millisecond, nil)
	}
	for power, unit := range []string{"GiB", "MiB", "KiB"} {
		if shift := 30 - 10*power; n.kind == grammar.Size && v%(1<<shift) == 0 {
			return yamltree.Plain(fmt.Sprint(v>>shift, unit))
		}
	}
	return yamltree.Plain(fmt.Sprint(v))
}

// numbers lists the shrinkable arguments, the named values that feed them, and the lengths of sleeps and repeats.
// None goes below 1, since a step that does nothing proves nothing.
func (out *outcome) numbers() (numbers []number) {
	seen, followed := map[*yamltree.Node]bool{}, map[*yamltree.Node]bool{}
	var add func(r *yamleval.Reader, n *yamltree.Node, like number)
	add = func(r *yamleval.Reader, n *yamltree.Node, like number) {
		n.Rewrite(func(n *yamltree.Node) *yamltree.Node {
			if seen[n] {
				return n
			}
			seen[n] = true
			v, err := exprvalue.Integer(n.Text)
			if wait, ok := n.Value.(time.Duration); ok && like.kind == grammar.Duration {
				v, err = wait.Milliseconds(), nil
			}
			if like.node, like.followed, like.value = out.nodes[n], followed[n], v; err == nil && like.node != nil {
				numbers = append(numbers, like)
			}
			for _, named := range spellings(r, n) {
				add(r, named, number{floor: 1, kind: like.kind})
			}
			return n
		})
	}
	if failing := out.causing[out.step]; failing != nil {
		for _, n := range spellings(failing.Reader, failing.Node) {
			followed[n] = true
		}
	}
	// The sizes of groups and of computed lists come first, since they save the most.
	for s := range out.plan.All() {
		for _, in := range s.Instances[:min(len(s.Instances), 1)] {
			counts := slices.Clone(cmp.Or(in.Each, &yamltree.Node{}).Items)
			for _, proc := range cmp.Or(out.of.Scenario.Root.Get("procs"), &yamltree.Node{}).Items {
				counts = append(counts, proc.Get("count"))
			}
			for _, n := range counts {
				if n != nil && n.Kind == yamltree.Scalar {
					add(in.Reader, n, number{floor: 1, kind: grammar.Integer})
				}
			}
		}
	}
	for _, slot := range out.slots() {
		// A wait that the failure needs is as long as it has to be.
		waits := slot.Form.Kind == grammar.Duration && slot.of.Op.Control && slot.Node != slot.of.Node.Get("timeout") && out.causing[out.nodes[slot.of.Key]] == nil
		shrinkable := slot.Field != nil && slot.Field.Is("shrinkable") && slot.Node.Kind == yamltree.Scalar
		// A number deep in a cause's argument says which bytes move, so it may only follow a name.
		if shrinkable && out.causing[out.nodes[slot.of.Key]] != nil && slot.of.Op.Args.Field(slot.Field.Name) != slot.Field && !slot.Node.HasExpression() {
			continue
		} else if waits || shrinkable {
			add(slot.of.Reader, slot.Node, number{floor: max(slot.Form.Min, 1), kind: slot.Form.Kind})
		}
	}
	fixed := out.fixedNumbers()
	return slices.DeleteFunc(numbers, func(n number) bool { return fixed[n.node] && !n.followed })
}

// fixedNumbers gives the scalars behind the causes' sizes, if the failure checks a count against the author's own figure.
// That figure may follow from them unseen: a message that a bug has cut to 4 KiB looks just like one of 4 KiB.
func (out *outcome) fixedNumbers() map[*yamltree.Node]bool {
	if !slices.ContainsFunc(out.failure.Seen, func(seen any) bool { _, whole := seen.(int); return whole }) {
		return nil
	}
	fixed := map[*yamltree.Node]bool{}
	var fix func(r *yamleval.Reader, n *yamltree.Node)
	fix = func(r *yamleval.Reader, n *yamltree.Node) {
		if fixed[out.nodes[n]] {
			return
		}
		fixed[out.nodes[n]] = true
		for _, named := range spellings(r, n) {
			fix(r, named)
		}
	}
	for _, slot := range out.slots() {
		if out.causing[out.nodes[slot.of.Key]] != nil && slot.Field != nil && slot.Field.Is("shrinkable") {
			fix(slot.of.Reader, slot.Node)
		}
	}
	return fixed
}

// spellings lists the values of the vars and lets that a value reads.
func spellings(r *yamleval.Reader, n *yamltree.Node) (values []*yamltree.Node) {
	for _, path := range reads(r, n) {
		if b := r.Scope.Find(path[0].Name); b != nil && b.Spelling != nil {
			values = append(values, b.Spelling)
		}
	}
	return values
}

// lowerNumbers lowers equal numbers together, since two buffers must often agree, and then each alone.
func (s *search) lowerNumbers() {
	if s.seen.graph(false).receivesLater {
		return // No run would show that a size no longer fits.
	}
	var values []int64
	for _, n := range s.seen.numbers() {
		values = append(values, n.value)
	}
	slices.Sort(values)
	for _, v := range slices.Backward(slices.Compact(values)) {
		if equal := slices.DeleteFunc(s.seen.numbers(), func(n number) bool { return n.value != v }); len(equal) > 1 {
			s.lowerTogether(equal)
		}
	}
	for i := 0; s.Minimizer.Budget.Err() == nil && i < len(s.seen.numbers()); i++ {
		s.lowerTogether(s.seen.numbers()[i : i+1])
	}
}

func (s *search) lowerTogether(numbers []number) {
	// Fewer bytes may differ in a smaller buffer. But a value that is checked against
	// the author's own figure may only move with a name, which that figure can follow.
	tolerance, floor := smaller, slices.MaxFunc(numbers, func(a, b number) int { return cmp.Compare(a.floor, b.floor) }).floor
	if s.seen.failure.Seen != nil {
		if tolerance = exact; len(numbers) == 1 && numbers[0].followed {
			tolerance = anyCounts
		}
	}
	s.Lower(numbers[0].value, floor, func(c candidate, v int64) candidate {
		return candidate{tolerance: tolerance, draft: c.draft.Rewrite(func(n *yamltree.Node) *yamltree.Node {
			if i := slices.IndexFunc(numbers, func(number number) bool { return number.node == n }); i >= 0 {
				return numbers[i].spelt(v)
			}
			return n
		})}
	})
}

// proportions reports whether a size that was at least another one still is, among the causes:
// a message is truncated in any buffer that is too small. Where every number matters, none may have moved.
func (c causes) proportions(now causes) bool {
	var was, is []int64
	for id, before := range c.causing {
		for _, field := range before.Op.Args.Fields {
			after := now.causing[id]
			if after == nil || !field.Is("shrinkable") {
				continue
			}
			a, b := field.In(before.Args.Elem()), field.In(after.Args.Elem())
			if c.sizes && !reflect.DeepEqual(a.Interface(), b.Interface()) {
				return false
			} else if field.Form.Kind == grammar.Size {
				was, is = append(was, a.Int()), append(is, b.Int())
			}
		}
	}
	for i := range was {
		for j := range was {
			if was[i] >= was[j] && is[i] < is[j] {
				return false
			}
		}
	}
	return true
}
