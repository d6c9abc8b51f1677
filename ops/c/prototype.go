package c

import (
	"scenariorunner/native/exports"
	"scenariorunner/native/ffi"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/argument"
)

// checkPrototype refuses a call in which the function would not get the step's numbers, or the step the function's.
func checkPrototype(a callArgs, values []argument.Value, p *exports.Prototype) error {
	if p == nil {
		return nil
	}
	signature := func() string { return a.Function + p.String() }
	if len(values) < len(p.Parameters) || len(values) > len(p.Parameters) && !p.Variadic {
		return invalid("args", "%s takes %d arguments, and args has %d", signature(), len(p.Parameters), len(values))
	}
	for i, v := range values {
		if i >= len(p.Parameters) {
			if classOf(v.DType) == ffi.Float {
				return invalid("args", "%s takes args[%d] as a double, as all variadic functions do (give it as fp64)", signature(), i)
			}
		} else if t := p.Parameters[i]; !passable(t) {
			return invalid("args", "%s takes a %s by value, which c.call cannot pass (call it through a function that takes a pointer)", signature(), t.Name)
		} else if !receives(t, v) {
			return invalid("args", "%s takes args[%d] as %s, which cannot hold this %s", signature(), i, t.Name, describe(v))
		}
	}
	// A large struct is returned through a hidden argument, even to a caller that drops it.
	if t := p.Result; !passable(t) {
		return invalid("function", "%s returns a %s by value, which c.call cannot take (call it through a function that takes a pointer)", a.Function, t.Name)
	} else if a.Returns.Set && !returns(t, a.Returns.Value) {
		return invalid("returns", "%s returns %s, which is no %s", a.Function, t.Name, a.Returns.Value)
	}
	return nil
}

// passable allows a struct of one or two bytes, as CUDA's __half is: it is passed as an integer.
func passable(t exports.Type) bool {
	return t.Kind == exports.Unknown || t.Size <= 2 || t.Size <= 8 && t.Kind != exports.Compound
}

func receives(t exports.Type, v argument.Value) bool {
	w := wordOf(v)
	switch spare := 64 - 8*t.Size; {
	case t.Kind == exports.Unknown:
		return true
	case t.Kind == exports.Floating || w.Class != ffi.Integer:
		return t.Kind == exports.Floating && w.Class != ffi.Integer && t.Size == v.DType.Size()
	case t.Kind == exports.Pointer:
		return v.DType.Size() == t.Size || w.Bits == 0
	case v.DType == ops.Pointer:
		return spare == 0
	default:
		return w.Bits<<spare>>spare == w.Bits || int64(w.Bits)<<spare>>spare == int64(w.Bits)
	}
}

// returns allows an integer to be cut short, as a cast would, but no bits to be read that the function has not set.
func returns(t exports.Type, dtype ops.DType) bool {
	switch floating := classOf(dtype) != ffi.Integer; t.Kind {
	case exports.Unknown:
		return true
	case exports.Void:
		return false
	case exports.Floating:
		return floating && dtype.Size() == t.Size
	default:
		return !floating && dtype.Size() <= t.Size
	}
}

func describe(v argument.Value) string {
	switch {
	case v.Text.Set:
		return "text"
	case len(v.Uses) > 0:
		return "buffer"
	default:
		return string(v.DType) + " of " + v.DType.Decode(v.Bytes).String()
	}
}
