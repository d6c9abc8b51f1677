package yamleval

import (
	"slices"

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
	// Checking computes every value that does not depend on a run.
	Checking
	// Skimming is for steps that will not run in this case: it checks names and literals, and computes nothing.
	Skimming
)

// Context holds the state that all readers of a case share.
type Context struct {
	Exprs       *expr.Cache
	Diagnostics *source.Diagnostics
	// Budget is nil for a case that has paid already.
	Budget *Budget
	// Trust says that the user gave --trust.
	Trust bool
	// Lenient is for the case of a bundle, which must open under every later release. It turns off the rules
	// that only help an author: against checks that cannot fail, and against steps that are sure to fail.
	// Every rule that is added for a scenario which can run must heed it.
	Lenient bool
	// ReadData gives the content of a data file that a scenario file names. Only a run needs it.
	ReadData func(tree source.Tree, path string) (ops.InputFile, error)
	// Owns reports whether a path belongs to the running case, and so to no tree.
	Owns func(path string) bool
	// Refer, if set, is told of each data file that is named.
	Refer func(source.Reference)
}

// Reader evaluates the nodes of one step, or of one case's header, under one limit on cost.
// For a node that is wrong, it adds a diagnostic to its Context and gives [exprvalue.Unknown], nil or false.
type Reader struct {
	*Context
	Scope *Scope
	Mode  Mode

	// Peeks makes the reader read data files even while it is Checking.
	Peeks bool
	// Link, if set, gets the id of each step that defines a name in use.
	Link func(step int)
	// Slots lists the values that Decode has met, if Link is set.
	Slots []Slot

	// Handles lists the handles that Decode has met.
	Handles []Use
	// Unknowns lists the fields that Decode could not fill.
	Unknowns []Gap

	// expressionBudget bounds all the expressions that this reader evaluates.
	expressionBudget expr.Budget
}

// Errorf reports a diagnostic at a node. The message names the case if the node was computed.
func (r *Reader) Errorf(n *yamltree.Node, format string, args ...any) {
	if n.Computed {
		r.Diagnostics.AddInCasef(n.Place, format, args...)
	} else {
		r.Diagnostics.Addf(n.Place, format, args...)
	}
}

// Origin gives a stand-in for a node, with which Errorf names the case if the node has an expression.
func (r *Reader) Origin(n *yamltree.Node) *yamltree.Node {
	return &yamltree.Node{Place: n.Place, Computed: n.HasExpression()}
}

// admit pays for a node, and reports whether the node is worth reading: it is not broken, and the check goes on.
func (r *Reader) admit(n *yamltree.Node, cost int) bool {
	return n.Kind != yamltree.Broken && r.Spend(n, cost)
}

// Value gives a node's value. The whole value is [exprvalue.Unknown] if any part of it is.
func (r *Reader) Value(n *yamltree.Node) any { return r.assemble(n, r.Value) }

// assemble is Value, with itemValue to evaluate the items of a list or the values of a map.
func (r *Reader) assemble(n *yamltree.Node, itemValue func(*yamltree.Node) any) any {
	if !r.admit(n, 1+len(n.Keys)*PieceCost) {
		return exprvalue.Unknown{}
	}
	if n.HasExpression() {
		return r.compute(n, keepType)
	}
	if n.Kind == yamltree.Scalar {
		return n.Value
	}

	// Every item is evaluated, even after an unknown item, so that each gets its diagnostics.
	items := make([]any, len(n.Items))
	for i, item := range n.Items {
		items[i] = itemValue(item)
	}
	if slices.ContainsFunc(items, isUnknown) {
		return exprvalue.Unknown{}
	}
	if n.Kind == yamltree.List {
		return items
	}
	fields := make(map[string]any, len(n.Keys))
	for i, key := range n.Keys {
		fields[key.Text] = items[i]
	}
	return fields
}

func isUnknown(v any) bool { return v == exprvalue.Unknown{} }

// Resolve gives a node with the value of a scalar's expressions, and any other node unchanged.
// It gives nil if the value is unknown.
func (r *Reader) Resolve(n *yamltree.Node) *yamltree.Node { return r.resolve(n, keepType) }

// Text is Resolve for a place that takes text. A computed scalar becomes text, spelt as its author did.
func (r *Reader) Text(n *yamltree.Node) *yamltree.Node { return r.resolve(n, makeText) }

func (r *Reader) resolve(n *yamltree.Node, lone loneScalar) *yamltree.Node {
	if !r.admit(n, PieceCost) {
		return nil
	}
	if !n.HasExpression() {
		return n
	}
	v := r.compute(n, lone)
	if isUnknown(v) {
		return nil
	}
	// A text becomes a single node, however long it is.
	_, isText := v.(string)
	if !isText && expr.Size(v) > yamltree.MaxValues {
		r.Diagnostics.AddInCasef(n.Place, "this gives more than the limit of %d values", yamltree.MaxValues)
		return nil
	}
	return yamltree.FromValue(v, n.Place)
}
