package export

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/ops"
)

// writeExpect adds the comparisons of the step's `expect`. They run on the thread of its last statement.
func (s *stepWriter) writeExpect() {
	in := s.in
	expect := in.Node.Get("expect")
	on := s.threadOf(ops.Handle{})
	if len(s.parts) > 0 {
		on = s.parts[len(s.parts)-1].thread
	}
	for _, name := range expect.Names() {
		if name == "error" {
			continue // The step's outcomes cover it.
		}
		field := in.Op.Result.Field(name)
		actual := s.given[name]
		if field == nil || actual == nil {
			s.refuse(expect.Key(name).Place, "expect of %s's %s", in.Op.Name, name)
			continue
		}
		expected, known := in.Reader.Expected(field, expect.Get(name))
		if !known {
			s.refuse(expect.Get(name).Place, unknownValue)
			continue
		}
		s.compare(comparison{on: on, name: name, expected: expected}, actual)
	}
}

// comparison is one field of an `expect`, or one item of such a field.
type comparison struct {
	on       *thread
	name     string
	expected any
}

// compare adds a comparison with the value that the op gave for the field. A constant is compared now.
func (s *stepWriter) compare(c comparison, actual any) {
	switch actual := actual.(type) {
	case []ops.CExpr:
		s.compareList(c, actual)
	case ops.CExpr:
		s.compareInteger(c, actual)
	default:
		if !exprvalue.Equal(actual, c.expected) {
			s.addMismatch(c, exprvalue.Show(actual))
		}
	}
}

func (s *stepWriter) compareList(c comparison, actual []ops.CExpr) {
	items, _ := c.expected.([]any)
	if len(items) != len(actual) {
		s.addMismatch(c, fmt.Sprintf("a list of %d", len(actual)))
		return
	}
	for i, item := range items {
		s.compareInteger(comparison{on: c.on, name: fmt.Sprintf("%s[%d]", c.name, i), expected: item}, actual[i])
	}
}

func (s *stepWriter) compareInteger(c comparison, actual ops.CExpr) {
	if float, isFloat := c.expected.(float64); isFloat {
		whole, err := exprvalue.Integer(float)
		if err != nil {
			s.addMismatch(c, "a whole number")
			return
		}
		c.expected = whole
	}
	dtype, hasDType := s.given["dtype"].(string)
	if hasDType && !fitsSign(c.expected, ops.DType(dtype)) {
		s.addMismatch(c, "of "+dtype)
		return
	}
	s.add(c.on, s.draft.format("expect(%v, %v, %v);", c.name, actual, c.expected))
}

// addMismatch adds the failure of a comparison that cannot hold.
func (s *stepWriter) addMismatch(c comparison, actual string) {
	message := fmt.Sprintf("%s is %s, expected %s", c.name, actual, exprvalue.Show(c.expected))
	s.add(c.on, s.draft.failure(ops.Mismatch, message))
}

// fitsSign reports whether an element could be this integer, as far as its sign goes.
// The program compares 64 bits, in which -1 equals the largest unsigned integer.
func fitsSign(integer any, dtype ops.DType) bool {
	v := reflect.ValueOf(integer)
	signed := slices.Contains([]ops.DType{ops.Int8, ops.Int16, ops.Int32, ops.Int64}, dtype)
	if signed {
		return !v.CanUint() || v.Uint() <= math.MaxInt64
	}
	return !v.CanInt() || v.Int() >= 0
}
