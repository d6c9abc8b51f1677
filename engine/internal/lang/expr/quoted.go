package expr

import (
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
)

// QuotedResults lists the strings in an expression's text that may be its value, or items of its value.
// For `mode == "a" ? "b" : "c"` those are b and c. A malformed expression has none.
func QuotedResults(text string) []string {
	if len(text) > MaxLength {
		return nil
	}
	tree, err := parser.Parse(text)
	if err != nil {
		return nil
	}
	return quotedResultsOf(tree.Node)
}

func quotedResultsOf(node ast.Node) []string {
	switch node := node.(type) {
	case *ast.StringNode:
		return []string{node.Value}
	case *ast.ConditionalNode:
		return slices.Concat(quotedResultsOf(node.Exp1), quotedResultsOf(node.Exp2))
	case *ast.BinaryNode:
		if node.Operator == "??" {
			return slices.Concat(quotedResultsOf(node.Left), quotedResultsOf(node.Right))
		}
	case *ast.MemberNode:
		return quotedResultsOf(node.Node)
	case *ast.ArrayNode:
		var items []string
		for _, item := range node.Nodes {
			items = append(items, quotedResultsOf(item)...)
		}
		return items
	}
	return nil
}
