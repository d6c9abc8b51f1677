package expr

import (
	"fmt"
	"reflect"

	"scenariorunner/engine/internal/lang/exprvalue"
)

// MaxCost is the limit on the values that the expressions under one [Budget]
// make or walk. A list item costs 1, and so do 16 bytes of text.
const MaxCost = 4 << 20

const (
	// bytesPerCost is the length of text that costs as much as a list item.
	bytesPerCost = 16
	// mapEntryCost is the price of a map's entry, beside the price of its value.
	mapEntryCost = 8
	// roundBytesPerCost is the length of expression for which each round of a predicate costs 1 more.
	roundBytesPerCost = 8
)

var errCost = &Error{
	Message: fmt.Sprintf("the expression is past the limit on cost: it makes or visits more than %d values", MaxCost),
}

// Budget bounds the work of some evaluations together. The zero value has spent nothing.
type Budget struct{ spent int }

// Spent gives the cost so far.
func (b *Budget) Spent() int { return b.spent }

func (b *Budget) spend(cost int) error {
	b.spent += min(cost, MaxCost+1) // The bound keeps the sum from overflowing.
	if b.spent > MaxCost {
		return errCost
	}
	return nil
}

// Size gives the cost of a value. It stops counting once it is past [MaxCost].
func Size(v any) int {
	var b Budget
	_ = b.Charge(v)
	return b.spent
}

// ChargeText pays for text of a length in bytes.
func (b *Budget) ChargeText(length int) error {
	return b.spend(length / bytesPerCost)
}

// Charge pays for a value at its full size. A shared part is counted each time that
// it occurs, so that nothing can be built that takes long to compare or print.
func (b *Budget) Charge(v any) error {
	switch v := v.(type) {
	case nil, bool, int, float64, *exprvalue.Object:
		return b.spend(1)
	case string:
		return b.spend(1 + len(v)/bytesPerCost)
	case []int:
		return b.spend(1 + len(v))
	}
	if err := b.spend(1); err != nil {
		return err
	}
	container := reflect.ValueOf(v)
	switch container.Kind() {
	case reflect.Slice:
		for i := range container.Len() {
			if err := b.Charge(container.Index(i).Interface()); err != nil {
				return err
			}
		}
	case reflect.Map:
		for entry := container.MapRange(); entry.Next(); {
			b.spent += mapEntryCost
			if err := b.Charge(entry.Value().Interface()); err != nil {
				return err
			}
		}
	}
	return nil
}

// chargeValue pays for its operand, and passes it on.
func chargeValue(e *evaluation, args []any) (any, error) {
	return args[0], e.budget.Charge(args[0])
}

// chargeLetters pays for an operand that is counted or sliced, and passes it on. Only text has to be walked for that.
func chargeLetters(e *evaluation, args []any) (any, error) {
	text, _ := args[0].(string)
	return args[0], e.budget.ChargeText(len(text))
}

// chargeRound pays for one round of a predicate, and passes on its value.
// The second argument is the length of the whole expression, which bounds the work of a round.
func chargeRound(e *evaluation, args []any) (any, error) {
	expressionLength := args[1].(int)
	return args[0], e.budget.spend(1 + expressionLength/roundBytesPerCost)
}

// quadraticBuiltin wraps a builtin whose work is the product of two lengths: that of its
// first argument, and that of the argument at the index other. It pays before the builtin starts.
func quadraticBuiltin(name string, other int) function {
	fn := builtinNamed(name)
	return func(e *evaluation, args []any) (any, error) {
		if len(args) == 0 {
			return nil, fmt.Errorf("%s needs an argument", name)
		}
		work := 1 + lengthOf(args[0])
		if other < len(args) {
			work *= 1 + lengthOf(args[other])
		}
		if err := e.budget.ChargeText(work); err != nil {
			return nil, err
		}
		if err := e.budget.Charge(args); err != nil {
			return nil, err
		}

		// expr-lang gives a builtin either a plain Func, or a Safe that takes a limit on memory.
		if fn.Func != nil {
			return fn.Func(args...)
		}
		v, _, err := fn.Safe(MaxCost*bytesPerCost, args...)
		return v, err
	}
}

// lengthOf gives the bytes of a text, the items of a list, and 0 for any other value.
func lengthOf(v any) int {
	if text, ok := v.(string); ok {
		return len(text)
	}
	items, _ := exprvalue.Items(v)
	return len(items)
}
