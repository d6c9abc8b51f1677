package yamleval

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"scenariorunner/engine/internal/lang/expr"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
)

// loneScalar says how to treat a scalar value from a $(…) that has no text around it.
type loneScalar uint8

const (
	keepType loneScalar = iota
	makeText
)

// compute gives the value of a scalar that holds expressions. Their values are spliced into the text around them.
func (r *Reader) compute(n *yamltree.Node, lone loneScalar) any {
	pieces, closed := yamltree.Split(trimAroundExpression(n.Text))
	if !closed {
		r.Diagnostics.Addf(n.Place, "this $( is not closed (a literal $( is written $$()")
		return exprvalue.Unknown{}
	}
	var spliced strings.Builder
	known := true
	for _, piece := range pieces {
		if !piece.IsExpression {
			spliced.WriteString(piece.Text)
			continue
		}
		v, e := r.evaluate(n, piece)
		if e == nil && r.Diagnostics.Full() {
			return exprvalue.Unknown{}
		}
		text, isScalar := exprvalue.Text(v)
		if len(pieces) == 1 && (lone == keepType || !isScalar) {
			return v
		}
		if !isScalar {
			known = false
			if !isUnknown(v) {
				r.Diagnostics.AddInCasef(n.Place, "%s cannot be spliced into text", exprvalue.Show(v))
			}
		}
		if !known {
			continue // The later expressions are evaluated only for their diagnostics.
		}

		if err := r.expressionBudget.ChargeText(len(text)); err != nil {
			r.Diagnostics.Addf(n.Place, "%v", err)
			return exprvalue.Unknown{}
		}
		if e.Lone {
			text = r.Scope.Spell(e.Paths[0], v)
		}
		spliced.WriteString(text)
	}
	if !known {
		return exprvalue.Unknown{}
	}
	return spliced.String()
}

// trimAroundExpression drops the space around a $(…), such as the last line end of a block scalar.
func trimAroundExpression(text string) string {
	trimmed := strings.TrimSpace(text)
	if strings.HasPrefix(trimmed, "$(") && strings.HasSuffix(trimmed, ")") {
		return trimmed
	}
	return text
}

// evaluate gives the value of one expression of a scalar, and the compiled expression.
// The compiled expression is nil if the text has an error or the budget is spent.
func (r *Reader) evaluate(n *yamltree.Node, piece yamltree.Piece) (any, *expr.Expr) {
	e := r.compile(n, piece)
	if e == nil {
		return exprvalue.Unknown{}, nil
	}
	for _, path := range e.Paths {
		r.link(path)
	}
	if r.Mode != Running {
		sound := r.checkComments(n, piece, e) && r.checkPaths(n, piece, e)
		if !sound || r.Mode == Skimming {
			return exprvalue.Unknown{}, e
		}
	}

	spentBefore := r.expressionBudget.Spent()
	v, err := e.Eval(r.Scope, &r.expressionBudget)
	if isMistake(err) {
		r.Diagnostics.AddInCasef(placeOf(n, piece, err), "%v", err)
	}
	paid := r.spendAt(n.Place, r.expressionBudget.Spent()-spentBefore)
	if !paid || err != nil {
		return exprvalue.Unknown{}, e
	}
	return v, e
}

// isMistake reports whether an expression's error is the author's, and not just a value that is unknown so far.
func isMistake(err error) bool {
	return err != nil && !errors.Is(err, expr.ErrUnknown)
}

// compile compiles one expression of a scalar and pays for it. It gives nil after a diagnostic.
func (r *Reader) compile(n *yamltree.Node, piece yamltree.Piece) *expr.Expr {
	e, cost, fresh, err := r.Exprs.CompileWithCost(piece.Text)
	if fresh {
		cost *= PieceCost
	}
	// The scalar's text has been paid for. A long text with many expressions must not pay again for each.
	if !r.spendAt(n.Place, cost) {
		return nil
	}
	if err == nil {
		return e
	}
	hint := ""
	cutByYAML := n.Exposed && !n.HasExpression() && strings.Count(n.Text, "(") != strings.Count(n.Text, ")")
	if cutByYAML {
		hint = " (" + yamltree.QuotesHint + ")"
	}
	r.Diagnostics.Addf(placeOf(n, piece, err), "%v%s", err, hint)
	return nil
}

// link tells the reader's Link of the steps that define a path's name, and its fields within blocks.
func (r *Reader) link(path expr.Path) {
	if r.Link == nil {
		return
	}
	binding := r.Scope.Find(path[0].Name)
	if binding == nil {
		return
	}
	steps := binding.Steps
	v := binding.Value
	for _, segment := range path[1:] {
		if block, ok := v.(*exprvalue.Object); ok {
			steps = slices.Concat(steps, block.Steps[segment.Name])
			v = block.Fields[segment.Name]
		}
	}
	for _, step := range steps {
		r.Link(step)
	}
}

// checkComments refuses a // comment that starts with a numeric expression of defined names.
// The author of such a comment has probably meant a division.
func (r *Reader) checkComments(n *yamltree.Node, piece yamltree.Piece, e *expr.Expr) bool {
	if r.Lenient {
		return true
	}
	isUndefined := func(path expr.Path) bool {
		return r.Scope.Find(path[0].Name) == nil && !isUnit(path[0].Name)
	}
	for _, divisor := range e.Divisors {
		var budget expr.Budget
		isProse := slices.ContainsFunc(divisor.Operand.Paths, isUndefined)
		isDivision := !isProse && divisor.Numeric(r.Scope, &budget)
		if !r.Spend(n, budget.Spent()) {
			return false
		}
		if isDivision {
			r.Diagnostics.Addf(placeOf(n, piece, divisor.Error), "%v", divisor.Error)
			return false
		}
	}
	return true
}

// checkPaths finds unknown names and fields, even in parts that this case would not evaluate.
// The fields of a plain map may differ from case to case, so they are left to the evaluation.
func (r *Reader) checkPaths(n *yamltree.Node, piece yamltree.Piece, e *expr.Expr) bool {
	sound := true
	for _, path := range e.Paths {
		if binding := r.Scope.Find(path[0].Name); binding != nil {
			binding.Used = true
			_, isResult := binding.Value.(*exprvalue.Object)
			hasFixedFields := isResult && binding.Unusable == "" && !r.ignoresValue(binding)
			if !hasFixedFields {
				continue
			}
		}
		_, err := path.Resolve(r.Scope)
		if !isMistake(err) {
			continue
		}
		sound = false
		r.Diagnostics.Addf(placeOf(n, piece, err), "%v", err)
		// An expression may have thousands of wrong names, so each diagnostic is paid for at once.
		if !r.Spend(n, 0) {
			break
		}
	}
	return sound
}

// ignoresValue reports whether a step that does not run must take a name's value as unknown.
// Such a step is meant for other items or cases, in which the name may stand for something else.
func (r *Reader) ignoresValue(binding *Binding) bool {
	if r.Mode != Skimming || binding == nil {
		return false
	}
	return binding.Varies || binding.Unusable != ""
}

// placeOf gives the place of an expression's error within its scalar, or else the place of the whole scalar.
func placeOf(n *yamltree.Node, piece yamltree.Piece, err error) source.Place {
	located, ok := errors.AsType[*expr.Error](err)
	if !ok || located.Offset+located.Width == 0 {
		return n.Place
	}
	// Finding the place walks the whole scalar, which is too slow for a very long text with many errors.
	if len(n.Text) > 2*expr.MaxLength {
		return n.Place
	}
	beforeExpression := n.Text[:min(piece.Start, len(n.Text))]
	return n.Within(utf8.RuneCountInString(beforeExpression)+located.Offset, located.Width)
}
