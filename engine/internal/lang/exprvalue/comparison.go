package exprvalue

import (
	"cmp"
	"slices"

	"github.com/expr-lang/expr/vm/runtime"
)

// CompareWide orders two integers of which at least one is a uint64, which
// expr-lang would take for a negative int. For any others, wide is false.
func CompareWide(a, b any) (order int, wide bool) {
	x, aIsWide := a.(uint64)
	y, bIsWide := b.(uint64)
	_, aIsInt := a.(int)
	_, bIsInt := b.(int)
	return cmp.Compare(x, y), aIsWide && (bIsWide || bIsInt) || aIsInt && bIsWide
}

// Equal reports whether two values are the same, whatever Go types hold their numbers and lists.
func Equal(a, b any) bool {
	if order, wide := CompareWide(a, b); wide {
		return order == 0
	}
	x, aIsResult := a.(*Object)
	y, bIsResult := b.(*Object)
	if aIsResult && bIsResult {
		return runtime.Equal(Original(x), Original(y))
	}
	a, b = Word(a), Word(b)
	if x, ok := Items(a); ok {
		y, ok := Items(b)
		return ok && slices.EqualFunc(x, y, Equal)
	}
	return runtime.Equal(a, b)
}
