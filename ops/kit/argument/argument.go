// Package argument describes the values that a scenario passes to the user's own code:
// buffers, scalars, structs, pointers, text and tensor maps.
//
// An op declares a field of type [][Kernel] or [][C], named args and tagged
// is:"written". [Values] lays the list out, and [Watch] stands around the call.
package argument

import "scenariorunner/ops"

type (
	// Kernel is an argument of a CUDA kernel. Its structs and pointers nest three deep together,
	// since a form cannot hold itself.
	Kernel = Of[kernelKeys[kernelKeys[kernelKeys[WithTensorMap]]]]
	// C is an argument of a C function. Its structs and pointers nest three deep together.
	C = Of[cKeys[cKeys[cKeys[WithText]]]]
)

// Of is a bare buffer, which the code may read and write, or a map with one of the keys of K.
type Of[K Keys] struct {
	Buffer ops.Opt[ops.Ref[*ops.Buffer]] `or:""`
	Keyed  ops.Opt[K]                    `or:""`
}

// Keys is a set of keys that an argument may have.
type Keys interface {
	// value lays out the argument at a place in the step.
	value(at place) (Value, error)
	// argumentKind says how the reference names an argument with these keys.
	argumentKind() ops.SharedKind
}

// Plain holds the keys that all arguments have.
type Plain struct {
	In      ops.Opt[ops.Ref[*ops.Buffer]] `arg:"in" either:"in" is:"read" help:"A buffer that the code must not change."`
	Out     ops.Opt[ops.Ref[*ops.Buffer]] `arg:"out" either:"out" is:"overwritten" help:"A buffer that the code writes and does not read. It first gets random bytes."`
	Bool    ops.Opt[ops.Number]           `arg:"bool" either:"bool" help:"A bool."`
	Int8    ops.Opt[ops.Number]           `arg:"int8" either:"int8" help:"A signed char."`
	Uint8   ops.Opt[ops.Number]           `arg:"uint8" either:"uint8" help:"An unsigned char."`
	Int16   ops.Opt[ops.Number]           `arg:"int16" either:"int16" help:"A short."`
	Uint16  ops.Opt[ops.Number]           `arg:"uint16" either:"uint16" help:"An unsigned short."`
	Int32   ops.Opt[ops.Number]           `arg:"int32" either:"int32" help:"An int."`
	Uint32  ops.Opt[ops.Number]           `arg:"uint32" either:"uint32" help:"An unsigned int."`
	Int64   ops.Opt[ops.Number]           `arg:"int64" either:"int64" help:"A long."`
	Uint64  ops.Opt[ops.Number]           `arg:"uint64" either:"uint64" help:"An unsigned long, or a size_t."`
	FP8E4M3 ops.Opt[ops.Number]           `arg:"fp8_e4m3" either:"fp8_e4m3" help:"An 8-bit float with 4 bits of exponent."`
	FP8E5M2 ops.Opt[ops.Number]           `arg:"fp8_e5m2" either:"fp8_e5m2" help:"An 8-bit float with 5 bits of exponent."`
	FP16    ops.Opt[ops.Number]           `arg:"fp16" either:"fp16" help:"A half."`
	BF16    ops.Opt[ops.Number]           `arg:"bf16" either:"bf16" help:"A bfloat16."`
	FP32    ops.Opt[ops.Number]           `arg:"fp32" either:"fp32" help:"A float."`
	FP64    ops.Opt[ops.Number]           `arg:"fp64" either:"fp64" help:"A double."`
	Pointer ops.Opt[ops.Number]           `arg:"pointer" either:"pointer" help:"An address, or 0 for NULL."`
}

// scalarTypes holds the dtype of each of a [Plain]'s scalars.
var scalarTypes = [...]ops.DType{
	ops.Bool, ops.Int8, ops.Uint8, ops.Int16, ops.Uint16, ops.Int32, ops.Uint32, ops.Int64, ops.Uint64,
	ops.FP8E4M3, ops.FP8E5M2, ops.FP16, ops.BF16, ops.FP32, ops.FP64, ops.Pointer,
}

// scalars lists the scalar keys, in the order of scalarTypes.
func (p *Plain) scalars() [len(scalarTypes)]*ops.Opt[ops.Number] {
	return [...]*ops.Opt[ops.Number]{
		&p.Bool, &p.Int8, &p.Uint8, &p.Int16, &p.Uint16, &p.Int32, &p.Uint32, &p.Int64, &p.Uint64,
		&p.FP8E4M3, &p.FP8E5M2, &p.FP16, &p.BF16, &p.FP32, &p.FP64, &p.Pointer,
	}
}

// WithText holds the keys of a C function's innermost argument.
type WithText struct {
	Plain
	Text ops.Opt[string] `arg:"text" either:"text" help:"A pointer to a NUL-terminated copy of this text, valid during the call."`
}

// WithTensorMap holds the keys of a kernel's innermost argument.
type WithTensorMap struct {
	Plain
	TensorMap ops.Opt[TensorMap] `arg:"tensor_map" either:"tensor_map" help:"A TMA descriptor (CUtensorMap) by value. Within pointer_to, it lies in device memory."`
}

// kernelKeys holds the keys of a kernel's argument. K holds the keys of its members.
type kernelKeys[K Keys] struct {
	WithTensorMap
	Compound[K]
}

// cKeys holds the keys of a C function's argument. K holds the keys of its members.
type cKeys[K Keys] struct {
	WithText
	Compound[K]
}

// Compound holds the keys that have members.
// It is exported so that its fields are encoded when the keys that embed it are sent to a worker.
type Compound[K Keys] struct {
	Struct    ops.Opt[[]Of[K]] `arg:"struct" either:"struct" is:"written" help:"A struct passed by value: its members in order, with C's layout."`
	Align     ops.Opt[int64]   `arg:"align" with:"struct" min:"1" max:"4096" help:"The struct's alignment, where it is wider than that of its members: 8 for an int2, 16 for a float4."`
	PointerTo ops.Opt[[]Of[K]] `arg:"pointer_to" either:"pointer_to" is:"written" help:"A pointer to a struct or an array of these members, valid during the call."`
}

// Invalid gives a failure at an argument of the step. Unlike a mistake, a step may expect it.
func Invalid(argumentName, format string, args ...any) *ops.Error {
	failed := ops.Errorf(ops.Invalid, format, args...)
	failed.Argument = argumentName
	return failed
}
