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

// Condition evaluates a bare expression. An absent one is true.
func (r *Reader) Condition(n *yamltree.Node) Truth {
	truth, _ := r.condition(n)
	return truth
}

func (r *Reader) condition(n *yamltree.Node) (Truth, *expr.Expr) {
	switch {
	case n == nil:
		return True, nil
	case n.Kind == yamltree.Broken || !r.Spend(n, PieceCost):
		return Undecided, nil
	case n.Kind != yamltree.Scalar:
		r.Diagnostics.Addf(n.Place, "this must be one expression: "+yamltree.QuotesHint)
		return Undecided, nil
	case n.IsNull():
		r.Diagnostics.Addf(n.Place, "an expression is missing here")
		return Undecided, nil
	}
	v, e := n.Value, (*expr.Expr)(nil)
	if _, literal := v.(bool); !literal {
		v, e = r.evaluate(n, yamltree.Piece{Text: bare(n)})
	}
	truth, ok := v.(bool)
	switch {
	case !ok && !isUnknown(v):
		hint := ""
		if e != nil && len(e.Divisors) > 0 {
			hint = " (" + e.Divisors[0].Error.Message + ")"
		}
		r.Diagnostics.Addf(n.Place, "this must give true or false, not %s%s", exprvalue.Show(v), hint)
		fallthrough
	case !ok:
		return Undecided, e
	case truth:
		return True, e
	default:
		return False, e
	}
}

// Paths lists the names that a condition reads.
func (r *Reader) Paths(n *yamltree.Node) []expr.Path {
	if e, err := r.Exprs.Compile(bare(n)); err == nil {
		return e.Paths
	}
	return nil
}

// bare gives a condition's text with each $(…) made a plain bracket, and its offsets kept.
func bare(n *yamltree.Node) string {
	if !n.HasExpression() {
		return n.Text
	}
	text, quote := []byte(n.Text), byte(0)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && quote != '`' && c == '\\':
			i++
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\'' || c == '`'):
			quote = c
		case quote == 0 && strings.HasPrefix(n.Text[i:], "$("):
			text[i] = ' '
		}
	}
	return string(text)
}

// Assertion is Condition, and for a false one also says what each name in it held.
func (r *Reader) Assertion(n *yamltree.Node) (Truth, string) {
	truth, e := r.condition(n)
	if truth != False {
		return truth, ""
	}
	explanation := strings.TrimSpace(n.Text) + " is false"
	if e == nil {
		return truth, explanation
	}
	shown, separator := map[string]bool{}, ": "
	for _, path := range e.Paths {
		name := path.String()
		if v, err := path.Resolve(r.Scope); err == nil && !shown[name] && units[name] == 0 {
			explanation += separator + name + " = " + exprvalue.Show(v)
			shown[name], separator = true, ", "
		}
	}
	return truth, explanation
}
