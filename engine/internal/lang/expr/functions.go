package expr

import (
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"

	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/vm/runtime"

	"scenariorunner/engine/internal/lang/exprvalue"
)

// arities lists the functions that scenarios call by name, beside expr-lang's own.
var arities = map[string]int{"div": 2, "align_up": 2, "align_down": 2, "version_lt": 2}

// function is a function or an operator that a rewritten expression calls.
type function func(e *evaluation, args []any) (any, error)

// functions holds every function that a rewritten expression calls. No author can spell a name that starts with $.
var functions = functionTable(map[string]function{
	// The functions in arities.
	"div":        widened(onWholeNumbers(divide), wideDivide),
	"align_up":   onWholeNumbers(alignUp),
	"align_down": onWholeNumbers(alignDown),
	"version_lt": versionLess,

	// Operators.
	"+":        add,
	"-":        subtract,
	"*":        multiply,
	"/":        widened(quotient, wideQuotient),
	"%":        remainder,
	"**":       power,
	"..":       span,
	"<":        ordering(runtime.Less),
	"<=":       ordering(runtime.LessOrEqual),
	">":        ordering(runtime.More),
	">=":       ordering(runtime.MoreOrEqual),
	"==":       comparing(equal),
	"!=":       comparing(notEqual),
	"$in":      comparing(contained),
	"$matches": matches,
	"$negate":  negate,

	// Names, fields and items.
	"$name":   lookUpName,
	"$member": lookUpMember,
	"$get":    get,

	// Stand-ins for builtins of expr-lang, which check the result or pay before they start.
	"$abs":     absolute,
	"$int":     truncate,
	"$sum":     sum,
	"$bitshl":  onWholeNumbers(shiftLeft),
	"$replace": quadraticBuiltin("replace", 2),
	"$join":    quadraticBuiltin("join", 1),
	"$trim":    quadraticBuiltin("trim", 1),
	"$uniq":    unique,
	"$sortBy":  sortPairs,

	// Wrappers around an operand, which pay for it, check it or convert it.
	"$charge":    chargeValue,
	"$letters":   chargeLetters,
	"$round":     chargeRound,
	"$word":      asWord,
	"$spelt":     asSpelt,
	"$printable": printable,
})

// unsignedBuiltins replaces the builtins of expr-lang that would wrap a uint64.
var unsignedBuiltins = map[string]function{
	"bitand":  widened(stock("bitand"), (*big.Int).And),
	"bitor":   widened(stock("bitor"), (*big.Int).Or),
	"bitxor":  widened(stock("bitxor"), (*big.Int).Xor),
	"bitnand": widened(stock("bitnand"), (*big.Int).AndNot),
	"bitshr":  widened(stock("bitshr"), wideShiftRight),
	"bitushr": widened(stock("bitushr"), wideShiftRight),
	"min":     extreme("min", runtime.Less),
	"max":     extreme("max", runtime.More),
	"sort":    sortList,
}

// functionTable gives the functions and the [unsignedBuiltins] in the form that expr-lang's compiler takes.
func functionTable(byName map[string]function) conf.FunctionsTable {
	for name, fn := range unsignedBuiltins {
		byName["$"+name] = fn
	}
	table := conf.FunctionsTable{}
	for name, fn := range byName {
		adapted := func(args ...any) (any, error) {
			return fn(args[0].(*evaluation), args[1:])
		}
		table[name] = &builtin.Function{Name: name, Func: adapted}
	}
	return table
}

func builtinNamed(name string) *builtin.Function {
	return builtin.Builtins[builtin.Index[name]]
}

// stock gives a builtin of expr-lang, unchanged.
func stock(name string) function {
	fn := builtinNamed(name)
	return func(_ *evaluation, args []any) (any, error) { return fn.Func(args...) }
}

// requireKnown passes on the outcome of a lookup, but turns an unknown value into [ErrUnknown].
func requireKnown(v any, err error) (any, error) {
	if _, unknown := v.(exprvalue.Unknown); unknown {
		return nil, ErrUnknown
	}
	return v, err
}

func lookUpName(e *evaluation, args []any) (any, error) {
	return requireKnown(e.names.Lookup(args[0].(string)))
}

// lookUpMember is container.key and container[key].
func lookUpMember(_ *evaluation, args []any) (any, error) {
	container, key := args[0], args[1]
	containerName := func() string {
		if _, isResult := container.(*exprvalue.Object); isResult {
			return "this result"
		}
		return exprvalue.Show(container)
	}
	return requireKnown(member(container, key, containerName))
}

// get stands in for expr-lang's get, which would find no field in a result.
func get(_ *evaluation, args []any) (any, error) {
	if len(args) != 2 {
		return nil, fmt.Errorf("get takes 2 arguments, not %d", len(args))
	}
	container, key := args[0], args[1]
	if _, isResult := container.(*exprvalue.Object); !isResult {
		return requireKnown(builtinNamed("get").Func(container, exprvalue.Word(key)))
	}
	name, _ := exprvalue.Text(key)
	return requireKnown(readField(container, name))
}

// asWord gives the word by which a list names a result, and any other value unchanged.
func asWord(_ *evaluation, args []any) (any, error) {
	return exprvalue.Word(args[0]), nil
}

// asSpelt takes a value and its [*Path]. It gives a decimal as its author wrote it, and any other value unchanged.
func asSpelt(e *evaluation, args []any) (any, error) {
	if _, isDecimal := args[0].(float64); isDecimal {
		path := args[1].(*Path)
		return e.names.Spell(*path, args[0]), nil
	}
	return args[0], nil
}

// printable refuses a value that holds a result, whose text would lack the texts of its fields.
func printable(_ *evaluation, args []any) (any, error) {
	if holdsResult(args[0]) {
		return nil, errors.New("a result cannot be made into text: name one of its fields")
	}
	return args[0], nil
}

func holdsResult(v any) bool {
	if _, isResult := v.(*exprvalue.Object); isResult {
		return true
	}
	parts, _ := exprvalue.Items(v)
	if fields, isMap := exprvalue.Fields(v); isMap {
		parts = slices.Collect(maps.Values(fields))
	}
	return slices.ContainsFunc(parts, holdsResult)
}
