// Package expr evaluates the expressions of scenarios. The language is
// expr-lang's, made strict: unknown names and fields are errors, integers do
// not wrap, and the work of an evaluation is bounded.
package expr

import (
	"errors"
	"regexp"
	"strings"
	"sync"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"
)

// ErrUnknown says that the value depends on something that only a run can give.
var ErrUnknown = errors.New("not known before the run")

// Error is an error in an expression. Offset and Width count the expression's characters.
type Error struct {
	Offset, Width int
	Message       string

	cause error
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// locate turns an error of expr-lang into an [Error], with its place if it has a place.
func locate(err error) *Error {
	if located, ok := errors.AsType[*file.Error](err); ok {
		return &Error{Offset: located.From, Width: located.To - located.From, Message: located.Message}
	}
	return &Error{Message: err.Error()}
}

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
	// Lone says that the expression is a single path and nothing more.
	Lone bool
	// Divisors lists the comments that may have been meant as divisions.
	Divisors []Divisor
	// program is nil if Lone is set.
	program *vm.Program
}

// evaluation is the environment that an expression's functions receive.
type evaluation struct {
	names  Names
	budget *Budget
}

// Eval gives the expression's value, or [ErrUnknown] or an [*Error].
func (e *Expr) Eval(names Names, budget *Budget) (any, error) {
	var v any
	var err error
	if e.Lone {
		v, err = e.Paths[0].Resolve(names)
	} else {
		v, err = e.run(names, budget)
	}
	if err != nil {
		return nil, err
	}
	return v, budget.Charge(v)
}

// goPanic matches the message with which expr-lang fails where it has not checked an operand's type.
var goPanic = regexp.MustCompile(`^(interface conversion|reflect[.:])`)

// machines holds expr-lang's virtual machines, which keep their stacks from one evaluation to the next.
var machines = sync.Pool{New: func() any { return &vm.VM{MemoryBudget: MaxCost} }}

// run runs the compiled program, and words expr-lang's errors for the author.
func (e *Expr) run(names Names, budget *Budget) (any, error) {
	machine := machines.Get().(*vm.VM)
	defer machines.Put(machine)
	v, err := machine.Run(e.program, &evaluation{names: names, budget: budget})
	if err == nil {
		return v, nil
	}
	if errors.Is(err, ErrUnknown) {
		return nil, ErrUnknown
	}
	located := locate(err)
	switch {
	case strings.Contains(located.Message, "memory budget exceeded"):
		// expr-lang's own limit came first, after work that our budget has not counted.
		budget.spent += MaxCost
		located.Message = errCost.Message
	case goPanic.MatchString(located.Message):
		located.Message = "this is given a value of the wrong kind"
	}
	return nil, located
}
