package cuda

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"scenariorunner/native/debuginfo"
	"scenariorunner/native/kernelfile"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/argument"
)

const alignRemedy = "a struct of wider alignment than its members needs align: 8 for an int2, 16 for a float4"

// checkArgument refuses an argument that the kernel would read as something else, as far as the kernel's file tells.
func checkArgument(entry string, kernel kernelfile.Kernel, index int, value argument.Value) error {
	given := value.Scalars(index)
	var members []debuginfo.Member
	if kernel.Types != nil {
		members = membersOf(kernel.Types[index])
	}

	// Every file tells the size.
	if size := int64(len(value.Bytes)); size != kernel.Parameters[index] {
		kind := cmp.Or(string(value.DType), "struct")
		failed := argument.Invalid("args", "%s takes %d bytes as args[%d], and this %s has %d",
			entry, kernel.Parameters[index], index, kind, size)
		failed.Message += firstShift(given, members)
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
	cause := misfit(value, given, members)
	if cause == "" {
		return nil
	}
	failed := argument.Invalid("args", "%s takes args[%d] as %s", entry, index, kernel.Types[index].Name)
	failed.Message += cmp.Or(firstShift(given, members), cause)
	return failed
}

// checkDeclaration checks an argument against the declaration of its parameter in PTX.
func checkDeclaration(entry string, declared kernelfile.Declaration, index int, value argument.Value) error {
	isScalar := value.DType != ""
	if isScalar && !suits(value.DType, debuginfo.Basic{Kind: declared.Kind, Size: value.DType.Size()}) {
		kind := "an integer or a pointer"
		if declared.Kind == debuginfo.Floating {
			kind = "a float"
		}
		return argument.Invalid("args", "%s takes args[%d] as %s, which is no %s", entry, index, kind, value.DType)
	}

	// Without padding, a struct of the right size has no room for a member to lie elsewhere.
	var filled int64
	for _, scalar := range value.Scalars(index) {
		filled += scalar.DType.Size()
	}
	hasPadding := filled < int64(len(value.Bytes))
	if hasPadding && int64(value.Align) < declared.Align {
		return argument.Invalid("args", "%s takes args[%d] with an alignment of %d, and this struct has %d (%s)",
			entry, index, declared.Align, value.Align, alignRemedy)
	}
	return nil
}

// membersOf gives the scalars that make up a parameter, or nil if they are not known.
func membersOf(t debuginfo.Type) []debuginfo.Member {
	if t.Kind == debuginfo.Compound || t.Kind == debuginfo.Unknown {
		return t.Members
	}
	return []debuginfo.Member{{Basic: t.Basic}}
}

// suits reports whether a scalar means to the kernel what it means to the step. The two have the same size.
func suits(dtype ops.DType, t debuginfo.Basic) bool {
	isHalf := dtype == ops.FP16 || dtype == ops.BF16
	switch {
	case t.Kind == debuginfo.Unknown:
		return true
	case t.Half != "":
		return !isHalf || string(dtype) == t.Half
	case t.Kind == debuginfo.Floating:
		return isHalf || isWideFloat(dtype)
	default:
		// The narrow floats are often kept in integers.
		return !isWideFloat(dtype)
	}
}

func isWideFloat(dtype ops.DType) bool { return dtype == ops.FP32 || dtype == ops.FP64 }

// misfit says how an argument differs from the members of its parameter, to end a sentence, or gives "".
func misfit(value argument.Value, given []argument.Member, members []debuginfo.Member) string {
	owners := ownersOfBytes(members, len(value.Bytes))
	isWhole := value.DType != ""

	// Each scalar of the step must land on members that it suits, or be a zero in the padding.
	isGiven := make([]bool, len(value.Bytes))
	for _, scalar := range given {
		start, end := scalar.Offset, scalar.Offset+scalar.DType.Size()
		for at := start; at < end; at++ {
			isGiven[at] = true
		}
		under := slices.Compact(slices.Clone(owners[start:end]))
		first := slices.IndexFunc(under, func(m *debuginfo.Member) bool { return m != nil })
		inPadding := first < 0
		isZero := scalar.DType != ops.Pointer && slices.Max(value.Bytes[start:end]) == 0
		if inPadding && !isZero {
			return fmt.Sprintf(": %s lies in its padding, at offset %d", scalar.Name(), scalar.Offset)
		}
		if !inPadding && !lands(scalar, under, isWhole) {
			return misplaced(scalar, *under[first])
		}
	}

	// Each member must have got a value.
	for at, member := range owners {
		if member != nil && !member.Overlaid && !isGiven[at] {
			return fmt.Sprintf(": nothing is given for its %s at offset %d", describeMember(*member), member.Offset)
		}
	}
	return ""
}

// ownersOfBytes gives the member that each byte of a parameter belongs to, or nil for padding.
// A member that has its bytes to itself comes before one that shares them.
func ownersOfBytes(members []debuginfo.Member, size int) []*debuginfo.Member {
	owners := make([]*debuginfo.Member, size)
	for i, member := range members {
		for at := member.Offset; at < member.Offset+member.Size; at++ {
			if owners[at] == nil || owners[at].Overlaid {
				owners[at] = &members[i]
			}
		}
	}
	return owners
}

// lands reports whether a scalar suits the members under it, where nil is padding.
// isWhole says that the scalar is the whole argument.
func lands(scalar argument.Member, under []*debuginfo.Member, isWhole bool) bool {
	// Anything may go into a union or a bit field.
	isPlain := func(m *debuginfo.Member) bool { return m != nil && !m.Overlaid }
	if !slices.ContainsFunc(under, isPlain) {
		return true
	}
	if slices.Contains(under, nil) {
		return false
	}
	first, last := under[0], under[len(under)-1]
	coversExactly := first.Offset == scalar.Offset && last.Offset+last.Size == scalar.Offset+scalar.DType.Size()
	if len(under) == 1 && coversExactly {
		return suits(scalar.DType, first.Basic)
	}
	// Bytes can spell any member, as a packed struct needs.
	if scalar.DType == ops.Uint8 {
		return true
	}
	// One integer can hold an inner struct, or a part of an array.
	shareParent := parent(first.Path) != "" && parent(first.Path) == parent(last.Path)
	return coversExactly && (isWhole || shareParent) && !isWideFloat(scalar.DType)
}

// parent gives the path of the struct or the array that holds a member, or "" for the parameter.
func parent(path string) string { return path[:max(0, strings.LastIndexAny(path, ".["))] }

// misplaced says that a scalar does not suit a member, to end a sentence.
func misplaced(scalar argument.Member, member debuginfo.Member) string {
	if member.Path == "" {
		return ", which is no " + string(scalar.DType)
	}
	return fmt.Sprintf(": the %s of %s, at offset %d, does not suit its %s at offset %d",
		scalar.DType, scalar.Name(), scalar.Offset, describeMember(member), member.Offset)
}

// firstShift names the first scalar that has its member's size but lies before it, to end a sentence, or gives "".
func firstShift(given []argument.Member, members []debuginfo.Member) string {
	for i := range min(len(given), len(members)) {
		scalar, member := given[i], members[i]
		if member.Overlaid || scalar.DType.Size() != member.Size || scalar.Offset > member.Offset {
			break // From here on, the scalars and the members do not pair up.
		}
		if scalar.Offset < member.Offset {
			return fmt.Sprintf(": %s lies at offset %d, and the kernel's %s at %d (%s)",
				scalar.Name(), scalar.Offset, describeMember(member), member.Offset, alignRemedy)
		}
	}
	return ""
}

func describeMember(m debuginfo.Member) string { return m.Name + " " + strings.TrimPrefix(m.Path, ".") }
