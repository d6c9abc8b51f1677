package exprvalue

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestPlain(t *testing.T) {
	valueOf := map[string]any{
		// Null, booleans and text
		"": nil, "~": nil, "TRUE": true, "False": false,
		"yes": "yes", "k": "k", "-": "-", "1.2.3": "1.2.3", "0x": "0x",
		// Integers
		"010": 10, "0x1F": 31, "-0x10": -16, "0b11": 3, "0o17": 15, "4_096": 4096, "+7": 7,
		// Sizes
		"4k": 4096, "4 KB": 4096, "4KiB": 4096, "1.5MiB": 3 << 19,
		"2M": 2 << 20, "1t": 1 << 40, "12b": 12, "0.1k": 102.4,
		// Floats
		"1.10": 1.1, "1e3": 1000.0, "1e999": math.Inf(1), "-.inf": math.Inf(-1),
		// The ends of int and uint64
		"9223372036854775807":  math.MaxInt64,
		"9223372036854775808":  uint64(1 << 63),
		"18446744073709551616": 0x1p64,
		// Durations
		"2m": 2 * time.Minute, "1m30s": 90 * time.Second, "500 ms": 500 * time.Millisecond,
	}
	for text, want := range valueOf {
		if got := Plain(text); got != want {
			t.Errorf("Plain(%q) is %T %[2]v, want %T %[3]v", text, got, want)
		}
	}
}

func TestIntegerRefusesAllButWholeNumbersThatFit(t *testing.T) {
	errorOf := map[any]string{
		1.5:                    "not a whole number",
		"0.1k":                 "not a whole number",
		"nan":                  "NaN",
		".inf":                 "64 bits",
		1e19:                   "64 bits",
		"9223372036854775808":  "64 bits",
		"8388608t":             "64 bits",
		"-9223372036854775809": "64 bits",
		"1,000":                "ambiguous",
		2 * time.Minute:        "2MiB",
		true:                   "wrong kind",
	}
	for v, want := range errorOf {
		if n, err := Integer(v); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Integer(%v) gives %d, %v; want an error about %q", v, n, err, want)
		}
	}
}

func TestDurationRefusals(t *testing.T) {
	for _, v := range []any{5, 0, "0", "5", "1.5", "9999999h", "soon", "4KiB", nil} {
		if d, err := Duration(v); err == nil {
			t.Errorf("Duration(%v) is %v", v, d)
		}
	}
}

func TestEverySpellingGivesItsValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Int64().Draw(t, "n")
		power := rapid.IntRange(1, 4).Draw(t, "power")
		unit := "kMgT"[power-1:power] + rapid.SampledFrom([]string{"", "B", "iB", "ib"}).Draw(t, "suffix")
		for _, text := range []string{fmt.Sprint(n), fmt.Sprintf("%#x", n), fmt.Sprintf(" %030d ", n)} {
			if got, err := Integer(text); got != n || err != nil {
				t.Fatalf("%q gives %d, %v", text, got, err)
			}
		}

		shift := 10 * power
		got, err := Integer(fmt.Sprint(n, " ", unit))
		fits := n<<shift>>shift == n
		if fits != (err == nil) || (fits && got != n<<shift) {
			t.Fatalf("%d %s gives %d, %v", n, unit, got, err)
		}

		text, _ := Text(time.Duration(n))
		if Plain(text) != time.Duration(n) {
			t.Fatalf("%s gives %v", text, Plain(text))
		}
	})
}

func TestShowIsShortWhateverItIsGiven(t *testing.T) {
	var doubled any = strings.Repeat("é", 1000)
	for range 100 {
		doubled = &Object{Fields: map[string]any{"a": doubled, "b": []any{doubled}}}
	}
	if text := Show(doubled); len(text) > 8<<10 {
		t.Errorf("it has %d bytes", len(text))
	}
	if got := Show([]any{nil, "a\n", 1.5, map[string]any{"k": time.Minute}}); got != `[null, "a\n", 1.5, {k: 1m}]` {
		t.Error(got)
	}
}
