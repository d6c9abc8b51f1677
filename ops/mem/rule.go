package mem

import (
	"fmt"
	"slices"
	"strings"

	"scenariorunner/ops"
)

// description has the properties that two sides must agree on before their elements are compared.
type description struct {
	DType   ops.DType
	Shape   []int64
	Size    int64
	Layout  string
	Untyped bool
}

func describeBuffer(b *ops.Buffer) description {
	return description{DType: b.DType, Shape: b.Shape, Size: b.Span.Size}
}

// flat reports whether the side has at most one dimension, and so matches any shape.
func (d description) flat() bool { return len(d.Shape) <= 1 }

// plainBytes reports whether the side is flat and of uint8, and so matches any dtype and any shape.
func (d description) plainBytes() bool { return d.DType == ops.Uint8 && d.flat() }

// rule says how two sides are compared.
type rule struct {
	DType     ops.DType
	Size      int64
	Tolerance ops.Opt[ops.Tolerance]
}

// agree checks that two sides can be compared element by element, and gives the rule for doing so.
// The rule has the dtype of the actual side, unless that is plain bytes.
func agree(actual, expected description, t ops.Opt[ops.Tolerance]) (rule, error) {
	r := rule{DType: actual.DType, Size: actual.Size, Tolerance: t}
	if actual.plainBytes() {
		r.DType = expected.DType
	}
	dtypesDiffer := !expected.plainBytes() && expected.DType != r.DType
	switch {
	case actual.Layout != expected.Layout:
		return r, ops.Errorf(ops.Mismatch, "the layouts differ: actual has %s; expected has %s",
			actual.Layout, expected.Layout)
	case t.Set && (actual.Untyped || expected.Untyped):
		return r, ops.Mistakef("expected", "padded pools are compared as bytes, to which no tolerance applies")
	case dtypesDiffer && t.Set:
		return r, ops.Mistakef("expected", "a tolerance needs one dtype: actual is %s and expected is %s",
			actual.DType, expected.DType)
	case actual.Size != expected.Size:
		return r, ops.Errorf(ops.Mismatch,
			"the sizes differ: actual has %d bytes and expected has %d (mem.view gives part of a buffer)",
			actual.Size, expected.Size)
	case dtypesDiffer:
		return r, ops.Errorf(ops.Mismatch,
			"the dtypes differ: actual is %s and expected is %s (to compare their bits, mem.copy one into plain bytes)",
			actual.DType, expected.DType)
	case !actual.flat() && !expected.flat() && !slices.Equal(actual.Shape, expected.Shape):
		return r, ops.Errorf(ops.Mismatch,
			"the shapes differ: actual is %s and expected is %s (a flat buffer matches any shape)",
			spellShape(actual.Shape), spellShape(expected.Shape))
	}
	return r, nil
}

func spellShape(shape []int64) string { return strings.ReplaceAll(fmt.Sprint(shape), " ", ", ") }
