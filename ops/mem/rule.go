package mem

import "scenariorunner/ops"

// description is what two sides must agree on before their elements are compared.
type description struct {
	DType  ops.DType
	Size   int64
	Layout string
}

// rule says how two sides are compared.
type rule struct {
	DType     ops.DType
	Size      int64
	Tolerance ops.Opt[tolerance]
}

// agree takes the dtype from the actual side, unless that is plain bytes.
func agree(actual, expected description, t ops.Opt[tolerance]) (rule, error) {
	r := rule{DType: actual.DType, Size: actual.Size, Tolerance: t}
	if r.DType == ops.Uint8 {
		r.DType = expected.DType
	}
	switch {
	case actual.Layout != expected.Layout:
		return r, ops.Errorf(ops.Mismatch, "the layouts differ: actual has %s; expected has %s", actual.Layout, expected.Layout)
	case t.Set && expected.DType != ops.Uint8 && expected.DType != r.DType:
		return r, ops.Mistakef("expected", "a tolerance needs one dtype: actual is %s and expected is %s", actual.DType, expected.DType)
	case actual.Size != expected.Size:
		return r, ops.Errorf(ops.Mismatch, "the sizes differ: actual has %d bytes and expected has %d (mem.view gives part of a buffer)", actual.Size, expected.Size)
	}
	return r, nil
}
