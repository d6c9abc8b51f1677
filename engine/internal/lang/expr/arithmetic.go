package expr

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/vm/runtime"

	"scenariorunner/engine/internal/lang/exprvalue"
)

var (
	errOverflow = errors.New("the result does not fit in 64 bits")
	errByZero   = errors.New("division by zero")
)

// twoInts gives both operands, if both are ints.
func twoInts(args []any) (a, b int, ok bool) {
	a, aIsInt := args[0].(int)
	b, bIsInt := args[1].(int)
	return a, b, aIsInt && bIsInt
}

// toBig gives an integer or a duration without loss, and nil for any other value.
func toBig(v any) *big.Int {
	switch v := v.(type) {
	case int:
		return big.NewInt(int64(v))
	case uint64:
		return new(big.Int).SetUint64(v)
	case time.Duration:
		return big.NewInt(int64(v))
	default:
		return nil
	}
}

// checked makes an operator whose whole results never wrap. It computes with expr-lang's
// operation, which takes operands of any type, and checks the result against the exact operation.
func checked(wrapping func(a, b any) any, exact bigOperation) function {
	return func(_ *evaluation, args []any) (any, error) {
		result := wrapping(args[0], args[1])
		a, b := toBig(args[0]), toBig(args[1])
		got := toBig(result)
		if a == nil || b == nil || got == nil {
			return result, nil // Only whole numbers can wrap.
		}
		want := exact(new(big.Int), a, b)
		if want.Cmp(got) == 0 {
			return result, nil
		}

		// The result has wrapped. It may become a uint64 only if an operand is a uint64.
		_, _, bothAreInts := twoInts(args)
		_, isDuration := result.(time.Duration)
		if bothAreInts || isDuration {
			return nil, errOverflow
		}
		return narrowed(want)
	}
}

var (
	plus     = checked(runtime.Add, (*big.Int).Add)
	subtract = checked(runtime.Subtract, (*big.Int).Sub)
	multiply = checked(runtime.Multiply, (*big.Int).Mul)
	modulo   = checked(func(a, b any) any { return runtime.Modulo(a, b) }, (*big.Int).Rem)
)

// add is the operator +. It pays for the text that it joins.
func add(e *evaluation, args []any) (any, error) {
	total, err := plus(e, args)
	if err != nil {
		return nil, err
	}
	text, _ := total.(string)
	return total, e.budget.ChargeText(len(text))
}

func sum(e *evaluation, args []any) (any, error) {
	if len(args) != 1 {
		return nil, errors.New("sum takes one list")
	}
	items, ok := exprvalue.Items(args[0])
	if !ok {
		return nil, fmt.Errorf("sum takes a list, not %s", exprvalue.Show(args[0]))
	}
	if err := e.budget.spend(len(items)); err != nil {
		return nil, err
	}
	var total any = 0
	for _, item := range items {
		var err error
		total, err = add(e, []any{total, item})
		if err != nil {
			return nil, err
		}
	}
	return total, nil
}

func negate(e *evaluation, args []any) (any, error) {
	mayWrap := isUnsigned(args[0]) || args[0] == any(math.MinInt)
	if mayWrap {
		return subtract(e, []any{0, args[0]})
	}
	return runtime.Negate(args[0]), nil
}

// remainder is the operator %. Its result takes the sign of the dividend, as in C.
func remainder(e *evaluation, args []any) (any, error) {
	if args[1] == any(0) {
		return nil, errByZero
	}
	return modulo(e, args)
}

// absolute is abs.
func absolute(e *evaluation, args []any) (any, error) {
	if n, ok := args[0].(int); ok && n < 0 {
		return negate(e, args)
	}
	return builtin.Abs(args[0]), nil
}

// truncate is int.
func truncate(_ *evaluation, args []any) (any, error) {
	switch n := args[0].(type) {
	case uint64:
		return n, nil
	case float64:
		whole, err := exprvalue.Integer(math.Trunc(n))
		return int(whole), err
	}
	return builtin.Int(args[0]), nil
}

// span is the operator "..". It pays for the list before it makes it.
func span(e *evaluation, args []any) (any, error) {
	from, to, err := twoWholeNumbers(args)
	if err != nil {
		return nil, err
	}
	if to < from {
		return []int{}, nil
	}
	distance := uint(to - from) // It may not fit in an int.
	if err := e.budget.spend(int(min(distance, MaxCost)) + 1); err != nil {
		return nil, err
	}
	numbers := make([]int, distance+1)
	for i := range numbers {
		numbers[i] = from + i
	}
	return numbers, nil
}

// quotient is the operator /. An exact division of ints gives an int, since a float64 cannot hold every size.
func quotient(_ *evaluation, args []any) (any, error) {
	if a, b, ok := twoInts(args); ok && (b == 0 || a%b == 0) {
		return divide(a, b)
	}
	return runtime.Divide(args[0], args[1]), nil
}

// power is the operator **.
func power(_ *evaluation, args []any) (any, error) {
	base, exponent, ok := twoInts(args)
	if !ok || exponent < 0 {
		return runtime.Exponent(args[0], args[1]), nil
	}
	// A result that is sure to overflow could take very long to compute.
	if exponent >= 64 && (base > 1 || base < -1) {
		return nil, errOverflow
	}
	exact := new(big.Int).Exp(big.NewInt(int64(base)), big.NewInt(int64(exponent)), nil)
	if !exact.IsInt64() {
		return nil, errOverflow
	}
	return int(exact.Int64()), nil
}

// onWholeNumbers makes a function of two whole numbers, in any of their spellings.
func onWholeNumbers(compute func(a, b int) (int, error)) function {
	return func(_ *evaluation, args []any) (any, error) {
		a, b, err := twoWholeNumbers(args)
		if err != nil {
			return nil, err
		}
		return compute(a, b)
	}
}

func twoWholeNumbers(args []any) (a, b int, err error) {
	if len(args) != 2 {
		return 0, 0, fmt.Errorf("it takes 2 arguments, not %d", len(args))
	}
	a, err = wholeNumber(args[0])
	if err != nil {
		return 0, 0, err
	}
	b, err = wholeNumber(args[1])
	return a, b, err
}

func wholeNumber(v any) (int, error) {
	n, err := exprvalue.Integer(v)
	if errors.Is(err, exprvalue.ErrKind) {
		return 0, fmt.Errorf("%s is not a whole number", exprvalue.Show(v))
	}
	return int(n), err
}

func divide(a, b int) (int, error) {
	if b == 0 {
		return 0, errByZero
	}
	if a == math.MinInt && b == -1 {
		return 0, errOverflow
	}
	return a / b, nil
}

func alignDown(n, alignment int) (int, error) {
	if alignment <= 0 || n < 0 {
		const format = "cannot align %d to %d: the number must not be negative, and the alignment must be positive"
		return 0, fmt.Errorf(format, n, alignment)
	}
	return n - n%alignment, nil
}

func alignUp(n, alignment int) (int, error) {
	down, err := alignDown(n, alignment)
	switch {
	case err != nil || down == n:
		return down, err
	case down > math.MaxInt-alignment:
		return 0, errOverflow
	default:
		return down + alignment, nil
	}
}

func shiftLeft(n, by int) (int, error) {
	if by < 0 {
		return 0, errors.New("cannot shift by a negative count")
	}
	shifted := n << by
	if shifted>>by != n {
		return 0, errOverflow
	}
	return shifted, nil
}
