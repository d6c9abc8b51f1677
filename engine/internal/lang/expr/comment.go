package expr

import (
	"errors"
	"regexp"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"
)

const divisionHint = "// starts a comment: for whole division, write div(a, b)"

// Divisor is a // comment that follows an operand and starts as an expression,
// so that its author may have meant a division.
type Divisor struct {
	// Error is what to say if so.
	Error *Error
	// Operand is the comment up to the first comparison or logic.
	Operand *Expr
}

var lineComment = regexp.MustCompile(`^(?:\s|(?s:/\*.*?\*/))*//(.*)`)

// divisors looks for comments between the tokens of an expression.
func divisors(text []rune, tokens []lexer.Token) (found []Divisor) {
	for i, token := range tokens {
		if token.Kind != lexer.Number && token.Kind != lexer.Identifier && !token.Is(lexer.Bracket, ")", "]") {
			continue
		}
		end := len(text)
		if i+1 < len(tokens) && tokens[i+1].Kind != lexer.EOF {
			end = tokens[i+1].From
		}
		gap := string(text[token.To:end])
		comment := lineComment.FindStringSubmatch(gap)
		if comment == nil {
			continue
		}
		tree, err := parser.Parse(comment[1])
		if err != nil {
			continue
		}
		d := Divisor{Error: &Error{Offset: token.To + strings.Index(gap, "//"), Width: 2, Message: divisionHint}}
		for n, ok := tree.Node.(*ast.BinaryNode); ok && !strings.Contains("+ - / % **", n.Operator); n, ok = tree.Node.(*ast.BinaryNode) {
			tree.Node = n.Left
		}
		if d.Operand, err = build(comment[1], tree, nil); err == nil {
			found = append(found, d)
		}
	}
	return found
}

// Numeric reports whether the operand gives a number, as far as that is known.
func (d Divisor) Numeric(names Names, budget *Budget) bool {
	switch v, err := d.Operand.Eval(names, budget); v.(type) {
	case int, uint64, float64:
		return true
	default:
		return errors.Is(err, ErrUnknown)
	}
}
