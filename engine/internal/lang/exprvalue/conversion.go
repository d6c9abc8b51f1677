package exprvalue

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// ErrKind says that a value is not of the kind asked for. The caller words the message, since it knows the context.
var ErrKind = errors.New("wrong kind of value")

// groupedSpelling matches a number with separators, such as 1,000.
var groupedSpelling = regexp.MustCompile(`^\d+([,' ]\d+)+\s*[a-zA-Z]*$`)

// Numeric gives an int, a uint64 or a float64, from a number or from text that spells a number.
func Numeric(v any) (any, error) {
	switch v := v.(type) {
	case int, uint64, float64:
		return v, nil
	case string:
		return numberInText(v)
	case time.Duration:
		// [Plain] reads "2m" as a duration, though its author may have meant a size.
		if v%time.Minute == 0 {
			return nil, fmt.Errorf("%s is a duration here: for a size, write %dMiB", Show(v), v/time.Minute)
		}
	}
	return nil, ErrKind
}

func numberInText(text string) (any, error) {
	if n, ok := parseNumeral(text); ok {
		return n, nil
	}
	word := strings.ToLower(strings.TrimSpace(text))
	switch word {
	case "nan", "inf", "-inf", "+inf":
		return strconv.ParseFloat(word, 64)
	}
	if groupedSpelling.MatchString(word) {
		const format = "%s is ambiguous: write it without separators, and with a point for decimals"
		return nil, fmt.Errorf(format, Show(text))
	}
	return nil, ErrKind
}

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

// Unsigned is [Integer] for a number from 0 to the largest uint64.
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

// Bool gives a truth value, from a bool or from a word such as "yes" or "off", which YAML 1.1 takes for one.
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

// durationSpellings turns "2 min" into the "2m" that Go reads.
var durationSpellings = strings.NewReplacer(" ", "", "min", "m")

// Duration gives a duration. A bare number is refused.
func Duration(v any) (time.Duration, error) {
	if d, ok := v.(time.Duration); ok {
		return d, nil
	}
	if text, ok := v.(string); ok {
		text = durationSpellings.Replace(strings.ToLower(strings.TrimSpace(text)))
		d, err := time.ParseDuration(text)
		// Go takes a zero without a unit, which is a bare number here.
		if err == nil && !strings.HasSuffix(text, "0") {
			return d, nil
		}
	}
	if n, err := Numeric(v); err == nil {
		return 0, fmt.Errorf("a bare %[1]v is ambiguous: give its unit, as in %[1]vs or %[1]vms", n)
	}
	return 0, ErrKind
}
