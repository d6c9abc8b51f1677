package argument

import (
	"reflect"

	"scenariorunner/ops"
)

// This file says how the reference describes arguments.

// SharedKind implements [ops.Shared]. A struct's members are of the same kind as the struct.
func (Of[K]) SharedKind() ops.SharedKind {
	var keys K
	return keys.argumentKind()
}

// SharedKind implements [ops.Shared].
func (Plain) SharedKind() ops.SharedKind {
	return ops.SharedKind{
		Name: "basic-argument",
		Help: "Both CUDA kernels and C functions take these arguments. Each is a map with one key, such as {int32: 4}.",
	}
}

// SharedKind implements [ops.Shared].
func (TensorMap) SharedKind() ops.SharedKind {
	return ops.SharedKind{
		Name: "tensor-map",
		Help: "A tensor map is a TMA descriptor (CUtensorMap) of a buffer. " +
			"Its keys follow the parameters of cuTensorMapEncodeTiled.",
	}
}

// argumentKind is inherited by the keys at every depth of a [Kernel], since they all embed a Plain.
func (Plain) argumentKind() ops.SharedKind {
	return ops.SharedKind{
		Name: "kernel-argument",
		Help: "A kernel argument is the value of one parameter of a CUDA kernel. " +
			"The kernel may read and write a buffer that is given by its name alone. " +
			"Structs and pointers nest up to three deep.",
		Whole: reflect.TypeFor[Kernel](),
	}
}

// argumentKind is inherited by the keys at every depth of a [C], since they all embed a WithText.
// It hides the method of the Plain within.
func (WithText) argumentKind() ops.SharedKind {
	return ops.SharedKind{
		Name: "c-argument",
		Help: "A C argument is the value of one parameter of a C function. " +
			"The function may read and write a buffer that is given by its name alone. " +
			"Structs and pointers nest up to three deep.",
		Whole: reflect.TypeFor[C](),
	}
}
