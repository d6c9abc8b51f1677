package expr

import (
	"errors"
	"slices"
	"sort"

	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/vm/runtime"

	"scenariorunner/engine/internal/lang/exprvalue"
)

// expr-lang's own take a uint64 for a negative int, so the functions below stand in for them.
var (
	signedSort = builtin.Builtins[builtin.Index["sort"]].Safe
	signedUniq = multiplying("uniq", 0)
)

func sortList(e *evaluation, args []any) (any, error) {
	if len(args) > 0 {
		if items, _ := exprvalue.Items(args[0]); slices.ContainsFunc(items, isUnsigned) {
			pairs := make([]any, len(items))
			for i, item := range items {
				pairs[i] = []any{item, item}
			}
			return sortPairs(e, append([]any{pairs}, args[1:]...))
		}
	}
	sorted, _, err := signedSort(MaxCost, args...)
	return sorted, err
}

// sortPairs is sortBy, for a list that holds each key with its item.
func sortPairs(_ *evaluation, args []any) (any, error) {
	before := runtime.Less
	switch {
	case len(args) == 1, len(args) == 2 && args[1] == "asc":
	case len(args) == 2 && args[1] == "desc":
		before = runtime.More
	default:
		return nil, errors.New(`the order must be "asc" or "desc"`)
	}
	pairs := args[0].([]any)
	sort.Slice(pairs, func(i, j int) bool { return inOrder(before, pairs[i].([]any)[0], pairs[j].([]any)[0]) })
	for i, pair := range pairs {
		pairs[i] = pair.([]any)[1]
	}
	return pairs, nil
}

func unique(e *evaluation, args []any) (any, error) {
	loose, err := signedUniq(e, args) // This also pays for the loop below.
	if err != nil {
		return nil, err
	}
	items, _ := exprvalue.Items(args[0])
	if !slices.ContainsFunc(items, isUnsigned) {
		return loose, nil
	}
	var kept []any
	for _, item := range items {
		if seen, _ := contained(item, kept); !seen {
			kept = append(kept, item)
		}
	}
	return kept, nil
}
