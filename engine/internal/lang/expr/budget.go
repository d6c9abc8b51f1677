package expr

import (
	"fmt"
	"reflect"

	"scenariorunner/engine/internal/lang/exprvalue"
)

// MaxCost is the limit on the values that the expressions under one [Budget]
// make or walk. A list item costs 1, and so do 16 bytes of text.
const MaxCost = 4 << 20

const bytesPerCost = 16

var errCost = &Error{Message: fmt.Sprintf("the expression is past the limit on cost: it makes or visits more than %d values", MaxCost)}

// Budget bounds the work of some evaluations together. The zero value is full.
type Budget struct{ spent int }

func (b *Budget) spend(cost int) error {
	if b.spent += min(cost, MaxCost+1); b.spent > MaxCost {
		return errCost
	}
	return nil
}

// Spent gives the cost so far.
func (b *Budget) Spent() int { return b.spent }

// Size gives what a value costs, or more than [MaxCost].
func Size(v any) int {
	var b Budget
	_ = b.charge(v)
	return b.spent
}

// Charge pays for a value that is used outside an expression.
func (b *Budget) Charge(v any) error { return b.charge(v) }

// ChargeText pays for text that is made outside an expression.
func (b *Budget) ChargeText(length int) error { return b.spend(length / bytesPerCost) }

// charge pays for a value at its full size, shared parts counted each time, so
// that nothing can be built that takes long to compare or print.
func (b *Budget) charge(v any) error {
	switch v := v.(type) {
	case nil, bool, int, float64, *exprvalue.Object:
		return b.spend(1)
	case string:
		return b.spend(1 + len(v)/bytesPerCost)
	case []int:
		return b.spend(1 + len(v))
	}
	err := b.spend(1)
	switch container := reflect.ValueOf(v); container.Kind() {
	case reflect.Slice:
		for i := 0; i < container.Len() && err == nil; i++ {
			err = b.charge(container.Index(i).Interface())
		}
	case reflect.Map:
		const entryCost = 8
		for entry := container.MapRange(); err == nil && entry.Next(); {
			b.spent += entryCost
			err = b.charge(entry.Value().Interface())
		}
	}
	return err
}
