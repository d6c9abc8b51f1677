package expr

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/expr-lang/expr/builtin"
	"pgregory.net/rapid"

	"scenariorunner/engine/internal/lang/exprvalue"
)

// fixedNames implements [Names] with a map.
type fixedNames map[string]any

func (n fixedNames) Lookup(name string) (any, error) {
	if v, ok := n[name]; ok {
		return v, nil
	}
	return nil, fmt.Errorf("unknown name %q", name)
}

func (fixedNames) Spell(_ Path, v any) string { return fmt.Sprint(v) }

var sample = fixedNames{
	"most":   math.MaxInt64,
	"least":  math.MinInt64,
	"wide":   uint64(math.MaxUint64),
	"long":   time.Duration(math.MaxInt64),
	"list":   []any{1, 2, 3},
	"later":  exprvalue.Unknown{},
	"result": &exprvalue.Object{Fields: map[string]any{"size": 4}},
}

func evaluate(text string, names fixedNames) (any, error) {
	e, err := new(Cache).Compile(text)
	if err != nil {
		return nil, err
	}
	return e.Eval(names, &Budget{})
}

var truths = []string{
	"8 / 2 == 4 && 7 / 2 == 3.5 && div(7, 2) == 3 && -7 % 2 == -1",
	"most / 1 == most && 2 ** 62 == bitshl(1, 62) && 2 ** -1 == 0.5",
	"align_up(257, 256) == 512 && align_up(0, 3) == 0 && align_down(511, 256) == 256",
	`version_lt("1.9", "1.10") && !version_lt("1.16.0", "1.16") && version_lt("", "1")`,
	"list[-1] == 3 && result.size == 4 && list == 1..3 && len(3..1) == 0 && 2 in 1..3",
	"sum(list) == 6 && sum(list, # * 2) == 12 && abs(-2) == 2 && int(2.9) == 2 && int('3') == 3",
	"1 < 2 < 3 && 'a' < 'b' && long > duration('1s') && duration('1s') * 2 == duration('2s')",
	"wide > most && 0 < wide && wide != -1 && [wide] != [-1]",
	"wide - wide == 0 && wide % 10 == 5 && wide - 1 < wide",
	`trim(" a ") == "a" && trim("xax", "x") == "a" && repeat("ab", 500000) matches "^(ab)+$"`,
	"true || later",
	`sort([1, wide, -5]) == [-5, 1, wide] && sort([1, wide], "desc") == [wide, 1]`,
	`sort([2, 1.5]) == [1.5, 2] && uniq([wide, -1, wide]) == [wide, -1]`,
	`sortBy([[wide], [1]], #[0]) == [[1], [wide]]`,
	`sortBy(["b", "ccc", "aa"], len(#), "desc") == ["ccc", "aa", "b"] && sortBy([], #) == []`,
	"0x8000000000000000 - 1 == most && 18446744073709551615 == wide",
	"3037000499 * 3037000499 > 0 && least % -1 == 0",
}

func TestTruths(t *testing.T) {
	for _, text := range truths {
		if v, err := evaluate(text, sample); v != true {
			t.Errorf("%s gives %v, %v", text, v, err)
		}
	}
}

// refusals maps a part of an error message to the expressions that must give it.
var refusals = map[string][]string{
	"64 bits": {
		"most + 1", "least - 1", "-least", "abs(least)", "most * 2", "least * -1", "least / -1", "div(least, -1)",
		"2 ** 63", "3 ** 1000", "bitshl(1, 63)", "bitshl(1, 64)", "align_up(most, 2)",
		"sum([most, 1])", "sum([1, 2], most)", "reduce([most, 1], #acc + #)",
		"int(1e30)", "wide + 1", "-wide", "long + long", "long * 2",
	},
	"division by zero": {"1 / 0", "div(1, 0)", "1 % 0"},
	"whole number":     {"div(1.5, 1)", "1..2.5", "int(0.0 / 0.0)"},
	"unknown name":     {"nobody", "nobody ?? 1", "$env"},
	"unknown function": {"dvi(1, 2)"},
	"no field":         {"result.sise", "result?.sise", "{a: 1}.b", "list.size"},
	"no item":          {"list[3]", "list[-4]", "list[0.5]"},
	"wrong kind":       {"upper(1)", "1 ? 2 : 3"},
	"ambiguous":        {"2 ^ 3"},
	"not available":    {"now()"},
	"drop its quotes":  {`4 == "4"`},
	"limit on cost": {
		"1..9000000000000", "least..most", "all(1..1000, all(1..1000, all(1..1000, # > 0)))", "uniq(1..100000)",
		`repeat(repeat("x", 900000), 90000)`, "reduce(1..100, [#acc, #acc], 1)", `reduce(1..100, #acc + #acc, "x")`,
		`repeat("a", 900000) matches "(a|aa){1000}b"`, `replace(repeat("a", 90000), "a", repeat("b", 90000))`,
		`trim(repeat("é", 400000), repeat("è", 400000) + "é")`,
	},
}

func TestRefusals(t *testing.T) {
	for want, texts := range refusals {
		for _, text := range texts {
			v, err := evaluate(text, sample)
			if !errors.As(err, new(*Error)) || !strings.Contains(err.Error(), want) {
				t.Errorf("%s gives %s, %v; want an error about %q", text, exprvalue.Show(v), err, want)
			}
		}
	}
}

func TestEveryWalkOfALargeValueIsPaidFor(t *testing.T) {
	large := fixedNames{"list": make([]int, 100_000), "text": strings.Repeat("x", 1<<20)}
	walks := []string{
		"list == list", "0 in list", "text <= text", `text contains "x"`, "len(text) > 0", `text[:1] == "x"`,
	}
	for _, walk := range walks {
		if _, err := evaluate(walk, large); err != nil {
			t.Errorf("%s: %v", walk, err)
		}
		_, err := evaluate(strings.Repeat(walk+" && ", 200)+"true", large)
		if err == nil || err.Error() != errCost.Message {
			t.Errorf("200 times %s gives %v", walk, err)
		}
	}
}

func TestWhatOnlyARunCanGiveIsUnknown(t *testing.T) {
	for _, text := range []string{"later", "later.size + 1", "all(list, # < later)"} {
		if v, err := evaluate(text, sample); !errors.Is(err, ErrUnknown) {
			t.Errorf("%s gives %v, %v", text, v, err)
		}
	}
}

func TestIntegersAreExactOrRefused(t *testing.T) {
	operations := map[string]bigOperation{
		"a + b":     (*big.Int).Add,
		"a - b":     (*big.Int).Sub,
		"a * b":     (*big.Int).Mul,
		"div(a, b)": (*big.Int).Quo,
		"a % b":     (*big.Int).Rem,
	}
	rapid.Check(t, func(t *rapid.T) {
		a := rapid.Int().Draw(t, "a")
		b := rapid.Int().Filter(func(b int) bool { return b != 0 }).Draw(t, "b")
		for text, operation := range operations {
			want := operation(new(big.Int), toBig(a), toBig(b))
			got, err := evaluate(text, fixedNames{"a": a, "b": b})
			exact := want.IsInt64() && err == nil && got == int(want.Int64())
			rightlyRefused := !want.IsInt64() && err != nil
			if !exact && !rightlyRefused {
				t.Fatalf("%s gives %v, %v; want %v", text, got, err, want)
			}
		}
	})
}

// everyOperation gives a use of each operator and function, with the operands A and B.
func everyOperation() []string {
	texts := []string{"-A", "!A", "A[B]", "A[B:]", "A[:B]", "A ? B : 1", "{(A): B}"}
	for operator := range strings.FieldsSeq("+ - * / % ** .. == < && ?? in matches contains") {
		texts = append(texts, "A "+operator+" B")
	}
	for _, name := range slices.Concat(builtin.Names, slices.Collect(maps.Keys(arities))) {
		texts = append(texts, name+"()", name+"(A)", name+"(A, B)", name+"(A, B, B)")
	}
	return texts
}

func TestNoOperandUpsetsAFunction(t *testing.T) {
	const spellings = `nil true 0 -1 most least wide 1.5 long "" "é" list [] [nil] [[]] [list,1] {} {a:1} result`
	operands := map[string]any{}
	for text := range strings.FieldsSeq(spellings) {
		operands[text], _ = evaluate(text, sample)
	}
	for _, text := range everyOperation() {
		e, err := new(Cache).Compile(text)
		if err != nil {
			continue
		}
		for aText, a := range operands {
			for bText, b := range operands {
				_, err := e.Eval(fixedNames{"A": a, "B": b}, &Budget{})
				if err != nil && strings.Contains(err.Error(), "runtime error") {
					t.Errorf("%s with %s and %s: %v", text, aText, bText, err)
				}
			}
		}
	}
}

func FuzzEval(f *testing.F) {
	for _, text := range truths {
		f.Add(strings.ReplaceAll(text, "500000", "5"))
	}
	otherSyntax := []string{
		"let x = list; x[1:] | map(# + #index) | join(',')",
		"if most > 0 { list } else { {a: 1} }",
		"groupBy(list, # % 2)",
		"toPairs({a: list}) | fromPairs() | toJSON()",
		"sortBy(list, -#, 'desc')",
		"fromJSON('[1, {}]')[1]",
		"list?.[0] not in [1]",
	}
	for _, text := range otherSyntax {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := evaluate(text, sample)
		if err != nil && !errors.Is(err, ErrUnknown) && !errors.As(err, new(*Error)) {
			t.Fatalf("the error has no place: %v", err)
		}
		if err != nil && strings.Contains(err.Error(), "runtime error") {
			t.Fatalf("a panic shows: %v", err)
		}
		exprvalue.Show(v)
	})
}
