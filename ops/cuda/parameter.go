package cuda

import (
	"cmp"
	"slices"

	"scenariorunner/native/debuginfo"
	"scenariorunner/native/kernelfile"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/argument"
)

// checkArgument refuses an argument that the kernel would read as something else, as far as the kernel's file tells.
func checkArgument(entry string, kernel kernelfile.Kernel, index int, value argument.Value) error {
	var members []debuginfo.Member
	if kernel.Types != nil {
		members = kernel.Types[index].Scalars()
	}

	// Every file tells the size.
	if size := int64(len(value.Bytes)); size != kernel.Parameters[index] {
		kind := cmp.Or(string(value.DType), "struct")
		if value.IsTensorMap() {
			kind = "tensor_map"
		}
		failed := argument.Invalid(value.Name(), "%s takes %d bytes as args[%d], and this %s has %d",
			entry, kernel.Parameters[index], index, kind, size)
		failed.Message += argument.FirstShift(value, members, "kernel")
		failed.Message += tensorMapRemedy(value, kernel.Parameters[index])
		return failed
	}

	// Without debug information PTX tells a little more, and a cubin nothing.
	if members == nil {
		if kernel.Declared == nil {
			return nil
		}
		return checkDeclaration(entry, kernel.Declared[index], index, value)
	}

	// Debug information tells the type and the offset of each member.
	cause := argument.Misfit(value, members)
	if cause == "" {
		return nil
	}
	failed := argument.Invalid(value.Name(), "%s takes args[%d] as %s", entry, index, kernel.Types[index].Name)
	failed.Message += cmp.Or(argument.FirstShift(value, members, "kernel"), cause)
	return failed
}

// tensorMapRemedy ends a message about an argument that holds a tensor map, and differs in size from its parameter.
func tensorMapRemedy(value argument.Value, parameterSize int64) string {
	switch {
	case !slices.ContainsFunc(value.Members, argument.Member.IsTensorMap):
		return ""
	case parameterSize == ops.Pointer.Size():
		return " (for a pointer to a CUtensorMap, put it within pointer_to)"
	case value.IsTensorMap():
		return ""
	default:
		return " (if no member is missing, note that CUDA 13 aligns a CUtensorMap to 128 bytes: " +
			"put the tensor_map in a struct with align: 128)"
	}
}

// checkDeclaration checks an argument against the declaration of its parameter in PTX.
func checkDeclaration(entry string, declared kernelfile.Declaration, index int, value argument.Value) error {
	isScalar := value.DType != ""
	if isScalar && !argument.Suits(value.DType, debuginfo.Basic{Kind: declared.Kind, Size: value.DType.Size()}) {
		kind := "an integer or a pointer"
		if declared.Kind == debuginfo.Floating {
			kind = "a float"
		}
		return argument.Invalid(value.Name(),
			"%s takes args[%d] as %s, which is no %s", entry, index, kind, value.DType)
	}

	// Without padding, a struct of the right size has no room for a member to lie elsewhere.
	var filled int64
	for _, scalar := range value.Scalars() {
		filled += scalar.DType.Size()
	}
	hasPadding := filled < int64(len(value.Bytes))
	if hasPadding && int64(value.Align) < declared.Align {
		return argument.Invalid(value.Name(),
			"%s takes args[%d] with an alignment of %d, and this struct has %d (%s)",
			entry, index, declared.Align, value.Align, argument.AlignRemedy)
	}
	return nil
}
