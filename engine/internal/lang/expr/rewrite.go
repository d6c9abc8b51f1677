package expr

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"

	"scenariorunner/engine/internal/lang/source"
)

// rewriter turns names, fields and arithmetic into calls of our strict
// functions, and has all that makes or walks a large value pay the budget.
type rewriter struct {
	expr *Expr
	// own holds the identifiers that are no name of the scenario: those that are called, or that a `let` binds.
	own      map[ast.Node]bool
	unsigned map[int]uint64
	// paths maps a rewritten node to the index of the path that it reads.
	paths map[ast.Node]int
	err   *Error
}

type visitor func(*ast.Node)

func (v visitor) Visit(node *ast.Node) { v(node) }

func rewrite(e *Expr, root *ast.Node, unsigned map[int]uint64) error {
	r := rewriter{expr: e, own: map[ast.Node]bool{}, unsigned: unsigned, paths: map[ast.Node]int{}}
	ast.Walk(root, visitor(r.survey))
	ast.Walk(root, visitor(r.replace))
	if r.err != nil {
		return r.err
	}
	_, e.Lone = r.paths[*root]
	return nil
}

func (r *rewriter) survey(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.VariableDeclaratorNode:
		ast.Walk(&n.Expr, visitor(func(inner *ast.Node) {
			if name, ok := (*inner).(*ast.IdentifierNode); ok && name.Value == n.Name {
				r.own[name] = true
			}
		}))
	case *ast.CallNode:
		r.own[n.Callee] = true
	}
}

func (r *rewriter) refuse(node ast.Node, format string, args ...any) {
	if at := node.Location(); r.err == nil {
		r.err = &Error{Offset: at.From, Width: at.To - at.From, Message: fmt.Sprintf(format, args...)}
	}
}

// replace visits a node after its children.
func (r *rewriter) replace(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		if !r.own[n] {
			*node = call(n, "$name", &ast.StringNode{Value: n.Value})
			r.paths[*node] = len(r.expr.Paths)
			r.expr.Paths = append(r.expr.Paths, Path{{n.Value, n.Location().From}})
		}
	case *ast.IntegerNode:
		if literal, ok := r.unsigned[n.Location().From]; ok {
			ast.Patch(node, &ast.ConstantNode{Value: literal})
		}
	case *ast.MemberNode:
		*node = call(n, "$member", n.Node, n.Property)
		path, onPath := r.paths[n.Node]
		if field, ok := n.Property.(*ast.StringNode); ok && onPath {
			r.paths[*node] = path
			r.expr.Paths[path] = append(r.expr.Paths[path], Segment{field.Value, field.Location().From})
		}
	case *ast.ChainNode:
		*node = n.Node
	case *ast.UnaryNode:
		if n.Operator == "-" {
			*node = call(n, "$negate", n.Node)
		}
	case *ast.BinaryNode:
		r.replaceBinary(node, n)
	case *ast.CallNode:
		r.replaceCall(node, n)
	case *ast.BuiltinNode:
		r.replaceBuiltin(node, n)
	case *ast.PredicateNode:
		n.Node = call(n, "$round", n.Node, &ast.IntegerNode{Value: len(r.expr.Text)})
	case *ast.SliceNode:
		n.Node = call(n, "$letters", n.Node)
	case *ast.ArrayNode, *ast.MapNode:
		*node = call(n, "$charge", n)
	}
}

func (r *rewriter) replaceBinary(node *ast.Node, n *ast.BinaryNode) {
	switch n.Operator {
	case "^":
		r.refuse(n, "^ is ambiguous: write ** for a power, or bitxor(a, b)")
	case "+":
		*node = call(n, n.Operator, call(n, "$word", n.Left), call(n, "$word", n.Right))
	case "-", "*", "/", "%", "**", "..", "==", "!=", "<", "<=", ">", ">=":
		*node = call(n, n.Operator, n.Left, n.Right)
	case "matches":
		*node = call(n, "$matches", call(n, "$word", n.Left), n.Right)
	case "in":
		*node = call(n, "$in", n.Left, n.Right)
	case "&&", "||", "and", "or", "??":
	default:
		n.Left = call(n, "$charge", call(n, "$word", n.Left))
		n.Right = call(n, "$charge", call(n, "$word", n.Right))
	}
}

func (r *rewriter) replaceCall(node *ast.Node, n *ast.CallNode) {
	name, ok := n.Callee.(*ast.IdentifierNode)
	if !ok {
		r.refuse(n, "only functions can be called")
		return
	}
	wanted, ours := arities[name.Value]
	switch {
	case !ours:
		known := append(slices.Collect(maps.Keys(arities)), builtin.Names...)
		r.refuse(name, "unknown function %q%s", name.Value, source.Suggest(name.Value, known))
	case len(n.Arguments) != wanted:
		r.refuse(name, "%s takes %d arguments, not %d", name.Value, wanted, len(n.Arguments))
	default:
		for i, argument := range n.Arguments {
			if path, ok := r.paths[argument]; ok && name.Value == "version_lt" {
				n.Arguments[i] = call(argument, "$spelt", argument, &ast.ConstantNode{Value: &r.expr.Paths[path]})
			}
		}
		*node = call(name, name.Value, n.Arguments...)
	}
}

func (r *rewriter) replaceBuiltin(node *ast.Node, n *ast.BuiltinNode) {
	if fn := builtin.Builtins[builtin.Index[n.Name]]; fn.Fast != nil && len(n.Arguments) != 1 {
		r.refuse(n, "%s takes 1 argument, not %d", n.Name, len(n.Arguments))
		return
	}
	switch n.Name {
	case "now", "date", "timezone":
		r.refuse(n, "%s is not available: a scenario must mean the same at any time", n.Name)
	case "get":
		*node = call(n, "$get", n.Arguments...)
	case "string":
		for i, argument := range n.Arguments {
			n.Arguments[i] = call(n, "$printable", call(n, "$charge", call(n, "$word", argument)))
		}
		*node = call(n, "$charge", n)
	case "len":
		n.Arguments[0] = call(n, "$letters", n.Arguments[0])
	case "sortBy":
		key := n.Arguments[1].(*ast.PredicateNode)
		key.Node = &ast.ArrayNode{Nodes: []ast.Node{key.Node, &ast.PointerNode{}}}
		order := n.Arguments[2:]
		n.Name, n.Arguments = "map", []ast.Node{call(n, "$charge", n.Arguments[0]), key}
		*node = call(n, "$charge", call(n, "$sortBy", append([]ast.Node{n}, order...)...))
	case "replace", "join", "bitshl", "sum", "uniq", "trim", "abs", "int":
		if n.Name == "sum" && len(n.Arguments) == 2 && isPredicate(n.Arguments[1]) {
			n.Name, n.Arguments[0] = "map", call(n, "$charge", n.Arguments[0])
			*node = call(n, "$sum", n)
			return
		}
		if !slices.ContainsFunc(n.Arguments, isPredicate) {
			*node = call(n, "$"+n.Name, n.Arguments...)
			return
		}
		fallthrough
	default:
		for i, argument := range n.Arguments {
			if !isPredicate(argument) {
				n.Arguments[i] = call(argument, "$charge", argument)
			}
		}
		if unsignedBuiltins[n.Name] != nil {
			*node = call(n, "$"+n.Name, n.Arguments...)
		}
		*node = call(n, "$charge", *node)
	}
}

func isPredicate(node ast.Node) bool {
	_, ok := node.(*ast.PredicateNode)
	return ok
}

// environment is the first argument of our functions: the [evaluation].
var environment = &ast.IdentifierNode{Value: "$env"}

// call makes a call of one of our functions, at the place of the node that it replaces.
func call(at ast.Node, name string, args ...ast.Node) ast.Node {
	n := &ast.CallNode{
		Callee:    &ast.IdentifierNode{Value: name},
		Arguments: append([]ast.Node{environment}, args...),
	}
	n.SetLocation(at.Location())
	return n
}

var keywords = strings.Fields("in not and or matches contains startsWith endsWith let if else true false nil")

// IsKeyword reports whether the language keeps the word for itself.
func IsKeyword(word string) bool { return slices.Contains(keywords, word) }
