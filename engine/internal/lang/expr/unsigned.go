package expr

import (
	"math/big"
	"slices"
	"strings"

	"github.com/expr-lang/expr/parser/lexer"

	"scenariorunner/engine/internal/lang/exprvalue"
)

// maskUnsigned puts a 0 in place of each literal above the largest int, which
// expr-lang's parser refuses, and gives their values by offset.
func maskUnsigned(text []rune, tokens []lexer.Token) map[int]uint64 {
	literals := map[int]uint64{}
	for _, token := range tokens {
		if token.Kind != lexer.Number {
			continue
		}
		if n, unsigned := exprvalue.Plain(token.Value).(uint64); unsigned {
			literals[token.From] = n
			// Spaces keep the offsets of the later tokens.
			mask := "0" + strings.Repeat(" ", token.To-token.From-1)
			copy(text[token.From:], []rune(mask))
		}
	}
	return literals
}

func isUnsigned(v any) bool {
	_, unsigned := v.(uint64)
	return unsigned
}

// narrowed gives an integer as an int if it fits, and else as a uint64.
func narrowed(n *big.Int) (any, error) {
	switch {
	case n.IsInt64():
		return int(n.Int64()), nil
	case n.IsUint64():
		return n.Uint64(), nil
	default:
		return nil, errOverflow
	}
}

// bigOperation sets z to the result for a and b, and gives z, as the methods of [big.Int] do.
type bigOperation func(z, a, b *big.Int) *big.Int

// widened makes a function that calls wide for two integers of which at least one is a uint64.
// It calls signed for all other arguments, and whenever wide gives nil.
func widened(signed function, wide bigOperation) function {
	return func(e *evaluation, args []any) (any, error) {
		if len(args) != 2 || !slices.ContainsFunc(args, isUnsigned) {
			return signed(e, args)
		}
		a, b := toBig(args[0]), toBig(args[1])
		if a == nil || b == nil {
			return signed(e, args)
		}
		result := wide(new(big.Int), a, b)
		if result == nil {
			return signed(e, args)
		}
		return narrowed(result)
	}
}

// wideDivide is div. It gives nil for a division by zero.
func wideDivide(z, a, b *big.Int) *big.Int {
	if b.Sign() == 0 {
		return nil
	}
	return z.Quo(a, b)
}

// wideQuotient is the operator /. It gives nil unless the division is exact.
func wideQuotient(z, a, b *big.Int) *big.Int {
	if b.Sign() == 0 || new(big.Int).Rem(a, b).Sign() != 0 {
		return nil
	}
	return z.Quo(a, b)
}

// wideShiftRight gives nil for a negative count.
func wideShiftRight(z, a, by *big.Int) *big.Int {
	if by.Sign() < 0 {
		return nil
	}
	return z.Rsh(a, uint(min(by.Uint64(), 64)))
}

// extreme stands in for expr-lang's min or max, which take a uint64 for a negative int.
func extreme(name string, beats func(a, b any) bool) function {
	signed := stock(name)
	return func(e *evaluation, args []any) (any, error) {
		var numbers []any
		for _, arg := range args {
			items, isList := exprvalue.Items(arg)
			if !isList {
				items = []any{arg}
			}
			numbers = append(numbers, items...)
		}
		if !slices.ContainsFunc(numbers, isUnsigned) {
			return signed(e, args)
		}
		best := numbers[0]
		for _, n := range numbers {
			if inOrder(beats, n, best) {
				best = n
			}
		}
		return best, nil
	}
}
