package exprvalue

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	// decimalSpelling matches a number or a size. Its groups are the digits, the unit's prefix and the unit's "b".
	decimalSpelling = regexp.MustCompile(`^([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?)\s*(?:([kmgt])i?)?(b?)$`)
	// basedSpelling matches a hexadecimal, octal or binary integer.
	basedSpelling = regexp.MustCompile(`^[-+]?0(x[0-9a-f]+|o[0-7]+|b[01]+)$`)
	// minutesSpelling matches text such as "2m", which could be a duration or a size.
	minutesSpelling = regexp.MustCompile(`^[\d.]+m$`)
)

// bytesPerUnit gives the factor of each unit's prefix.
var bytesPerUnit = map[string]int64{"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}

// longestNumeral keeps text that merely starts with a digit away from big arithmetic.
const longestNumeral = 64

// Plain gives the value of an unquoted YAML scalar: null, a boolean, a number,
// a size, a duration or else the text itself. "2m" is a duration.
func Plain(text string) any {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil
	}
	if strings.EqualFold(text, "true") {
		return true
	}
	if strings.EqualFold(text, "false") {
		return false
	}
	mayBeNumber := strings.IndexByte("+-.0123456789", text[0]) >= 0
	if !mayBeNumber {
		return text
	}
	if !minutesSpelling.MatchString(text) {
		if n, ok := parseNumeral(text); ok {
			return n
		}
	}
	if d, err := Duration(text); err == nil {
		return d
	}
	return text
}

// parseNumeral reads a number or a size, as an int, a uint64 or a float64. A leading zero does not mean octal.
func parseNumeral(text string) (any, bool) {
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
	if basedSpelling.MatchString(text) {
		whole, _ := new(big.Int).SetString(text, 0)
		return narrowest(new(big.Rat).SetInt(whole)), true
	}
	return parseDecimal(text)
}

// parseDecimal reads a number in base 10 with an optional unit. The text is in lower case.
func parseDecimal(text string) (any, bool) {
	groups := decimalSpelling.FindStringSubmatch(text)
	if groups == nil {
		return nil, false
	}
	digits := groups[1]
	unitPrefix := groups[2]
	hasUnit := unitPrefix != "" || groups[3] != ""

	// Without a unit, a point or an exponent makes a float, even of a whole number.
	if !hasUnit && strings.ContainsAny(digits, ".e") {
		approximate, _ := strconv.ParseFloat(text, 64) // Out of range gives infinity.
		return approximate, true
	}
	exact := new(big.Rat)
	exact.SetString(digits)
	exact.Mul(exact, big.NewRat(bytesPerUnit[unitPrefix], 1))
	return narrowest(exact), true
}

// narrowest gives a number as an int if it fits, else as a uint64 if it fits, else as the nearest float64.
func narrowest(exact *big.Rat) any {
	if exact.IsInt() {
		whole := exact.Num()
		if whole.IsInt64() {
			return int(whole.Int64())
		}
		if whole.IsUint64() {
			return whole.Uint64()
		}
	}
	approximate, _ := exact.Float64()
	return approximate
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
