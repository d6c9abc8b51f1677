package expr

import (
	"fmt"
	"slices"

	"github.com/expr-lang/expr/vm/runtime"

	"scenariorunner/engine/internal/lang/exprvalue"
)

// comparing makes an operator that pays for both sides before it walks them.
func comparing(holds func(a, b any) (bool, error)) function {
	return func(e *evaluation, args []any) (any, error) {
		for _, side := range args {
			if err := e.budget.Charge(side); err != nil {
				return nil, err
			}
		}
		return holds(args[0], args[1])
	}
}

// ordering makes an operator out of an order of expr-lang, such as runtime.Less.
func ordering(stockOrder func(a, b any) bool) function {
	return comparing(func(a, b any) (bool, error) { return inOrder(stockOrder, a, b), nil })
}

// inOrder applies an order of expr-lang, but ranks a uint64 above every int.
func inOrder(stockOrder func(a, b any) bool, a, b any) bool {
	if order, wide := exprvalue.CompareWide(a, b); wide {
		return stockOrder(order, 0)
	}
	return stockOrder(a, b)
}

// contained is the operator "in".
func contained(item, container any) (bool, error) {
	if items, ok := exprvalue.Items(container); ok {
		return containsEqual(items, item), nil
	}
	return runtime.In(item, container), nil
}

func containsEqual(items []any, wanted any) bool {
	return slices.ContainsFunc(items, func(item any) bool { return exprvalue.Equal(wanted, item) })
}

// equal refuses to compare a number with text that spells a number, which would be false whatever the author meant.
func equal(a, b any) (bool, error) {
	// If either side is text, b is text from here on.
	if _, isText := a.(string); isText {
		a, b = b, a
	}
	if text, isText := b.(string); isText && isNumber(a) {
		if _, err := exprvalue.Numeric(text); err == nil {
			const format = "%q is text, so it never equals the number %s: drop its quotes"
			return false, fmt.Errorf(format, text, exprvalue.Show(a))
		}
	}
	return exprvalue.Equal(a, b), nil
}

func notEqual(a, b any) (bool, error) {
	same, err := equal(a, b)
	return !same, err
}

func isNumber(v any) bool {
	switch v.(type) {
	case int, uint64, float64:
		return true
	}
	return false
}
