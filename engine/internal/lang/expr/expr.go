// Package expr evaluates the expressions of scenarios. The language is
// expr-lang's, made strict: unknown names and fields are errors, integers do
// not wrap, and the work of an evaluation is bounded.
package expr

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"
	"github.com/expr-lang/expr/vm"

	"scenariorunner/engine/internal/lang/exprvalue"
)

// MaxLength is the limit on an expression's text, in bytes.
const MaxLength = 16 << 10

// ErrUnknown says that the value depends on something that only a run can give.
var ErrUnknown = errors.New("not known before the run")

// Error is an error in an expression. Offset and Width count its characters.
type Error struct {
	Offset, Width int
	Message       string

	cause error
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// Names gives the values of names.
type Names interface {
	// Lookup gives a name's value, or an error for the author.
	Lookup(name string) (any, error)
	// Spell gives the scalar at a path as it was written: "1.10" where its value is 1.1.
	Spell(p Path, v any) string
}

// Expr is a compiled expression. It is safe for concurrent use.
type Expr struct {
	Text string
	// Paths lists each name in the expression, with the fields that follow it.
	Paths []Path
	// Lone says that the expression is its one path and nothing more.
	Lone bool
	// Divisors lists the comments that may have been meant as divisions.
	Divisors []Divisor
	program  *vm.Program
}

// Path is a name and the fields read from it, as in ws.slots.size.
type Path []Segment

// Segment is one word of a Path, at a character offset in its expression.
type Segment struct {
	Name   string
	Offset int
}

// maxCached bounds the operations in a [Cache], and so its memory to about 80 MB.
const maxCached = 1 << 19

// Cache compiles each text once, and starts afresh when it is full. The zero value is ready, and safe for concurrent use.
type Cache struct {
	mu         sync.Mutex
	byText     map[string]compiled
	operations int
}

type compiled struct {
	expr       *Expr
	operations int
	err        error
}

var sizeInExpression = regexp.MustCompile(`\b(\d+) ?(?i:([kmg])(?:i?b)?)\b`)

// Compile gives the expression, or an [*Error].
func (c *Cache) Compile(text string) (*Expr, error) {
	e, _, _, err := c.Priced(text)
	return e, err
}

// Priced is Compile, and also gives the expression's size in operations, and whether it had to be compiled.
func (c *Cache) Priced(text string) (e *Expr, operations int, fresh bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	found, cached := c.byText[text]
	if !cached {
		if c.byText == nil || c.operations > maxCached {
			c.byText, c.operations = map[string]compiled{}, 0
		}
		found.expr, found.err = compile(text)
		if found.operations = 1 + len(text)/2; found.err == nil && !found.expr.Lone {
			found.operations = max(found.operations, len(found.expr.program.Bytecode))
		}
		c.byText[text], c.operations = found, c.operations+found.operations
	}
	return found.expr, found.operations, !cached, found.err
}

// needsTokens reports whether a text may have a comment, or a literal above the largest int.
func needsTokens(text string) bool {
	const shortestLiteral = len("0x8000000000000000")
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(word) >= shortestLiteral {
			return true
		}
	}
	return strings.Contains(text, "//")
}

func compile(text string) (*Expr, error) {
	if len(text) > MaxLength {
		return nil, &Error{Message: fmt.Sprintf("the expression is longer than the limit of %d KiB", MaxLength>>10)}
	}
	letters := []rune(text)
	var tokens []lexer.Token
	if needsTokens(text) {
		tokens, _ = lexer.Lex(file.NewSource(text)) // The parser gives the same error.
	}
	unsigned := maskUnsigned(letters, tokens)
	tree, err := parser.Parse(string(letters))
	if err != nil {
		located := locate(err)
		located.Message = strings.Replace(located.Message, "unexpected token EOF", "the expression ends too soon", 1)
		if size := sizeInExpression.FindStringSubmatch(text); size != nil {
			located.Message += fmt.Sprintf(" (inside an expression, write %s as %s * %ciB)", size[0], size[1], size[2][0]&^' ')
		} else if strings.Contains(text, " // ") {
			located.Message += " (" + divisionHint + ")"
		}
		return nil, located
	}
	e, err := build(text, tree, unsigned)
	if err == nil {
		e.Divisors = divisors(letters, tokens)
	}
	return e, err
}

// build compiles a parsed text. unsigned holds the literals that the parser has not seen, by offset.
func build(text string, tree *parser.Tree, unsigned map[int]uint64) (*Expr, error) {
	e := &Expr{Text: text}
	err := rewrite(e, &tree.Node, unsigned)
	if err != nil {
		return nil, err
	}
	if !e.Lone {
		// A program keeps its tree, which is many times its own size, so it gets one that can be emptied.
		root := &ast.SequenceNode{Nodes: []ast.Node{tree.Node}}
		defer clear(root.Nodes)
		tree.Node = root
		if e.program, err = compiler.Compile(tree, &conf.Config{ShortCircuit: true, Functions: functions}); err != nil {
			return nil, &Error{Message: "the expression is malformed"}
		}
	}
	return e, nil
}

func locate(err error) *Error {
	if located, ok := errors.AsType[*file.Error](err); ok {
		return &Error{Offset: located.From, Width: located.To - located.From, Message: located.Message}
	}
	return &Error{Message: err.Error()}
}

// goPanic matches how expr-lang fails where it has not looked at an operand's type.
var goPanic = regexp.MustCompile(`^(interface conversion|reflect[.:])`)

// evaluation is the environment that an expression's functions receive.
type evaluation struct {
	names  Names
	budget *Budget
}

// machine is used again and again, as making one costs more than most expressions.
type machine struct {
	vm.VM
	evaluation
}

var machines = sync.Pool{New: func() any { return &machine{VM: vm.VM{MemoryBudget: MaxCost}} }}

func (e *Expr) run(in evaluation) (any, error) {
	m := machines.Get().(*machine)
	defer machines.Put(m)
	m.evaluation = in
	return m.Run(e.program, &m.evaluation)
}

// Eval gives the expression's value, or [ErrUnknown] or an [*Error].
func (e *Expr) Eval(names Names, budget *Budget) (any, error) {
	var v any
	var err error
	if e.Lone {
		v, err = e.Paths[0].Resolve(names)
	} else if v, err = e.run(evaluation{names, budget}); err != nil {
		if errors.Is(err, ErrUnknown) {
			return nil, ErrUnknown
		}
		located := locate(err)
		if strings.Contains(located.Message, "memory budget exceeded") {
			located.Message = errCost.Message
			budget.spent += MaxCost
		} else if goPanic.MatchString(located.Message) {
			located.Message = "this is given a value of the wrong kind"
		}
		return nil, located
	}
	if err != nil {
		return nil, err
	}
	return v, budget.charge(v)
}

// Resolve follows the path. It gives [ErrUnknown] or an [*Error] at the word that is wrong.
func (p Path) Resolve(names Names) (any, error) {
	var v any
	var err error
	for i, segment := range p {
		if i == 0 {
			v, err = names.Lookup(segment.Name)
		} else {
			v, err = member(v, segment.Name, p[:i].String)
		}
		if err != nil {
			width := len([]rune(segment.Name))
			return nil, &Error{Offset: segment.Offset, Width: width, Message: err.Error(), cause: err}
		}
		if _, unknown := v.(exprvalue.Unknown); unknown {
			return nil, ErrUnknown
		}
	}
	return v, nil
}

func (p Path) String() string {
	text := p[0].Name
	for _, segment := range p[1:] {
		text += "." + segment.Name
	}
	return text
}
