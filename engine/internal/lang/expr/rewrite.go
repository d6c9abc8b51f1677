package expr

import (
	"fmt"
	"maps"
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"

	"scenariorunner/engine/internal/lang/source"
)

// rewriter turns names, fields and arithmetic into calls of our strict [functions].
// It also wraps each operation that makes or walks a large value in a call that pays the budget.
type rewriter struct {
	expr *Expr
	// local holds the identifiers that are no names of the scenario: functions, and the variables of a `let`.
	local map[ast.Node]bool
	// unsignedLiterals holds the literals that [maskUnsigned] has hidden from the parser, by offset.
	unsignedLiterals map[int]uint64
	// pathIndex maps a rewritten node to the index of the path that it reads.
	pathIndex map[ast.Node]int
	// err is the first refusal.
	err *Error
}

// visitor makes a function an [ast.Visitor].
type visitor func(*ast.Node)

func (v visitor) Visit(node *ast.Node) { v(node) }

// rewrite changes the tree under root in place, and sets the expression's Paths and Lone.
func rewrite(e *Expr, root *ast.Node, unsignedLiterals map[int]uint64) error {
	r := rewriter{
		expr:             e,
		local:            map[ast.Node]bool{},
		unsignedLiterals: unsignedLiterals,
		pathIndex:        map[ast.Node]int{},
	}
	ast.Walk(root, visitor(r.markLocals))
	ast.Walk(root, visitor(r.replace))
	if r.err != nil {
		return r.err
	}
	_, e.Lone = r.pathIndex[*root]
	return nil
}

func (r *rewriter) markLocals(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.VariableDeclaratorNode:
		ast.Walk(&n.Expr, visitor(func(inner *ast.Node) {
			if name, ok := (*inner).(*ast.IdentifierNode); ok && name.Value == n.Name {
				r.local[name] = true
			}
		}))
	case *ast.CallNode:
		r.local[n.Callee] = true
	}
}

func (r *rewriter) refuse(node ast.Node, format string, args ...any) {
	if r.err != nil {
		return
	}
	at := node.Location()
	r.err = &Error{Offset: at.From, Width: at.To - at.From, Message: fmt.Sprintf(format, args...)}
}

// replace rewrites one node. The node's children have been rewritten already.
func (r *rewriter) replace(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		if !r.local[n] {
			*node = r.startPath(n)
		}
	case *ast.IntegerNode:
		if literal, ok := r.unsignedLiterals[n.Location().From]; ok {
			ast.Patch(node, &ast.ConstantNode{Value: literal})
		}
	case *ast.MemberNode:
		*node = r.extendPath(n)
	case *ast.ChainNode:
		*node = n.Node // A ?. is as strict as a plain point.
	case *ast.UnaryNode:
		if n.Operator == "-" {
			*node = call(n, "$negate", n.Node)
		}
	case *ast.BinaryNode:
		*node = r.rewriteBinary(n)
	case *ast.CallNode:
		*node = r.rewriteCall(n)
	case *ast.BuiltinNode:
		*node = r.rewriteBuiltin(n)
	case *ast.PredicateNode:
		n.Node = call(n, "$round", n.Node, &ast.IntegerNode{Value: len(r.expr.Text)})
	case *ast.SliceNode:
		n.Node = call(n, "$letters", n.Node)
	case *ast.ArrayNode, *ast.MapNode:
		*node = call(n, "$charge", n)
	}
}

// startPath rewrites a name of the scenario, and starts a new path with it.
func (r *rewriter) startPath(n *ast.IdentifierNode) ast.Node {
	lookup := call(n, "$name", &ast.StringNode{Value: n.Value})
	r.pathIndex[lookup] = len(r.expr.Paths)
	r.expr.Paths = append(r.expr.Paths, Path{{Name: n.Value, Offset: n.Location().From}})
	return lookup
}

// extendPath rewrites the reading of a field or an item. A field of a path makes that path longer.
func (r *rewriter) extendPath(n *ast.MemberNode) ast.Node {
	lookup := call(n, "$member", n.Node, n.Property)
	index, onPath := r.pathIndex[n.Node]
	field, isField := n.Property.(*ast.StringNode)
	if onPath && isField {
		r.pathIndex[lookup] = index
		r.expr.Paths[index] = append(r.expr.Paths[index], Segment{Name: field.Value, Offset: field.Location().From})
	}
	return lookup
}

func (r *rewriter) rewriteBinary(n *ast.BinaryNode) ast.Node {
	switch n.Operator {
	case "^":
		r.refuse(n, "^ is ambiguous: write ** for a power, or bitxor(a, b)")
		return n
	case "+":
		return call(n, n.Operator, call(n, "$word", n.Left), call(n, "$word", n.Right))
	case "-", "*", "/", "%", "**", "..", "==", "!=", "<", "<=", ">", ">=":
		return call(n, n.Operator, n.Left, n.Right)
	case "matches":
		return call(n, "$matches", call(n, "$word", n.Left), n.Right)
	case "in":
		return call(n, "$in", n.Left, n.Right)
	case "&&", "||", "and", "or", "??":
		return n // A call would evaluate both sides.
	default:
		// The operators that are left, such as contains, walk text.
		n.Left = call(n, "$charge", call(n, "$word", n.Left))
		n.Right = call(n, "$charge", call(n, "$word", n.Right))
		return n
	}
}

// rewriteCall rewrites a call of anything but a builtin of expr-lang.
func (r *rewriter) rewriteCall(n *ast.CallNode) ast.Node {
	callee, ok := n.Callee.(*ast.IdentifierNode)
	if !ok {
		r.refuse(n, "only functions can be called")
		return n
	}
	name := callee.Value
	arity, exists := arities[name]
	if !exists {
		known := append(slices.Collect(maps.Keys(arities)), builtin.Names...)
		r.refuse(callee, "unknown function %q%s", name, source.Suggest(name, known))
		return n
	}
	if len(n.Arguments) != arity {
		r.refuse(callee, "%s takes %d arguments, not %d", name, arity, len(n.Arguments))
		return n
	}
	if name == "version_lt" {
		r.keepSpellings(n.Arguments)
	}
	return call(callee, name, n.Arguments...)
}

// keepSpellings has each argument that is a path give a decimal as it was written, so that 1.10 does not become 1.1.
func (r *rewriter) keepSpellings(arguments []ast.Node) {
	for i, argument := range arguments {
		if index, isPath := r.pathIndex[argument]; isPath {
			path := &ast.ConstantNode{Value: &r.expr.Paths[index]}
			arguments[i] = call(argument, "$spelt", argument, path)
		}
	}
}

func (r *rewriter) rewriteBuiltin(n *ast.BuiltinNode) ast.Node {
	// expr-lang does not count the arguments of a builtin that has a Fast form.
	if builtinNamed(n.Name).Fast != nil && len(n.Arguments) != 1 {
		r.refuse(n, "%s takes 1 argument, not %d", n.Name, len(n.Arguments))
		return n
	}
	if n.Name == "sum" && len(n.Arguments) == 2 && isPredicate(n.Arguments[1]) {
		return rewriteSumOfPredicate(n)
	}
	switch n.Name {
	case "now", "date", "timezone":
		r.refuse(n, "%s is not available: a scenario must mean the same at any time", n.Name)
		return n
	case "get":
		return call(n, "$get", n.Arguments...)
	case "string":
		for i, argument := range n.Arguments {
			paid := call(n, "$charge", call(n, "$word", argument))
			n.Arguments[i] = call(n, "$printable", paid)
		}
		return call(n, "$charge", n)
	case "len":
		n.Arguments[0] = call(n, "$letters", n.Arguments[0])
		return n
	case "sortBy":
		return rewriteSortBy(n)
	case "replace", "join", "bitshl", "sum", "uniq", "trim", "abs", "int":
		// These functions have stand-ins that pay for themselves, but cannot take a predicate.
		if !slices.ContainsFunc(n.Arguments, isPredicate) {
			return call(n, "$"+n.Name, n.Arguments...)
		}
	}
	return chargeBuiltin(n)
}

// rewriteSumOfPredicate turns sum(list, predicate) into $sum(map(list, predicate)).
func rewriteSumOfPredicate(n *ast.BuiltinNode) ast.Node {
	n.Name = "map"
	n.Arguments[0] = call(n, "$charge", n.Arguments[0])
	return call(n, "$sum", n)
}

// rewriteSortBy turns sortBy(list, key, order) into $sortBy(map(list, [key, #]), order).
func rewriteSortBy(n *ast.BuiltinNode) ast.Node {
	list := n.Arguments[0]
	predicate := n.Arguments[1].(*ast.PredicateNode)
	order := n.Arguments[2:]

	predicate.Node = &ast.ArrayNode{Nodes: []ast.Node{predicate.Node, &ast.PointerNode{}}}
	n.Name = "map"
	n.Arguments = []ast.Node{call(n, "$charge", list), predicate}
	sorted := call(n, "$sortBy", append([]ast.Node{n}, order...)...)
	return call(n, "$charge", sorted)
}

// chargeBuiltin has a call of a builtin pay for its arguments and for its result.
func chargeBuiltin(n *ast.BuiltinNode) ast.Node {
	for i, argument := range n.Arguments {
		if !isPredicate(argument) {
			n.Arguments[i] = call(argument, "$charge", argument)
		}
	}
	if unsignedBuiltins[n.Name] != nil {
		return call(n, "$charge", call(n, "$"+n.Name, n.Arguments...))
	}
	return call(n, "$charge", n)
}

func isPredicate(node ast.Node) bool {
	_, ok := node.(*ast.PredicateNode)
	return ok
}

// environment is the first argument of our functions: the [evaluation].
var environment = &ast.IdentifierNode{Value: "$env"}

// call makes a call of a function in [functions]. An error in the call is reported at the place of the node at.
func call(at ast.Node, name string, args ...ast.Node) ast.Node {
	n := &ast.CallNode{
		Callee:    &ast.IdentifierNode{Value: name},
		Arguments: append([]ast.Node{environment}, args...),
	}
	n.SetLocation(at.Location())
	return n
}
