package yamleval

import (
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

func (r *Reader) decodeScalar(f *grammar.Form, n *yamltree.Node, dst reflect.Value, about Subject) {
	_, isResult := exprvalue.Word(n.Value).(*exprvalue.Object)
	if n.Kind != yamltree.Scalar || n.IsNull() || isResult {
		r.wrongKind(f, n, about)
		return
	}
	err := r.setScalar(f, n, dst, about.Field)
	switch {
	case errors.Is(err, exprvalue.ErrKind):
		r.wrongKind(f, n, about)
	case err != nil:
		r.Errorf(n, "%s: %v", about, err)
	}
}

// setScalar stores a scalar in dst, even if it then refuses the value. field is the argument that holds it, or nil.
func (r *Reader) setScalar(f *grammar.Form, n *yamltree.Node, dst reflect.Value, field *grammar.Field) error {
	switch f.Kind {
	case grammar.Bool:
		truth, err := exprvalue.Bool(n.Value)
		dst.SetBool(truth)
		return err
	case grammar.Integer, grammar.Size:
		return setInteger(f, n, dst)
	case grammar.Float:
		return setFloat(f, n, dst)
	case grammar.Number:
		number, err := readNumber(n)
		dst.Set(reflect.ValueOf(number))
		return err
	case grammar.Duration:
		return setDuration(n, dst)
	case grammar.Word:
		return setWord(f, n, dst)
	case grammar.KindName:
		dst.SetString(strings.TrimSpace(n.Text))
		return nil
	case grammar.Address:
		dst.SetString(strings.TrimSpace(n.Text))
		return r.checkAddress(dst.String())
	case grammar.Output:
		dst.SetString(n.Text)
		if !r.Trust && !filepath.IsLocal(n.Text) {
			return fmt.Errorf("%s lies outside --out: writing there needs --trust", n.Text)
		}
		return nil
	case grammar.Input:
		file, err := r.input(n)
		dst.Set(reflect.ValueOf(file))
		return err
	default:
		return r.setText(n, dst, field)
	}
}

// setText stores text, and has bundles carry the file that it names if the field is a path.
func (r *Reader) setText(n *yamltree.Node, dst reflect.Value, field *grammar.Field) error {
	dst.SetString(n.Text)
	if field == nil || !field.Is("path") {
		return nil
	}
	if field.Is("needed") {
		return r.carryNeeded(n)
	}
	r.carryIfFile(n)
	return nil
}

// numericValue gives a scalar for a place that takes a number.
// A literal is read again from its text, because there 2m is a size and not a duration.
func numericValue(n *yamltree.Node) any {
	if _, isInt := n.Value.(int); isInt || n.Computed {
		return n.Value
	}
	return n.Text
}

func setInteger(f *grammar.Form, n *yamltree.Node, dst reflect.Value) error {
	if dst.CanUint() {
		whole, err := exprvalue.Unsigned(numericValue(n))
		dst.SetUint(whole)
		return err
	}
	whole, err := exprvalue.Integer(numericValue(n))
	dst.SetInt(whole)
	if err != nil {
		return err
	}
	if whole < f.Min || whole > f.Max {
		return outOfRange(f, whole)
	}
	return nil
}

func setFloat(f *grammar.Form, n *yamltree.Node, dst reflect.Value) error {
	number, err := exprvalue.Float(numericValue(n))
	dst.SetFloat(number)
	if err != nil {
		return err
	}
	most := float64(f.Max)
	if f.Max == math.MaxInt64 {
		most = math.MaxFloat64 // The form has no upper bound.
	}
	if math.IsNaN(number) || number < float64(f.Min) || number > most {
		return outOfRange(f, number)
	}
	return nil
}

func outOfRange[T int64 | float64](f *grammar.Form, number T) error {
	switch {
	case f.Max != math.MaxInt64:
		return fmt.Errorf("%v is not between %d and %d", number, f.Min, f.Max)
	case f.Min == 0 && number < 0:
		return fmt.Errorf("%v is negative", number)
	case number < T(f.Min):
		return fmt.Errorf("%v is less than %d", number, f.Min)
	default:
		return fmt.Errorf("%v is not a usable number", number)
	}
}

func setDuration(n *yamltree.Node, dst reflect.Value) error {
	duration, err := exprvalue.Duration(n.Value)
	if err != nil && !n.Computed {
		// A literal such as 2M has been read as a size, but here it is a duration.
		duration, err = exprvalue.Duration(n.Text)
	}
	dst.SetInt(int64(duration))
	if duration < 0 {
		return fmt.Errorf("%s is negative", n.Text)
	}
	return err
}

func setWord(f *grammar.Form, n *yamltree.Node, dst reflect.Value) error {
	word, ok := Word(f, n.Text)
	dst.SetString(word)
	if ok {
		return nil
	}
	nearest := source.Nearest(n.Text, f.Words)
	if nearest == "" {
		return exprvalue.ErrKind
	}
	//nolint:staticcheck // The message is a question to the author.
	return fmt.Errorf("%s is unknown: did you mean %q?", exprvalue.Show(n.Text), nearest)
}

// Word gives the word that text spells, in any letter case or by an alias.
func Word(f *grammar.Form, text string) (string, bool) {
	word := strings.ToLower(strings.TrimSpace(text))
	if meant, ok := f.Aliases[word]; ok {
		return meant, true
	}
	return word, slices.Contains(f.Words, word)
}

// readNumber reads a value for an element of any dtype: a float, an integer of 64 bits or a boolean.
func readNumber(n *yamltree.Node) (ops.Number, error) {
	if float, ok := n.Value.(float64); ok {
		return ops.Number{Form: ops.Floating, Float: float}, nil
	}
	text := strings.TrimSpace(n.Text)
	if strings.EqualFold(text, "true") {
		return ops.Number{Form: ops.Boolean, Int: 1}, nil
	}
	if strings.EqualFold(text, "false") {
		return ops.Number{Form: ops.Boolean}, nil
	}
	number, err := exprvalue.Numeric(numericValue(n))
	switch number := number.(type) {
	case int:
		return ops.Number{Int: int64(number)}, nil
	case uint64:
		return ops.Number{Form: ops.Unsigned, Uint: number}, nil
	case float64:
		return ops.Number{Form: ops.Floating, Float: number}, nil
	}
	return ops.Number{}, err
}

// checkAddress refuses a malformed address, and without trust any address that is not on loopback.
// It looks up no host name, since any name but localhost could lead anywhere.
func (r *Reader) checkAddress(address string) error {
	host, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return fmt.Errorf(`%s is not host:port (an IPv6 address is written "[::1]:0")`, exprvalue.Show(address))
	}
	ip, _ := netip.ParseAddr(host)
	onLoopback := ip.IsLoopback() || strings.EqualFold(host, "localhost")
	if !onLoopback && !r.Trust {
		return fmt.Errorf("%s is not on loopback: using it needs --trust", address)
	}
	return nil
}
