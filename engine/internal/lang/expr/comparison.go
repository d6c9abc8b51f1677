package expr

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/expr-lang/expr/vm/runtime"

	"scenariorunner/engine/internal/lang/exprvalue"
)

// comparing makes an operator that pays for both sides before it walks them.
func comparing(holds func(a, b any) (bool, error)) function {
	return func(e *evaluation, args []any) (any, error) {
		if err := cmp.Or(e.budget.charge(args[0]), e.budget.charge(args[1])); err != nil {
			return nil, err
		}
		return holds(args[0], args[1])
	}
}

// ordering makes a comparison that ranks a uint64 above every int.
func ordering(loose func(a, b any) bool) function {
	return comparing(func(a, b any) (bool, error) { return inOrder(loose, a, b), nil })
}

func inOrder(loose func(a, b any) bool, a, b any) bool {
	if order, wide := exprvalue.CompareWide(a, b); wide {
		return loose(order, 0)
	}
	return loose(a, b)
}

func contained(item, container any) (bool, error) {
	if items, ok := exprvalue.Items(container); ok {
		return slices.ContainsFunc(items, func(other any) bool { return exprvalue.Equal(item, other) }), nil
	}
	return runtime.In(item, container), nil
}

// equal refuses to compare a number with its own spelling, which would be false whatever the author meant.
func equal(a, b any) (bool, error) {
	if _, isText := a.(string); isText {
		a, b = b, a
	}
	if text, isText := b.(string); isText {
		switch a.(type) {
		case int, uint64, float64:
			if _, err := exprvalue.Numeric(text); err == nil {
				return false, fmt.Errorf("%q is text, so it never equals the number %s: drop its quotes", text, exprvalue.Show(a))
			}
		}
	}
	return exprvalue.Equal(a, b), nil
}
