package shrink

import (
	"fmt"
	"slices"
	"time"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/repro/shrink/effects"
	"scenariorunner/schema/grammar"
)

// number is a size, a count or a wait that may be lowered.
type number struct {
	// node is the scalar that spells the number in the draft.
	node *yamltree.Node
	// kind is Size, Integer, or Duration for milliseconds.
	kind         grammar.Kind
	value, floor int64
	// followed says that the failing step reads the number by a name, so that its own figures follow the number.
	followed bool
}

var sizeUnits = []struct {
	name  string
	bytes int64
}{{"GiB", 1 << 30}, {"MiB", 1 << 20}, {"KiB", 1 << 10}}

// spell gives the number's node with another value. A size gets the largest unit that divides it.
func (n number) spell(value int64) *yamltree.Node {
	if n.kind == grammar.Duration {
		return literal(time.Duration(value) * time.Millisecond)
	}
	for _, unit := range sizeUnits {
		if n.kind == grammar.Size && value%unit.bytes == 0 {
			return yamltree.Plain(fmt.Sprint(value/unit.bytes, unit.name))
		}
	}
	return yamltree.Plain(fmt.Sprint(value))
}

// lowerNumbers lowers equal numbers together, since two buffers must often agree, and then each number alone.
func (s *search) lowerNumbers() {
	var values []int64
	for _, n := range s.seen.numbers() {
		values = append(values, n.value)
	}
	slices.Sort(values)
	for _, value := range slices.Backward(slices.Compact(values)) {
		equal := slices.DeleteFunc(s.seen.numbers(), func(n number) bool { return n.value != value })
		if len(equal) > 1 {
			s.lowerTogether(equal)
		}
	}
	for i := 0; s.Budget.Err() == nil && i < len(s.seen.numbers()); i++ {
		if numbers := s.seen.numbers(); !s.seen.mustStayEqual(numbers[i], numbers) {
			s.lowerTogether(numbers[i : i+1])
		}
	}
}

// mustStayEqual reports whether a number and its equal both lead to Python's arrays. A call may well pass
// with arrays that no longer fit each other, since Python cuts a slice short, and then give wrong data without a bug.
func (out *outcome) mustStayEqual(n number, all []number) bool {
	behind := out.scalarsBehind(effects.Where(out.forecast.Events, (*effects.Event).TakesObject)...)
	isItsEqual := func(other number) bool {
		return other.node != n.node && other.value == n.value && behind[other.node]
	}
	return behind[n.node] && slices.ContainsFunc(all, isItsEqual)
}

// lowerTogether lowers some numbers that are equal, and keeps them equal.
func (s *search) lowerTogether(numbers []number) {
	var floor int64
	byNode := map[*yamltree.Node]number{}
	for _, n := range numbers {
		floor = max(floor, n.floor)
		byNode[n.node] = n
	}

	// Fewer bytes may differ in a smaller buffer. But a value that is checked against
	// the author's own figure may only move with a name, which that figure can follow.
	allowed := smaller
	if s.seen.failure.Seen != nil {
		allowed = exact
		if len(numbers) == 1 && numbers[0].followed {
			allowed = anyCounts
		}
	}

	mustPass := s.seen.harmedByNumbers()
	with := func(c candidate, value int64) candidate {
		lowered := c.draft.Rewrite(func(node *yamltree.Node) *yamltree.Node {
			n, chosen := byNode[node]
			if !chosen {
				return node
			}
			respelt := n.spell(value)
			s.lowered[lowering{respelt, len(numbers)}] = true
			return respelt
		})
		return candidate{draft: lowered, tolerance: allowed, mustPass: mustPass}
	}

	// A number that has been lowered before is most likely at its threshold, which one run shows.
	start, value := s.Best, numbers[0].value
	this := lowering{numbers[0].node, len(numbers)}
	if s.lowered[this] {
		value--
		if value < floor || !s.Try(with(start, value)) {
			return
		}
	}
	s.lowered[this] = true
	s.Lower(value, floor, func(_ candidate, lower int64) candidate { return with(start, lower) })
}

// lowering is a number of a draft, with how many equal numbers were lowered together.
type lowering struct {
	node     *yamltree.Node
	together int
}

// numbers lists the shrinkable arguments, the named values that feed them, and the lengths of sleeps and repeats.
// No number goes below 1, since a step that does nothing proves nothing.
func (out *outcome) numbers() []number {
	lister := &numberLister{outcome: out, visited: map[*yamltree.Node]bool{}}
	if failing := out.causes.steps[out.step]; failing != nil {
		lister.followed = namedValues(failing.Reader, failing.Node)
	}

	// The sizes of groups and of computed lists come first, since they save the most time.
	for _, in := range out.firstInstances() {
		counts := slices.Clone(valuesOf(in.Each))
		for _, proc := range valuesOf(out.Case.Scenario.Root.Get("procs")) {
			counts = append(counts, proc.Get("count"))
		}
		for _, count := range counts {
			if count != nil && count.Kind == yamltree.Scalar {
				lister.add(in.Reader, count, grammar.Integer, 1)
			}
		}
	}
	for _, slot := range out.slots() {
		if out.mayLower(slot) {
			lister.add(slot.of.Reader, slot.Node, slot.Form.Kind, max(slot.Form.Min, 1))
		}
	}

	ofCauses := out.fixedNumbers()
	ofGrounds := out.numbersOfGrounds()
	ofOwnCode := out.numbersOfOwnCode()
	return slices.DeleteFunc(lister.found, func(n number) bool {
		return ofGrounds[n.node] || ofOwnCode[n.node] || ofCauses[n.node] && !n.followed
	})
}

// mayLower reports whether a step's value is a wait or a shrinkable argument that may be lowered.
func (out *outcome) mayLower(s slot) bool {
	isCause := out.isCause(s.of)
	isWait := s.Form.Kind == grammar.Duration && s.of.Op.Control && s.Node != s.of.Node.Get("timeout")
	if isWait {
		// A wait that an outcome rests on is as long as it has to be.
		return !isCause && out.harmedByChangeOf(out.nodes[s.of.Key]) == nil
	}
	if !s.isShrinkable() || s.Node.Kind != yamltree.Scalar {
		return false
	}
	// A number deep in a cause's argument says which bytes move, so it may only follow a name.
	isNested := s.of.Op.Args.Field(s.Field.Name) != s.Field
	return !isCause || !isNested || s.Node.HasExpression()
}

func (s slot) isShrinkable() bool { return s.Field != nil && s.Field.Is("shrinkable") }

// isCause reports whether an instance's step is a cause of the failure.
func (out *outcome) isCause(in *plan.Instance) bool { return out.causes.include(out.nodes[in.Key]) }

// numberLister collects the numbers of a draft.
type numberLister struct {
	*outcome
	// followed holds the named values that the failing step reads.
	followed []*yamltree.Node
	visited  map[*yamltree.Node]bool
	found    []number
}

// add adds the numbers within a value, and within the vars and lets that it reads.
func (l *numberLister) add(r *yamleval.Reader, value *yamltree.Node, kind grammar.Kind, floor int64) {
	visit(value, func(n *yamltree.Node) {
		if l.visited[n] || n.Kind != yamltree.Scalar {
			return
		}
		l.visited[n] = true
		if spelt, isNumber := numberIn(n, kind); isNumber && l.nodes[n] != nil {
			l.found = append(l.found, number{
				node:     l.nodes[n],
				kind:     kind,
				value:    spelt,
				floor:    floor,
				followed: slices.Contains(l.followed, n),
			})
		}
		for _, named := range namedValues(r, n) {
			l.add(r, named, kind, 1)
		}
	})
}

// numberIn gives the whole number that a scalar spells, or for a duration its milliseconds.
func numberIn(n *yamltree.Node, kind grammar.Kind) (value int64, isNumber bool) {
	if wait, isWait := n.Value.(time.Duration); isWait && kind == grammar.Duration {
		return wait.Milliseconds(), true
	}
	value, err := exprvalue.Integer(n.Text)
	return value, err == nil
}

// fixedNumbers gives the scalars behind the causes' sizes, if the failure checks a count against the author's own
// figure. That figure may follow from the sizes unseen: a message that a bug cuts to 4 KiB looks like one of 4 KiB.
func (out *outcome) fixedNumbers() map[*yamltree.Node]bool {
	if wholeNumbersSeen(out.failure) == nil {
		return nil
	}
	fixed := map[*yamltree.Node]bool{}
	for _, slot := range out.slots() {
		if out.isCause(slot.of) && slot.isShrinkable() {
			out.addScalars(fixed, slot.of.Reader, slot.Node)
		}
	}
	return fixed
}

// addScalars adds to a set the draft's scalars within a value, and within the vars and lets that the value reads.
func (t *trial) addScalars(scalars map[*yamltree.Node]bool, r *yamleval.Reader, value *yamltree.Node) {
	visit(value, func(n *yamltree.Node) {
		if n.Kind != yamltree.Scalar || scalars[t.nodes[n]] {
			return
		}
		scalars[t.nodes[n]] = true
		for _, named := range namedValues(r, n) {
			t.addScalars(scalars, r, named)
		}
	})
}

// namedValues lists the values of the vars and lets that a value reads, as they are spelt.
func namedValues(r *yamleval.Reader, n *yamltree.Node) []*yamltree.Node {
	var values []*yamltree.Node
	for _, path := range reads(r, n) {
		if binding := r.Scope.Find(path[0].Name); binding != nil && binding.Spelling != nil {
			values = append(values, binding.Spelling)
		}
	}
	return values
}
