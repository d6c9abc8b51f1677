package exprvalue

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	decimalSpelling = regexp.MustCompile(`^([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?)\s*(?:([kmgt])i?)?(b?)$`)
	basedSpelling   = regexp.MustCompile(`^[-+]?0(x[0-9a-f]+|o[0-7]+|b[01]+)$`)
	minutesSpelling = regexp.MustCompile(`^[\d.]+m$`)
	groupedSpelling = regexp.MustCompile(`^\d+([,' ]\d+)+\s*[a-zA-Z]*$`)
)

// longestNumeral keeps text that merely starts with a digit away from big arithmetic.
const longestNumeral = 64

// Plain gives the value of an unquoted YAML scalar: null, a boolean, a number,
// a size, a duration or else the text itself. "2m" is a duration.
func Plain(text string) any {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil
	}
	if first := text[0]; first > '9' || first < '+' {
		if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
			return len(text) == len("true")
		}
		return text
	}
	if !minutesSpelling.MatchString(text) {
		if n, ok := numeral(text); ok {
			return n
		}
	}
	if d, err := Duration(text); err == nil {
		return d
	}
	return text
}

// numeral reads a number or a size. A leading zero does not mean octal.
func numeral(text string) (any, bool) {
	if n, err := strconv.Atoi(text); err == nil {
		return n, true
	}
	text = strings.ToLower(strings.TrimSpace(text))
	if text == "" || text[0] == '_' || len(text) > longestNumeral {
		return nil, false
	}
	text = strings.ReplaceAll(text, "_", "")
	switch text {
	case ".nan":
		return math.NaN(), true
	case ".inf", "+.inf":
		return math.Inf(1), true
	case "-.inf":
		return math.Inf(-1), true
	}
	exact := new(big.Rat)
	if basedSpelling.MatchString(text) {
		whole, _ := new(big.Int).SetString(text, 0)
		exact.SetInt(whole)
	} else if parts := decimalSpelling.FindStringSubmatch(text); parts != nil {
		if parts[2]+parts[3] == "" && strings.ContainsAny(parts[1], ".e") {
			approximate, _ := strconv.ParseFloat(text, 64) // Out of range gives infinity.
			return approximate, true
		}
		exact.SetString(parts[1])
		if parts[2] != "" {
			exact.Mul(exact, big.NewRat(1<<(10*(1+strings.Index("kmgt", parts[2]))), 1))
		}
	} else {
		return nil, false
	}
	switch whole := exact.Num(); {
	case exact.IsInt() && whole.IsInt64():
		return int(whole.Int64()), true
	case exact.IsInt() && whole.IsUint64():
		return whole.Uint64(), true
	default:
		approximate, _ := exact.Float64()
		return approximate, true
	}
}

// Numeric gives an int, a uint64 or a float64, from one of those or from text that spells one.
func Numeric(v any) (any, error) {
	switch v := v.(type) {
	case int, uint64, float64:
		return v, nil
	case string:
		if n, ok := numeral(v); ok {
			return n, nil
		}
		switch word := strings.ToLower(strings.TrimSpace(v)); {
		case word == "nan" || word == "inf" || word == "-inf" || word == "+inf":
			return strconv.ParseFloat(word, 64)
		case groupedSpelling.MatchString(word):
			return nil, fmt.Errorf("%s is ambiguous: write it without separators, and with a point for decimals", Show(v))
		}
	case time.Duration:
		if v%time.Minute == 0 {
			return nil, fmt.Errorf("%s is a duration here: for a size, write %dMiB", Show(v), v/time.Minute)
		}
	}
	return nil, ErrKind
}

// ErrKind says that a value is not of the kind asked for. The caller knows best how to word that.
var ErrKind = errors.New("wrong kind of value")

// Integer gives a whole number, from any spelling of a number or a size.
func Integer(v any) (int64, error) {
	n, err := Numeric(v)
	if err != nil {
		return 0, err
	}
	switch n := n.(type) {
	case int:
		return int64(n), nil
	case uint64:
		return 0, fmt.Errorf("%v does not fit in 64 bits with a sign", v)
	case float64:
		switch {
		case math.IsNaN(n):
			return 0, errors.New("NaN is not a whole number")
		case n != math.Trunc(n):
			return 0, fmt.Errorf("%v is not a whole number (div(a, b) divides without a fraction)", n)
		case math.Abs(n) < 1<<63:
			return int64(n), nil
		}
	}
	return 0, fmt.Errorf("%v does not fit in 64 bits", v)
}

// Unsigned is [Integer] for all 64 bits and no sign.
func Unsigned(v any) (uint64, error) {
	n, _ := Numeric(v)
	if wide, ok := n.(uint64); ok {
		return wide, nil
	}
	whole, err := Integer(v)
	if whole < 0 {
		return 0, fmt.Errorf("%d is negative", whole)
	}
	return uint64(whole), err
}

// Float gives any number as a float64.
func Float(v any) (float64, error) {
	n, err := Numeric(v)
	switch n := n.(type) {
	case int:
		return float64(n), nil
	case uint64:
		return float64(n), nil
	case float64:
		return n, nil
	}
	return 0, err
}

// Bool gives a truth value, which text may spell as YAML has ever allowed.
func Bool(v any) (bool, error) {
	switch v := v.(type) {
	case bool:
		return v, nil
	case string:
		switch strings.ToLower(strings.TrimSpace(v)) {
		case "true", "yes", "on":
			return true, nil
		case "false", "no", "off":
			return false, nil
		}
	}
	return false, ErrKind
}

var durationSpellings = strings.NewReplacer(" ", "", "min", "m")

// Duration gives a duration. A bare number is refused.
func Duration(v any) (time.Duration, error) {
	if d, ok := v.(time.Duration); ok {
		return d, nil
	}
	if text, ok := v.(string); ok {
		text = durationSpellings.Replace(strings.ToLower(strings.TrimSpace(text)))
		if d, err := time.ParseDuration(text); err == nil && !strings.HasSuffix(text, "0") {
			return d, nil
		}
	}
	if n, err := Numeric(v); err == nil {
		return 0, fmt.Errorf("a bare %[1]v is ambiguous: give its unit, as in %[1]vs or %[1]vms", n)
	}
	return 0, ErrKind
}

// durationText spells a duration without its zero parts: "2m", not "2m0s".
func durationText(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
