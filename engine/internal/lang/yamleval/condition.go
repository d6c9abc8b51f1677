package yamleval

import (
	"strings"

	"scenariorunner/engine/internal/lang/expr"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamltree"
)

// Truth is the outcome of a condition.
type Truth uint8

// The outcomes. A condition with an error is Undecided.
const (
	False Truth = iota
	True
	Undecided
)

// Condition evaluates a bare expression. An absent condition is true.
func (r *Reader) Condition(n *yamltree.Node) Truth {
	truth, _ := r.condition(n)
	return truth
}

// condition is Condition, and also gives the compiled expression, or nil if there is none.
func (r *Reader) condition(n *yamltree.Node) (Truth, *expr.Expr) {
	switch {
	case n == nil:
		return True, nil
	case !r.admit(n, PieceCost):
		return Undecided, nil
	case n.Kind != yamltree.Scalar:
		r.Diagnostics.Addf(n.Place, "this must be one expression: "+yamltree.QuotesHint)
		return Undecided, nil
	case n.IsNull():
		r.Diagnostics.Addf(n.Place, "an expression is missing here")
		return Undecided, nil
	}
	if literal, ok := n.Value.(bool); ok {
		return truthOf(literal), nil
	}

	v, e := r.evaluate(n, yamltree.Piece{Text: bareExpression(n)})
	if holds, ok := v.(bool); ok {
		return truthOf(holds), e
	}
	if !isUnknown(v) {
		hint := ""
		if len(e.Divisors) > 0 {
			hint = " (" + e.Divisors[0].Error.Message + ")"
		}
		r.Diagnostics.Addf(n.Place, "this must give true or false, not %s%s", exprvalue.Show(v), hint)
	}
	return Undecided, e
}

func truthOf(holds bool) Truth {
	if holds {
		return True
	}
	return False
}

// Paths lists the names that a condition reads.
func (r *Reader) Paths(n *yamltree.Node) []expr.Path {
	e, err := r.Exprs.Compile(bareExpression(n))
	if err != nil {
		return nil
	}
	return e.Paths
}

// bareExpression gives a condition's text with each $(…) made a plain bracket.
// A space takes the place of each $, so that errors keep their offsets.
func bareExpression(n *yamltree.Node) string {
	if !n.HasExpression() {
		return n.Text
	}
	text := []byte(n.Text)
	for offset := range yamltree.OutsideStrings(n.Text) {
		if strings.HasPrefix(n.Text[offset:], "$(") {
			text[offset] = ' '
		}
	}
	return string(text)
}

// Assertion is Condition. For a false condition it also gives a message with the value of each name in it.
func (r *Reader) Assertion(n *yamltree.Node) (Truth, string) {
	truth, e := r.condition(n)
	if truth != False {
		return truth, ""
	}
	message := strings.TrimSpace(n.Text) + " is false"
	if e == nil {
		return False, message
	}
	if values := r.showValues(e.Paths); values != "" {
		message += ": " + values
	}
	return False, message
}

// showValues gives "a = 1, b.c = 2", with each path once. It leaves out units, and paths that have no value.
func (r *Reader) showValues(paths []expr.Path) string {
	var values []string
	shown := map[string]bool{}
	for _, path := range paths {
		name := path.String()
		v, err := path.Resolve(r.Scope)
		if err != nil || shown[name] || isUnit(name) {
			continue
		}
		shown[name] = true
		values = append(values, name+" = "+exprvalue.Show(v))
	}
	return strings.Join(values, ", ")
}
