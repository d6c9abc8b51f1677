package shrink

import (
	"slices"
	"time"

	"scenariorunner/engine/internal/doc"
	"scenariorunner/engine/internal/value"
	"scenariorunner/ops"
	"scenariorunner/schema/form"
)

// number is a size, a count or a wait that may be lowered.
type number struct {
	// node is the scalar that spells it.
	node         *doc.Node
	value, floor int64
	// kind is Size, Integer, or Duration for milliseconds.
	kind  form.Kind
	isVar bool
}

func (n number) spelt(v int64) *doc.Node {
	switch n.kind {
	case form.Duration:
		return literal(time.Duration(v) * time.Millisecond)
	case form.Size:
		return size(v)
	default:
		return literal(int(v))
	}
}

// numbers lists the shrinkable arguments, the lengths of sleeps and repeats, and the vars that any of those use.
// None goes below 1, since a step that does nothing proves nothing.
func (s *search) numbers(d draft) (numbers []number) {
	feeds := map[string]form.Kind{}
	for _, st := range d.all() {
		visit(slot{form: st.op.Args}, st.args, func(at slot, n *doc.Node) *doc.Node {
			wait, isDuration := n.Value.(time.Duration)
			switch {
			case n.Kind != doc.Scalar:
			case isDuration && at.is(form.Duration) && st.op.Control:
				numbers = append(numbers, number{node: n, value: wait.Milliseconds(), floor: 1, kind: form.Duration})
			case at.field != nil && at.field.Is("shrinkable"):
				if v, err := value.Integer(n.Text); err == nil {
					numbers = append(numbers, number{node: n, value: v, floor: max(at.form.Min, 1), kind: at.form.Kind})
				}
				for _, name := range s.in(at, n) {
					feeds[name] = at.form.Kind
				}
			}
			return n
		})
	}
	vars := d.header.Get("vars")
	for _, name := range slices.Backward(keysOf(vars)) {
		kind, fed := feeds[name]
		if !fed {
			continue
		}
		visit(slot{}, vars.Get(name), func(_ slot, n *doc.Node) *doc.Node {
			if v, whole := n.Value.(int); whole {
				numbers = append(numbers, number{node: n, value: int64(v), floor: 1, kind: kind, isVar: true})
			}
			return n
		})
		for _, other := range s.in(slot{}, vars.Get(name)) {
			feeds[other] = kind
		}
	}
	return numbers
}

// lowerNumbers lowers equal numbers together, since two buffers must often agree, and then each alone.
func (s *search) lowerNumbers() {
	if s.expectsError() {
		return
	}
	var values []int64
	for _, n := range s.numbers(s.best.draft) {
		values = append(values, n.value)
	}
	slices.Sort(values)
	for _, v := range slices.Backward(slices.Compact(values)) {
		if equal := slices.DeleteFunc(s.numbers(s.best.draft), func(n number) bool { return n.value != v }); len(equal) > 1 {
			s.lowerTogether(equal)
		}
	}
	for i := 0; s.budget.Err() == nil; i++ {
		numbers := s.numbers(s.best.draft)
		if i >= len(numbers) {
			return
		}
		s.lowerTogether(numbers[i : i+1])
	}
}

func (s *search) lowerTogether(numbers []number) {
	// Fewer bytes may differ in a smaller buffer. But a value that is held against
	// the author's own figure may only move with a var, which that figure can follow.
	failing, _ := s.best.find(s.symptom.step)
	latitude := smaller
	if s.symptom.code == ops.Mismatch && (failing.op == form.Assert || failing.keys.Get("expect") != nil) {
		latitude = exact
		if len(numbers) == 1 && numbers[0].isVar && s.follows(failing, numbers[0]) {
			latitude = anyCounts
		}
	}
	floor := int64(1)
	for _, n := range numbers {
		floor = max(floor, n.floor)
	}
	s.lower(numbers[0].value, floor, func(c candidate, v int64) candidate {
		return candidate{latitude: latitude, draft: c.visit(func(_ slot, n *doc.Node) *doc.Node {
			if i := slices.IndexFunc(numbers, func(number number) bool { return number.node == n }); i >= 0 {
				return numbers[i].spelt(v)
			}
			return n
		})}
	})
}

// follows reports whether a step uses the var that a number is.
func (s *search) follows(st step, n number) bool {
	vars := s.best.header.Get("vars")
	return slices.ContainsFunc(s.usedBy(st), func(name string) bool { return vars.Get(name) == n.node })
}
