package expr

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"
)

// MaxLength is the limit on an expression's text, in bytes.
const MaxLength = 16 << 10

// compile gives the expression for a text, or an [*Error].
func compile(text string) (*Expr, error) {
	if len(text) > MaxLength {
		return nil, &Error{Message: fmt.Sprintf("the expression is longer than the limit of %d KiB", MaxLength>>10)}
	}
	tokens, _ := lexer.Lex(file.NewSource(text)) // The parser gives the same error.
	letters := []rune(text)
	unsignedLiterals := maskUnsigned(letters, tokens)
	tree, err := parser.Parse(string(letters))
	if err != nil {
		return nil, explainSyntax(text, err)
	}
	e, err := compileTree(text, tree, unsignedLiterals)
	if err != nil {
		return nil, err
	}
	e.Divisors = findDivisors(letters, tokens)
	return e, nil
}

// compileTree compiles a parsed text. unsignedLiterals holds the literals that the parser has not seen, by offset.
func compileTree(text string, tree *parser.Tree, unsignedLiterals map[int]uint64) (*Expr, error) {
	e := &Expr{Text: text}
	if err := rewrite(e, &tree.Node, unsignedLiterals); err != nil {
		return nil, err
	}
	if e.Lone {
		return e, nil
	}

	// A program keeps its tree, which is many times its own size. So the tree gets a root that is emptied afterwards.
	root := &ast.SequenceNode{Nodes: []ast.Node{tree.Node}}
	tree.Node = root
	program, err := compiler.Compile(tree, &conf.Config{ShortCircuit: true, Functions: functions})
	clear(root.Nodes)
	if err != nil {
		return nil, &Error{Message: "the expression is malformed"}
	}
	e.program = program
	return e, nil
}

// sizeSpelling matches a size such as 4KiB. Its groups are the number and the unit's first letter.
var sizeSpelling = regexp.MustCompile(`\b(\d+) ?(?i:([kmg])(?:i?b)?)\b`)

// explainSyntax words the parser's error for the author, with a hint for the usual mistakes.
func explainSyntax(text string, err error) *Error {
	located := locate(err)
	located.Message = strings.Replace(located.Message, "unexpected token EOF", "the expression ends too soon", 1)
	if groups := sizeSpelling.FindStringSubmatch(text); groups != nil {
		unit := strings.ToUpper(groups[2]) + "iB"
		located.Message += fmt.Sprintf(" (inside an expression, write %s as %s * %s)", groups[0], groups[1], unit)
	} else if strings.Contains(text, " // ") {
		located.Message += " (" + divisionHint + ")"
	}
	return located
}

var keywords = strings.Fields("in not and or matches contains startsWith endsWith let if else true false nil")

// IsKeyword reports whether the language keeps the word for itself.
func IsKeyword(word string) bool { return slices.Contains(keywords, word) }
