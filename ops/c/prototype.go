package c

import (
	"fmt"
	"slices"

	"scenariorunner/native/debuginfo"
	"scenariorunner/native/ffi"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/argument"
)

// checkPrototype refuses a call in which a number would change on its way to the function or back.
// Without a prototype nothing can be told.
func checkPrototype(a callArgs, values []argument.Value, p *debuginfo.Prototype) error {
	if p == nil {
		return nil
	}
	if err := checkArguments(signature{a.Function, p}, values); err != nil {
		return err
	}

	// A large struct is returned through a hidden argument, even to a caller that drops it.
	result, passable := asScalar(p.Result)
	if !passable {
		return argument.Invalid("function",
			"%s returns a %s by value, which c.call cannot take (%s)", a.Function, p.Result.Name, throughPointer)
	}
	if a.Returns.Set && !readsWhole(result, a.Returns.Value) {
		failed := argument.Invalid("returns",
			"%s returns %s, which is no %s", a.Function, p.Result.Name, a.Returns.Value)
		return suggestDType(failed, result)
	}
	return nil
}

// signature is a function's name with its prototype. It is spelt out only for a message.
type signature struct {
	name string
	*debuginfo.Prototype
}

func (s signature) String() string { return s.name + s.Prototype.String() }

func checkArguments(f signature, values []argument.Value) error {
	declared := len(f.Parameters)
	tooMany := len(values) > declared && !f.Variadic
	if len(values) < declared || tooMany {
		return argument.Invalid("args", "%s takes %d arguments, and args has %d", f, declared, len(values))
	}
	for i, value := range values[:declared] {
		if err := checkArgument(f, f.Parameters[i], value); err != nil {
			return err
		}
	}
	for i := declared; i < len(values); i++ {
		if classOf(values[i].DType) == ffi.Float {
			return argument.Invalid(values[i].Name(),
				"%s takes args[%d] as a double, as all variadic functions do (give it as fp64)", f, i)
		}
	}
	return nil
}

// checkArgument refuses a value that does not suit its declared parameter.
func checkArgument(f signature, parameter debuginfo.Type, value argument.Value) error {
	scalar, isScalar := asScalar(parameter)
	isStruct := parameter.Kind == debuginfo.Compound
	switch {
	case isStruct && !isPassable(parameter), !isStruct && !isScalar:
		return argument.Invalid(value.Name(),
			"%s takes a %s by value, which c.call cannot pass (%s)", f, parameter.Name, throughPointer)
	case isStruct && value.IsStruct():
		return checkStruct(f, parameter, value)
	case !isScalar:
		return argument.Invalid(value.Name(),
			"%s takes a %s by value as %s (give its members, as {struct: […]})", f, parameter.Name, value.Name())
	case !receives(scalar, value):
		failed := argument.Invalid(value.Name(),
			"%s takes %s as %s, which cannot hold this %s", f, value.Name(), parameter.Name, describe(value))
		return suggestDType(failed, scalar)
	case parameter.Kind == debuginfo.Pointer:
		return checkPointer(f, parameter, value)
	}
	return nil
}

const throughPointer = "call it through a function that takes a pointer"

// checkResult refuses a result that `returns` would read as another number, such as -1 as a uint32.
func checkResult(a callArgs, p *debuginfo.Prototype, result []byte) error {
	if p == nil {
		return nil
	}
	scalar, _ := asScalar(p.Result)
	ownDType, known := argument.DTypeOf(scalar)
	if scalar.Kind == debuginfo.Integer && a.Returns.Value == ops.Bool {
		// A char or an enum of either sign is a bool only if it is 0 or 1.
		ownDType = ops.Uint8
		known = true
	}
	if !known || !scalar.Kind.IsInteger() {
		return nil
	}
	value := ownDType.Decode(result)
	if !holds(a.Returns.Value, value) {
		return argument.Invalid("returns",
			"%s has returned the %s %s, which is no %s", a.Function, p.Result.Name, value, a.Returns.Value)
	}
	return nil
}

// asScalar gives the scalar type that is passed as t is, and whether libffi can be told to pass it.
// A struct of one or two bytes, as CUDA's __half is, travels as a float if it holds nothing else, and
// else as an integer.
func asScalar(t debuginfo.Type) (scalar debuginfo.Basic, passable bool) {
	if t.Kind != debuginfo.Compound {
		return t.Basic, t.Size <= 8
	}
	if t.Size > 2 || t.Members == nil {
		return t.Basic, false
	}
	holdsOthers := slices.ContainsFunc(t.Members, func(m debuginfo.Member) bool { return m.Kind != debuginfo.Floating })
	if holdsOthers {
		return debuginfo.Basic{Kind: debuginfo.Integer, Size: t.Size}, true
	}
	return t.Members[0].Basic, true
}

// receives reports whether a parameter gets the number that an argument has.
func receives(t debuginfo.Basic, v argument.Value) bool {
	word := wordOf(v)
	switch {
	case t.Kind == debuginfo.Unknown:
		return true
	case v.IsStruct():
		return false
	case t.Kind == debuginfo.Floating || word.Class != ffi.Integer:
		return argument.IsFloat(t, v.DType)
	case v.DType == ops.FP8E4M3 || v.DType == ops.FP8E5M2:
		return t.Size == 1 && t.Kind != debuginfo.Bool
	case t.Kind == debuginfo.Pointer:
		return v.DType.Size() == t.Size || word.Bits == 0
	case v.DType == ops.Pointer:
		return t.Size == v.DType.Size()
	}
	value := v.DType.Decode(v.Bytes)
	if t.Kind == debuginfo.Integer {
		// The compiler chooses the sign, so either range will do.
		signed, _ := argument.DTypeOf(debuginfo.Basic{Kind: debuginfo.Signed, Size: t.Size})
		unsigned, _ := argument.DTypeOf(debuginfo.Basic{Kind: debuginfo.Unsigned, Size: t.Size})
		return holds(signed, value) || holds(unsigned, value)
	}
	own, _ := argument.DTypeOf(t)
	return holds(own, value)
}

// holds reports whether a dtype can represent a number.
func holds(dtype ops.DType, value ops.Number) bool {
	var room [8]byte
	return dtype.Encode(room[:], value) == nil
}

// readsWhole reports whether a dtype reads all of a result's bits, and no others.
func readsWhole(t debuginfo.Basic, dtype ops.DType) bool {
	switch t.Kind {
	case debuginfo.Unknown:
		return true
	case debuginfo.Void:
		return false
	case debuginfo.Floating:
		return argument.IsFloat(t, dtype)
	default:
		return classOf(dtype) == ffi.Integer && dtype.Size() == t.Size
	}
}

// suggestDType adds the dtype that would suit a type to a failure's message.
func suggestDType(failed *ops.Error, t debuginfo.Basic) error {
	if dtype, known := argument.DTypeOf(t); known {
		failed.Message += fmt.Sprintf(" (its dtype is %s)", dtype)
	}
	return failed
}

func describe(v argument.Value) string {
	switch {
	case v.Text.Set:
		return "text"
	case v.IsStruct():
		return "struct"
	case v.Target != nil:
		return "pointer_to"
	case v.Buffer() != nil:
		return "buffer"
	default:
		return string(v.DType) + " of " + v.DType.Decode(v.Bytes).String()
	}
}
