package yamleval

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamltree"
)

// Passed gives the value of an entry of `let` or `with`. An unquoted word that
// names a result stands for that result, at any depth of lists and maps.
func (r *Reader) Passed(n *yamltree.Node) any {
	if r.namesResult(n) {
		return r.follow(n, pathOf(n.Text))
	}
	return r.assemble(n, r.PassedItem)
}

// PassedItem is Passed for an item of a list or a map. Lists of plain words are common, as in [client, server],
// and results may have the same names. So such a result still serves as its word where text is wanted.
func (r *Reader) PassedItem(n *yamltree.Node) any {
	if !r.namesResult(n) {
		return r.assemble(n, r.PassedItem)
	}
	path := pathOf(n.Text)
	_, err := path.Resolve(r.Scope)
	_, isCut := errors.AsType[exprvalue.Cut](err)
	if isMistake(err) && !isCut {
		return n.Value // The word only starts like a name, as out.bin does beside a result called out.
	}
	v := r.follow(n, path)
	if object, ok := v.(*exprvalue.Object); ok {
		return exprvalue.WithWord(object, n.Text)
	}

	// A list that names other lists could double in size with each step, so it pays for them as an expression does.
	spentBefore := r.expressionBudget.Spent()
	if err := r.expressionBudget.Charge(v); err != nil {
		r.Errorf(n, "%v", err)
		return exprvalue.Unknown{}
	}
	r.Spend(n, r.expressionBudget.Spent()-spentBefore)
	return v
}

// namesResult reports whether a node is an unquoted word that starts with the name of a result.
func (r *Reader) namesResult(n *yamltree.Node) bool {
	if n.Kind != yamltree.Scalar || n.Quoted || n.Computed || n.HasExpression() {
		return false
	}
	// The record of the machine is no result, and its name is also a kind of memory.
	if strings.TrimSpace(n.Text) == "host" {
		return false
	}
	path := pathOf(n.Text)
	if path == nil {
		return false
	}
	binding := r.Scope.Find(path[0].Name)
	return binding != nil && (binding.Result || holdsResult(binding.Value))
}

// holdsResult reports whether a value is a step's result or stands for a result, at any depth of lists and maps.
func holdsResult(v any) bool {
	switch v := v.(type) {
	case *exprvalue.Object, exprvalue.Unknown, exprvalue.Hole:
		return true
	case []any:
		return slices.ContainsFunc(v, holdsResult)
	case map[string]any:
		return holdsResult(slices.Collect(maps.Values(v)))
	}
	return false
}
