package expr

import (
	"cmp"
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

func integers(args []any) (a, b int, ok bool) {
	a, aIsInt := args[0].(int)
	b, bIsInt := args[1].(int)
	return a, b, aIsInt && bIsInt
}

// exact gives an integer or a duration without loss, or nil.
func exact(v any) *big.Int {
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

// checked computes with expr-lang's loose operation, which takes operands of any
// type, and refuses a whole result that has wrapped. Only a uint64 gives a uint64.
func checked(loose func(a, b any) any, strict func(z, a, b *big.Int) *big.Int) function {
	return func(_ *evaluation, args []any) (any, error) {
		result := loose(args[0], args[1])
		x, y, signed := integers(args)
		if signed && x == int(int32(x)) && y == int(int32(y)) {
			return result, nil // These cannot wrap, and need no big arithmetic.
		}
		a, b, got := exact(args[0]), exact(args[1]), exact(result)
		if a == nil || b == nil || got == nil || strict(a, a, b).Cmp(got) == 0 {
			return result, nil
		}
		if _, timed := result.(time.Duration); timed || signed {
			return nil, errOverflow
		}
		return narrowed(a)
	}
}

var (
	plus     = checked(runtime.Add, (*big.Int).Add)
	subtract = checked(runtime.Subtract, (*big.Int).Sub)
	multiply = checked(runtime.Multiply, (*big.Int).Mul)
	modulo   = checked(func(a, b any) any { return runtime.Modulo(a, b) }, (*big.Int).Rem)
)

// add pays for the text that it joins.
func add(e *evaluation, args []any) (any, error) {
	total, err := plus(e, args)
	text, _ := total.(string)
	return total, cmp.Or(err, e.budget.ChargeText(len(text)))
}

func sum(e *evaluation, args []any) (total any, err error) {
	if len(args) != 1 {
		return nil, errors.New("sum takes one list")
	}
	items, ok := exprvalue.Items(args[0])
	if !ok {
		return nil, fmt.Errorf("sum takes a list, not %s", exprvalue.Show(args[0]))
	}
	total, err = 0, e.budget.spend(len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		total, err = add(e, []any{total, items[i]})
	}
	return total, err
}

func negate(e *evaluation, args []any) (any, error) {
	if _, wide := args[0].(uint64); wide || args[0] == any(math.MinInt) {
		return subtract(e, []any{0, args[0]})
	}
	return runtime.Negate(args[0]), nil
}

// remainder takes the sign of the dividend, as in C.
func remainder(e *evaluation, args []any) (any, error) {
	if args[1] == any(0) {
		return nil, errByZero
	}
	return modulo(e, args)
}

func absolute(e *evaluation, args []any) (any, error) {
	if n, ok := args[0].(int); ok && n < 0 {
		return negate(e, args)
	}
	return builtin.Abs(args[0]), nil
}

// truncate is int().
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

// span is a..b, which is paid for before it is made.
func span(e *evaluation, args []any) (any, error) {
	return wholeNumbers(func(from, to int) ([]int, error) {
		if to < from {
			return []int{}, nil
		}
		if err := e.budget.spend(int(min(uint(to-from), MaxCost)) + 1); err != nil {
			return nil, err
		}
		numbers := make([]int, to-from+1)
		for i := range numbers {
			numbers[i] = from + i
		}
		return numbers, nil
	})(e, args)
}

// quotient is exact where the division is, since a float64 cannot hold every size.
func quotient(_ *evaluation, args []any) (any, error) {
	if a, b, ok := integers(args); ok && (b == 0 || a%b == 0) {
		return divide(a, b)
	}
	return runtime.Divide(args[0], args[1]), nil
}

func power(_ *evaluation, args []any) (any, error) {
	base, exponent, ok := integers(args)
	if !ok || exponent < 0 {
		return runtime.Exponent(args[0], args[1]), nil
	}
	if exponent >= 64 && (base > 1 || base < -1) {
		return nil, errOverflow
	}
	exact := new(big.Int).Exp(big.NewInt(int64(base)), big.NewInt(int64(exponent)), nil)
	if !exact.IsInt64() {
		return nil, errOverflow
	}
	return int(exact.Int64()), nil
}

func wholeNumbers[T any](fn func(a, b int) (T, error)) function {
	return func(_ *evaluation, args []any) (any, error) {
		if len(args) != 2 {
			return nil, fmt.Errorf("it takes 2 arguments, not %d", len(args))
		}
		var whole [2]int
		for i, arg := range args {
			n, err := exprvalue.Integer(arg)
			if errors.Is(err, exprvalue.ErrKind) {
				err = fmt.Errorf("%s is not a whole number", exprvalue.Show(arg))
			}
			if err != nil {
				return nil, err
			}
			whole[i] = int(n)
		}
		return fn(whole[0], whole[1])
	}
}

func divide(a, b int) (int, error) {
	if b == 0 {
		return 0, errByZero
	} else if a == math.MinInt && b == -1 {
		return 0, errOverflow
	}
	return a / b, nil
}

func alignDown(n, alignment int) (int, error) {
	if alignment <= 0 || n < 0 {
		return 0, fmt.Errorf("cannot align %d to %d: the number must not be negative, and the alignment must be positive", n, alignment)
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
	if n<<by>>by != n {
		return 0, errOverflow
	}
	return n << by, nil
}
