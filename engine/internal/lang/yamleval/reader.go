package yamleval

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"scenariorunner/engine/internal/lang/expr"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/ops"
)

// Mode says how much a [Reader] can know.
type Mode uint8

// The modes.
const (
	// Running has every value, and reads data files.
	Running Mode = iota
	// Checking computes all that does not depend on a run.
	Checking
	// Skimming is for steps that will not run in this case: it checks names and literals, and computes nothing.
	Skimming
)

// Context is what all the readers of a case share.
type Context struct {
	Exprs       *expr.Cache
	Diagnostics *source.Diagnostics
	// Budget is nil for a case that has paid already.
	Budget *Budget
	Trust  bool
	// ReadData gives the content of a data file that a scenario file names. Only a run needs it.
	ReadData func(tree source.Tree, path string) (ops.InputFile, error)
	// Owns reports whether a path is the running case's own, and so no part of any tree.
	Owns func(path string) bool
	// Refer, if set, is told of each data file that is named.
	Refer func(source.Reference)
}

// Reader evaluates the nodes of one step, or of one case's header, under one
// limit on cost. It reports diagnostics to its Context, and gives [exprvalue.Unknown] or false in their place.
type Reader struct {
	*Context
	Scope *Scope
	Mode  Mode

	// Peeks has even the check read data files.
	Peeks bool
	// Link, if set, gets the id of each step that defines a name in use.
	Link func(step int)
	// Slots then lists the values that Decode has met.
	Slots []Slot

	// Handles lists the handles that Decode has met.
	Handles []Use
	// Unknowns lists the fields that Decode could not fill.
	Unknowns []Gap

	cost expr.Budget
}

// Errorf reports a diagnostic at a node. It names the case if the node was computed.
func (r *Reader) Errorf(n *yamltree.Node, format string, args ...any) {
	if n.Computed {
		r.Diagnostics.AddInCasef(n.Place, format, args...)
	} else {
		r.Diagnostics.Addf(n.Place, format, args...)
	}
}

// Value gives a node's value. It is [exprvalue.Unknown] if any part of it is.
func (r *Reader) Value(n *yamltree.Node) any { return r.assemble(n, r.Value) }

// assemble is Value with a function of the caller's for the items of a list or a map.
func (r *Reader) assemble(n *yamltree.Node, itemValue func(*yamltree.Node) any) any {
	switch {
	case n.Kind == yamltree.Broken || !r.Spend(n, 1+len(n.Keys)*PieceCost):
		return exprvalue.Unknown{}
	case n.HasExpression():
		return r.compute(n, false)
	case n.Kind == yamltree.Scalar:
		return n.Value
	}
	items := make([]any, len(n.Items))
	for i, item := range n.Items {
		items[i] = itemValue(item)
	}
	if slices.ContainsFunc(items, isUnknown) {
		return exprvalue.Unknown{}
	} else if n.Kind == yamltree.List {
		return items
	}
	fields := make(map[string]any, len(n.Keys))
	for i, key := range n.Keys {
		fields[key.Text] = items[i]
	}
	return fields
}

func isUnknown(v any) bool { return v == exprvalue.Unknown{} }

// Resolve computes a node that is an expression, and gives any other as it is.
// It gives nil if the value is unknown.
func (r *Reader) Resolve(n *yamltree.Node) *yamltree.Node { return r.resolve(n, false) }

func (r *Reader) resolve(n *yamltree.Node, asText bool) *yamltree.Node {
	if n.Kind == yamltree.Broken || !r.Spend(n, PieceCost) {
		return nil
	}
	if !n.HasExpression() {
		return n
	}
	v := r.compute(n, asText)
	if isUnknown(v) {
		return nil
	}
	if _, text := v.(string); !text && expr.Size(v) > yamltree.MaxValues {
		r.Diagnostics.AddInCasef(n.Place, "this gives more than the limit of %d values", yamltree.MaxValues)
		return nil
	}
	return yamltree.FromValue(v, n.Place)
}

// Text gives a scalar as text, spelt as its author did. It gives nil if that is unknown.
func (r *Reader) Text(n *yamltree.Node) *yamltree.Node { return r.resolve(n, true) }

// compute gives the value of a scalar that holds expressions. One that stands
// alone keeps its type, unless asText.
func (r *Reader) compute(n *yamltree.Node, asText bool) any {
	text := n.Text
	if trimmed := strings.TrimSpace(text); strings.HasPrefix(trimmed, "$(") && strings.HasSuffix(trimmed, ")") {
		text = trimmed
	}
	pieces, closed := yamltree.Split(text)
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
			return v
		}
		word, scalar := exprvalue.Text(v)
		if len(pieces) == 1 && (!asText || !scalar) {
			return v
		}
		if !scalar && !isUnknown(v) {
			r.Diagnostics.AddInCasef(n.Place, "%s cannot be spliced into text", exprvalue.Show(v))
		}
		if known = known && scalar; !known {
			continue
		}
		if err := r.cost.ChargeText(len(word)); err != nil {
			r.Diagnostics.Addf(n.Place, "%v", err)
			return exprvalue.Unknown{}
		}
		if e.Lone {
			word = r.Scope.Spell(e.Paths[0], v)
		}
		spliced.WriteString(word)
	}
	if !known {
		return exprvalue.Unknown{}
	}
	return spliced.String()
}

// Spell gives a scalar as text. A decimal keeps the spelling of its node, which may be nil.
func Spell(v any, n *yamltree.Node) string {
	if _, decimal := v.(float64); decimal && n != nil && n.Value == v {
		return n.Text
	}
	text, _ := exprvalue.Text(v)
	return text
}

// evaluate gives the value of one expression of a scalar.
func (r *Reader) evaluate(n *yamltree.Node, piece yamltree.Piece) (any, *expr.Expr) {
	e, cost, fresh, err := r.Exprs.Priced(piece.Text)
	if fresh {
		cost *= PieceCost
	}
	at := &yamltree.Node{Place: n.Place} // A long text with many expressions is not paid for again by each.
	if !r.Spend(at, cost) {
		return exprvalue.Unknown{}, nil
	}
	if err != nil {
		hint := ""
		if n.Exposed && !n.HasExpression() && strings.Count(n.Text, "(") != strings.Count(n.Text, ")") {
			hint = " (" + yamltree.QuotesHint + ")"
		}
		r.Diagnostics.Addf(placeOf(n, piece, err), "%v%s", err, hint)
		return exprvalue.Unknown{}, nil
	}
	for _, path := range e.Paths {
		r.link(path)
	}
	if r.Mode != Running && (!r.checkComments(n, piece, e) || !r.checkPaths(n, piece, e)) || r.Mode == Skimming {
		return exprvalue.Unknown{}, e
	}
	spent := r.cost.Spent()
	v, err := e.Eval(r.Scope, &r.cost)
	if err != nil && !errors.Is(err, expr.ErrUnknown) {
		r.Diagnostics.AddInCasef(placeOf(n, piece, err), "%v", err)
	}
	if !r.Spend(at, r.cost.Spent()-spent) || err != nil {
		return exprvalue.Unknown{}, e
	}
	return v, e
}

func (r *Reader) link(path expr.Path) {
	if r.Link == nil || r.Scope.Find(path[0].Name) == nil {
		return
	}
	b := r.Scope.Find(path[0].Name)
	steps, v := b.Steps, b.Value
	for _, segment := range path[1:] {
		if block, ok := v.(*exprvalue.Object); ok {
			steps, v = slices.Concat(steps, block.Steps[segment.Name]), block.Fields[segment.Name]
		}
	}
	for _, step := range steps {
		r.Link(step)
	}
}

// checkComments refuses a // comment that starts with a numeric expression of known names.
func (r *Reader) checkComments(n *yamltree.Node, piece yamltree.Piece, e *expr.Expr) bool {
	unknown := func(p expr.Path) bool { return r.Scope.Find(p[0].Name) == nil && units[p[0].Name] == 0 }
	for _, d := range e.Divisors {
		var budget expr.Budget
		switch numeric := !slices.ContainsFunc(d.Operand.Paths, unknown) && d.Numeric(r.Scope, &budget); {
		case !r.Spend(n, budget.Spent()):
			return false
		case numeric:
			r.Diagnostics.Addf(placeOf(n, piece, d.Error), "%v", d.Error)
			return false
		}
	}
	return true
}

// checkPaths finds unknown names and fields, even in parts that this case would not evaluate.
// The fields of a plain map may differ from case to case, so those are left to the evaluation.
func (r *Reader) checkPaths(n *yamltree.Node, piece yamltree.Piece, e *expr.Expr) bool {
	sound := true
	for _, path := range e.Paths {
		if b := r.Scope.Find(path[0].Name); b != nil {
			b.Used = true
			if _, object := b.Value.(*exprvalue.Object); !object || r.ignoresValue(b) || b.Unusable != "" {
				continue
			}
		}
		if _, err := path.Resolve(r.Scope); err != nil && !errors.Is(err, expr.ErrUnknown) {
			r.Diagnostics.Addf(placeOf(n, piece, err), "%v", err)
			if sound = false; !r.Spend(n, 0) {
				break
			}
		}
	}
	return sound
}

// ignoresValue reports whether a step that does not run must take a name's value as unknown.
// Such a step is meant for other items or cases, in which the name may stand for something else.
func (r *Reader) ignoresValue(b *Binding) bool {
	return r.Mode == Skimming && b != nil && (b.Varies || b.Unusable != "")
}

func placeOf(n *yamltree.Node, piece yamltree.Piece, err error) source.Place {
	located, ok := errors.AsType[*expr.Error](err)
	if !ok || located.Offset+located.Width == 0 || len(n.Text) > 2*expr.MaxLength {
		return n.Place
	}
	return n.Within(utf8.RuneCountInString(n.Text[:min(piece.Start, len(n.Text))])+located.Offset, located.Width)
}

// Describe gives a node's value for a message.
func Describe(n *yamltree.Node) string {
	switch {
	case n.Kind == yamltree.List:
		return "a list"
	case n.Kind == yamltree.Map:
		return "a map"
	case n.Value == nil:
		return "nothing"
	}
	if object, ok := n.Value.(*exprvalue.Object); ok {
		if len(object.Kinds) > 0 {
			return "a " + string(object.Kinds[0])
		}
		return "a result"
	}
	if _, text := n.Value.(string); !text && n.Text != "" {
		return n.Text
	}
	if found := falseSpace.FindStringSubmatch(n.Text); found != nil {
		const format = "%s (the %U after its colon only looks like a space: type it again)"
		return fmt.Sprintf(format, exprvalue.Show(n.Value), []rune(found[1])[0])
	}
	return exprvalue.Show(n.Value)
}

// falseSpace matches a key and a value that YAML has read as one text, since it does not know the space between them.
var falseSpace = regexp.MustCompile(`^[^\s:]+:([^\P{Zs} ])`)
