package expr

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"
)

const divisionHint = "// starts a comment: for whole division, write div(a, b)"

// Divisor is a // comment that follows an operand and starts as an expression,
// so that its author may have meant a division.
type Divisor struct {
	// Error is the diagnostic for a comment that was meant as a division.
	Error *Error
	// Operand is the comment up to its first comparison or logical operator.
	Operand *Expr
}

// Numeric reports whether the operand gives a number, or a value that is not known yet.
func (d Divisor) Numeric(names Names, budget *Budget) bool {
	v, err := d.Operand.Eval(names, budget)
	return isNumber(v) || errors.Is(err, ErrUnknown)
}

// lineComment matches a // comment after any spaces and /* */ comments. Its group is the comment's text.
var lineComment = regexp.MustCompile(`^(?:\s|(?s:/\*.*?\*/))*//(.*)`)

// findDivisors looks for divisors in the gaps between the tokens of an expression, since the lexer drops comments.
func findDivisors(text []rune, tokens []lexer.Token) []Divisor {
	var divisors []Divisor
	for i, token := range tokens {
		endsOperand := token.Kind == lexer.Number || token.Kind == lexer.Identifier || token.Is(lexer.Bracket, ")", "]")
		if !endsOperand {
			continue
		}
		gapEnd := len(text)
		if i+1 < len(tokens) && tokens[i+1].Kind != lexer.EOF {
			gapEnd = tokens[i+1].From
		}
		gap := string(text[token.To:gapEnd])
		groups := lineComment.FindStringSubmatch(gap)
		if groups == nil {
			continue
		}
		operand, err := compileFirstOperand(groups[1])
		if err != nil {
			continue // The comment is prose.
		}
		divisors = append(divisors, Divisor{
			Error:   &Error{Offset: token.To + strings.Index(gap, "//"), Width: len("//"), Message: divisionHint},
			Operand: operand,
		})
	}
	return divisors
}

var arithmeticOperators = []string{"+", "-", "*", "/", "%", "**"}

// compileFirstOperand compiles a comment up to its first operator that is not arithmetic.
func compileFirstOperand(comment string) (*Expr, error) {
	tree, err := parser.Parse(comment)
	if err != nil {
		return nil, err
	}
	for {
		binary, isBinary := tree.Node.(*ast.BinaryNode)
		if !isBinary || slices.Contains(arithmeticOperators, binary.Operator) {
			return compileTree(comment, tree, nil)
		}
		tree.Node = binary.Left
	}
}
