package argument

import (
	"scenariorunner/native/debuginfo"
	"scenariorunner/ops"
)

var dtypesBySize = map[debuginfo.Kind]map[int64]ops.DType{
	debuginfo.Bool:     {1: ops.Bool},
	debuginfo.Signed:   {1: ops.Int8, 2: ops.Int16, 4: ops.Int32, 8: ops.Int64},
	debuginfo.Unsigned: {1: ops.Uint8, 2: ops.Uint16, 4: ops.Uint32, 8: ops.Uint64},
	debuginfo.Pointer:  {8: ops.Pointer},
	debuginfo.Floating: {4: ops.FP32, 8: ops.FP64},
}

// DTypeOf gives the dtype that has the same values as a C type. A plain char has none, since its sign varies.
func DTypeOf(t debuginfo.Basic) (dtype ops.DType, known bool) {
	if t.Half != "" {
		return ops.DType(t.Half), true
	}
	dtype, known = dtypesBySize[t.Kind][t.Size]
	return dtype, known
}

// IsFloat reports whether a C type is the floating-point type of a dtype.
func IsFloat(t debuginfo.Basic, dtype ops.DType) bool {
	own, known := DTypeOf(t)
	return t.Kind == debuginfo.Floating && known && own == dtype
}
