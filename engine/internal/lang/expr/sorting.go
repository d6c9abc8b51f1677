package expr

import (
	"errors"
	"slices"
	"sort"

	"github.com/expr-lang/expr/vm/runtime"

	"scenariorunner/engine/internal/lang/exprvalue"
)

// expr-lang's sort and uniq take a uint64 for a negative int, so they get only lists that hold no uint64.
var (
	signedSort = builtinNamed("sort").Safe
	signedUniq = quadraticBuiltin("uniq", 0)
)

// sortList is sort.
func sortList(e *evaluation, args []any) (any, error) {
	var items []any
	if len(args) > 0 {
		items, _ = exprvalue.Items(args[0])
	}
	if !slices.ContainsFunc(items, isUnsigned) {
		sorted, _, err := signedSort(MaxCost, args...)
		return sorted, err
	}
	// Each item is its own key.
	pairs := make([]any, len(items))
	for i, item := range items {
		pairs[i] = []any{item, item}
	}
	return sortPairs(e, append([]any{pairs}, args[1:]...))
}

// sortPairs is sortBy. It takes a list of [key, item] and an optional order, and gives the items.
func sortPairs(_ *evaluation, args []any) (any, error) {
	before, err := sortOrder(args[1:])
	if err != nil {
		return nil, err
	}
	pairs := args[0].([]any)
	keyAt := func(i int) any { return pairs[i].([]any)[0] }
	sort.Slice(pairs, func(i, j int) bool { return inOrder(before, keyAt(i), keyAt(j)) })

	items := make([]any, len(pairs))
	for i, pair := range pairs {
		items[i] = pair.([]any)[1]
	}
	return items, nil
}

// sortOrder reads the arguments that follow the list in a call of sort or sortBy.
func sortOrder(args []any) (before func(a, b any) bool, err error) {
	switch {
	case len(args) == 0, len(args) == 1 && args[0] == "asc":
		return runtime.Less, nil
	case len(args) == 1 && args[0] == "desc":
		return runtime.More, nil
	}
	return nil, errors.New(`the order must be "asc" or "desc"`)
}

// unique is uniq.
func unique(e *evaluation, args []any) (any, error) {
	signedResult, err := signedUniq(e, args) // This also pays for the loop below.
	if err != nil {
		return nil, err
	}
	items, _ := exprvalue.Items(args[0])
	if !slices.ContainsFunc(items, isUnsigned) {
		return signedResult, nil
	}
	var kept []any
	for _, item := range items {
		if !containsEqual(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept, nil
}
