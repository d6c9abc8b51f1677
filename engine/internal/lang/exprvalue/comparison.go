package exprvalue

import (
	"cmp"
	"slices"

	"github.com/expr-lang/expr/vm/runtime"
)

// CompareWide orders two integers of which at least one is a uint64, which expr-lang
// would take for a negative int. For any other pair of values, wide is false.
func CompareWide(a, b any) (order int, wide bool) {
	aUnsigned, aIsUnsigned := a.(uint64)
	bUnsigned, bIsUnsigned := b.(uint64)
	_, aIsInt := a.(int)
	_, bIsInt := b.(int)
	// A value is a uint64 only if it is above every int.
	switch {
	case aIsUnsigned && bIsUnsigned:
		return cmp.Compare(aUnsigned, bUnsigned), true
	case aIsUnsigned && bIsInt:
		return +1, true
	case aIsInt && bIsUnsigned:
		return -1, true
	}
	return 0, false
}

// Equal reports whether two values are the same, whatever Go types hold their numbers and lists.
func Equal(a, b any) bool {
	if order, wide := CompareWide(a, b); wide {
		return order == 0
	}
	aResult, aIsResult := a.(*Object)
	bResult, bIsResult := b.(*Object)
	if aIsResult && bIsResult {
		return runtime.Equal(Original(aResult), Original(bResult))
	}
	// Beside any other value, a result counts as the word that names it.
	a = Word(a)
	b = Word(b)
	if aItems, aIsList := Items(a); aIsList {
		bItems, bIsList := Items(b)
		return bIsList && slices.EqualFunc(aItems, bItems, Equal)
	}
	return runtime.Equal(a, b)
}
