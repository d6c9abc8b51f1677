package expr

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/vm/runtime"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/source"
)

// arities lists the functions that scenarios call by name, beside expr-lang's own.
var arities = map[string]int{"div": 2, "align_up": 2, "align_down": 2, "version_lt": 2}

type function func(e *evaluation, args []any) (any, error)

// functions holds those, and all that the rewriter calls.
var functions = table(map[string]function{
	"div": widened(wholeNumbers(divide), wideDivide), "align_up": wholeNumbers(alignUp), "align_down": wholeNumbers(alignDown),
	"version_lt": versionLess,

	"+": add, "-": subtract, "*": multiply, "/": widened(quotient, wideQuotient), "**": power, "$negate": negate, "$sum": sum,
	"%": remainder, "..": span, "$abs": absolute, "$int": truncate,
	"$bitshl": wholeNumbers(shiftLeft),

	"<": ordering(runtime.Less), "<=": ordering(runtime.LessOrEqual), ">": ordering(runtime.More), ">=": ordering(runtime.MoreOrEqual),
	"==": comparing(equal), "$in": comparing(contained),
	"!=": comparing(func(a, b any) (bool, error) {
		same, err := equal(a, b)
		return !same, err
	}),

	"$name": func(e *evaluation, args []any) (any, error) { return known(e.names.Lookup(args[0].(string))) },
	"$member": func(_ *evaluation, args []any) (any, error) {
		return known(member(args[0], args[1], func() string {
			if _, result := args[0].(*exprvalue.Object); result {
				return "this result"
			}
			return exprvalue.Show(args[0])
		}))
	},
	"$charge": func(e *evaluation, args []any) (any, error) { return args[0], e.budget.charge(args[0]) },
	// Counting or cutting walks a text, but not a list.
	"$letters": func(e *evaluation, args []any) (any, error) {
		text, _ := args[0].(string)
		return args[0], e.budget.ChargeText(len(text))
	},
	"$round": func(e *evaluation, args []any) (any, error) {
		return args[0], e.budget.spend(1 + args[1].(int)/8)
	},
	"$word":    func(_ *evaluation, args []any) (any, error) { return exprvalue.Word(args[0]), nil },
	"$matches": matches, "$spelt": spelt, "$get": get, "$printable": printable,
	"$replace": multiplying("replace", 2), "$join": multiplying("join", 1), "$trim": multiplying("trim", 1),
	"$uniq": unique, "$sortBy": sortPairs,
})

func table(all map[string]function) conf.FunctionsTable {
	for name, fn := range unsignedBuiltins {
		all["$"+name] = fn
	}
	t := conf.FunctionsTable{}
	for name, fn := range all {
		t[name] = &builtin.Function{Name: name, Func: func(args ...any) (any, error) { return fn(args[0].(*evaluation), args[1:]) }}
	}
	return t
}

func known(v any, err error) (any, error) {
	if _, unknown := v.(exprvalue.Unknown); unknown {
		return nil, ErrUnknown
	}
	return v, err
}

// member reads a field or an item. owner names the container in a message.
func member(container, key any, owner func() string) (any, error) {
	if fields, ok := exprvalue.Fields(container); ok {
		name, _ := exprvalue.Text(key)
		if v, ok := fields[name]; ok {
			exprvalue.NoteRead(container, name)
			if cut, ok := v.(exprvalue.Cut); ok {
				return nil, cut
			}
			return v, nil
		}
		if len(fields) > source.MostKnown {
			return nil, fmt.Errorf("a map of %d has no field %q", len(fields), name)
		}
		return nil, fmt.Errorf("%s has no field %q%s", owner(), name, source.Suggest(name, slices.Collect(maps.Keys(fields))))
	}
	if hole, ok := container.(exprvalue.Hole); ok {
		return nil, fmt.Errorf("this item has no value: %s", hole)
	} else if _, named := key.(string); named {
		return nil, fmt.Errorf("%s has no field %s: it is not a map or a result", owner(), exprvalue.Show(key))
	}
	list := reflect.ValueOf(container)
	if list.Kind() != reflect.Slice {
		return nil, fmt.Errorf("%s is not a list", owner())
	}
	index, err := exprvalue.Integer(key)
	if length := int64(list.Len()); err != nil || index >= length || index < -length {
		return nil, fmt.Errorf("a list of %d has no item %s", length, exprvalue.Show(key))
	} else if index < 0 {
		index += length
	}
	item := list.Index(int(index)).Interface()
	if hole, ok := item.(exprvalue.Hole); ok {
		return nil, fmt.Errorf("item %d has no value: %s", index, hole)
	}
	return item, nil
}

// get is expr-lang's get, which would find no field in a result.
func get(_ *evaluation, args []any) (any, error) {
	if len(args) != 2 {
		return nil, fmt.Errorf("get takes 2 arguments, not %d", len(args))
	}
	result, isResult := args[0].(*exprvalue.Object)
	if !isResult {
		return known(builtin.Builtins[builtin.Index["get"]].Func(args[0], exprvalue.Word(args[1])))
	}
	name, _ := exprvalue.Text(args[1])
	if _, has := result.Fields[name]; !has {
		return nil, nil
	}
	return known(member(result, name, nil))
}

// printable refuses a value that holds a result, whose text would lack the texts of its fields.
func printable(e *evaluation, args []any) (any, error) {
	if _, isResult := args[0].(*exprvalue.Object); isResult {
		return nil, errors.New("a result cannot be made into text: name one of its fields")
	}
	parts, _ := exprvalue.Items(args[0])
	if fields, isMap := exprvalue.Fields(args[0]); isMap {
		parts = slices.Collect(maps.Values(fields))
	}
	for _, part := range parts {
		if _, err := printable(e, []any{part}); err != nil {
			return nil, err
		}
	}
	return args[0], nil
}

// multiplying wraps a builtin whose work is the product of the sizes of its
// first argument and another, and pays before it starts.
func multiplying(name string, other int) function {
	fn := builtin.Builtins[builtin.Index[name]]
	return func(e *evaluation, args []any) (any, error) {
		if len(args) == 0 {
			return nil, fmt.Errorf("%s needs an argument", name)
		}
		product := 1
		for _, i := range []int{0, other} {
			if i >= len(args) {
				continue
			}
			if text, ok := args[i].(string); ok {
				product *= 1 + len(text)
			} else if items, ok := exprvalue.Items(args[i]); ok {
				product *= 1 + len(items)
			}
		}
		if err := errors.Join(e.budget.ChargeText(product), e.budget.charge(args)); err != nil {
			return nil, errCost
		}
		if fn.Func != nil {
			return fn.Func(args...)
		}
		v, _, err := fn.Safe(MaxCost*bytesPerCost, args...)
		return v, err
	}
}

func matches(e *evaluation, args []any) (any, error) {
	text, isText := args[0].(string)
	pattern, isPattern := args[1].(string)
	if !isText || !isPattern {
		return nil, errors.New("matches takes text on both sides")
	}
	const patternByteCost, instructionCost = 32, 8
	if err := e.budget.spend(len(pattern) * patternByteCost); err != nil {
		return nil, err
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	// At worst, each byte of the text passes through each instruction.
	if err := e.budget.spend(instructions(parsed) * (instructionCost + len(text)/bytesPerCost)); err != nil {
		return nil, err
	}
	return regexp.MatchString(pattern, text)
}

// instructions gives about the size of a pattern's program, in which counted repetitions are unrolled.
func instructions(pattern *syntax.Regexp) int {
	size := 1
	if pattern.Op == syntax.OpLiteral {
		size = len(pattern.Rune)
	}
	for _, part := range pattern.Sub {
		size += instructions(part)
	}
	return size * max(pattern.Min, pattern.Max, 1)
}

// spelt gives a decimal at a path as its author wrote it, and any other value as it is.
func spelt(e *evaluation, args []any) (any, error) {
	if _, decimal := args[0].(float64); decimal {
		return e.names.Spell(*args[1].(*Path), args[0]), nil
	}
	return args[0], nil
}

var versionSpelling = regexp.MustCompile(`^v?(\d{1,9}(\.\d{1,9})*)`)

func versionLess(_ *evaluation, args []any) (any, error) {
	var texts [2]string
	for i, arg := range args {
		if _, inexact := arg.(float64); inexact {
			return nil, fmt.Errorf("the version %v needs quotes, since 1.10 and 1.1 are the same number", arg)
		}
		if texts[i], _ = exprvalue.Text(arg); texts[i] != "" && !versionSpelling.MatchString(strings.TrimSpace(texts[i])) {
			return nil, fmt.Errorf("%s is not a version", exprvalue.Show(arg))
		}
	}
	return CompareVersions(texts[0], texts[1]) < 0, nil
}

// CompareVersions orders two versions by their leading numbers. A library that is absent is older than any.
func CompareVersions(a, b string) int {
	var versions [2][4]int
	for i, text := range []string{a, b} {
		if found := versionSpelling.FindStringSubmatch(strings.TrimSpace(text)); found != nil {
			for j, part := range strings.SplitN(found[1], ".", len(versions[i])) {
				versions[i][j], _ = strconv.Atoi(part)
			}
		}
	}
	return slices.Compare(versions[0][:], versions[1][:])
}
