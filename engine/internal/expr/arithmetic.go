package expr

import (
	"errors"
	"fmt"
	"math"
	"math/big"

	"github.com/expr-lang/expr/vm/runtime"

	"scenariorunner/engine/internal/value"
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

func add(e *evaluation, args []any) (any, error) {
	if a, b, ok := integers(args); ok {
		if total := a + b; (total > a) == (b > 0) {
			return total, nil
		}
		return nil, errOverflow
	}
	total := runtime.Add(args[0], args[1])
	return total, e.budget.charge(total)
}

func sum(e *evaluation, args []any) (total any, err error) {
	if len(args) != 1 {
		return nil, errors.New("sum takes one list")
	}
	items, ok := value.Items(args[0])
	if !ok {
		return nil, fmt.Errorf("sum takes a list, not %s", value.Show(args[0]))
	}
	total, err = 0, e.budget.spend(len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		total, err = add(e, []any{total, items[i]})
	}
	return total, err
}

func subtract(_ *evaluation, args []any) (any, error) {
	if a, b, ok := integers(args); ok {
		if difference := a - b; (difference < a) == (b > 0) {
			return difference, nil
		}
		return nil, errOverflow
	}
	return runtime.Subtract(args[0], args[1]), nil
}

func negate(_ *evaluation, args []any) (any, error) {
	if args[0] == any(math.MinInt) {
		return nil, errOverflow
	}
	return runtime.Negate(args[0]), nil
}

func multiply(_ *evaluation, args []any) (any, error) {
	if a, b, ok := integers(args); ok {
		return product(a, b)
	}
	return runtime.Multiply(args[0], args[1]), nil
}

func product(a, b int) (int, error) {
	p := a * b
	if a != 0 && (p/a != b || a == -1 && b == math.MinInt) {
		return 0, errOverflow
	}
	return p, nil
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

// equal refuses to hold a number against its own spelling, which would be false whatever the author meant.
func equal(a, b any) (bool, error) {
	if _, isText := a.(string); isText {
		a, b = b, a
	}
	if text, isText := b.(string); isText {
		switch a.(type) {
		case int, float64:
			if _, err := value.Numeric(text); err == nil {
				return false, fmt.Errorf("%q is text, so it never equals the number %s: drop its quotes", text, value.Show(a))
			}
		}
	}
	return runtime.Equal(a, b), nil
}

func wholeNumbers(fn func(a, b int) (int, error)) function {
	return func(_ *evaluation, args []any) (any, error) {
		if len(args) != 2 {
			return nil, fmt.Errorf("it takes 2 arguments, not %d", len(args))
		}
		var whole [2]int
		for i, arg := range args {
			n, err := value.Integer(arg)
			if errors.Is(err, value.ErrKind) {
				err = fmt.Errorf("%s is not a whole number", value.Show(arg))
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
	switch {
	case b == 0:
		return 0, errByZero
	case b == -1:
		return product(a, b)
	default:
		return a / b, nil
	}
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
