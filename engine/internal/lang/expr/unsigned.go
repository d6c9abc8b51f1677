package expr

import (
	"math/big"
	"slices"
	"strings"

	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/parser/lexer"
	"github.com/expr-lang/expr/vm/runtime"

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
			copy(text[token.From:], []rune("0"+strings.Repeat(" ", token.To-token.From-1)))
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

// widened is signed, except for two integers of which one is a uint64. Where
// wide gives nil for those, signed has the last word.
func widened(signed function, wide func(z, a, b *big.Int) *big.Int) function {
	return func(e *evaluation, args []any) (any, error) {
		if len(args) == 2 && slices.ContainsFunc(args, isUnsigned) {
			if a, b := exact(args[0]), exact(args[1]); a != nil && b != nil && wide(a, a, b) != nil {
				return narrowed(a)
			}
		}
		return signed(e, args)
	}
}

func stock(name string) function {
	fn := builtin.Builtins[builtin.Index[name]]
	return func(_ *evaluation, args []any) (any, error) { return fn.Func(args...) }
}

func wideDivide(z, a, b *big.Int) *big.Int {
	if b.Sign() == 0 {
		return nil
	}
	return z.Quo(a, b)
}

func wideQuotient(z, a, b *big.Int) *big.Int {
	if b.Sign() == 0 || new(big.Int).Rem(a, b).Sign() != 0 {
		return nil
	}
	return z.Quo(a, b)
}

func wideShiftRight(z, a, by *big.Int) *big.Int {
	if by.Sign() < 0 {
		return nil
	}
	return z.Rsh(a, uint(min(by.Uint64(), 64)))
}

// extreme is min or max, whose own order takes a uint64 for a negative int.
func extreme(name string, beats func(a, b any) bool) function {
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
			return stock(name)(e, args)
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

// unsignedBuiltins replaces those of expr-lang that would wrap a uint64.
var unsignedBuiltins = map[string]function{
	"bitand": widened(stock("bitand"), (*big.Int).And), "bitor": widened(stock("bitor"), (*big.Int).Or),
	"bitxor": widened(stock("bitxor"), (*big.Int).Xor), "bitnand": widened(stock("bitnand"), (*big.Int).AndNot),
	"bitshr": widened(stock("bitshr"), wideShiftRight), "bitushr": widened(stock("bitushr"), wideShiftRight),
	"min": extreme("min", runtime.Less), "max": extreme("max", runtime.More), "sort": sortList,
}
