package argument

import (
	"fmt"
	"slices"
	"strings"

	"scenariorunner/native/debuginfo"
	"scenariorunner/ops"
)

// AlignRemedy ends a message about a struct whose members lie elsewhere than declared.
const AlignRemedy = "a struct of wider alignment than its members needs align: 8 for an int2, 16 for a float4"

// Suits reports whether a scalar means to the code what it means to the step. The two have the same size.
func Suits(dtype ops.DType, t debuginfo.Basic) bool {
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

// Misfit says how a value differs from the members of a type of its size, to end a sentence, or gives "".
func Misfit(value Value, members []debuginfo.Member) string {
	owners := ownersOfBytes(members, len(value.Bytes))
	isWhole := !value.IsStruct()

	// Each scalar of the step must land on members that it suits, or be a zero in the padding.
	isGiven := make([]bool, len(value.Bytes))
	for _, scalar := range value.Scalars() {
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
// isWhole says that the scalar is the whole
func lands(scalar Member, under []*debuginfo.Member, isWhole bool) bool {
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
		return Suits(scalar.DType, first.Basic)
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
func misplaced(scalar Member, member debuginfo.Member) string {
	if member.Path == "" {
		return ", which is no " + string(scalar.DType)
	}
	return fmt.Sprintf(": the %s of %s, at offset %d, does not suit its %s at offset %d",
		scalar.DType, scalar.Name(), scalar.Offset, describeMember(member), member.Offset)
}

// FirstShift names the first scalar that has its member's size but lies before it, to end a sentence, or gives "".
// owner is the word for the code, such as "kernel".
func FirstShift(value Value, members []debuginfo.Member, owner string) string {
	given := value.Scalars()
	for i := range min(len(given), len(members)) {
		scalar, member := given[i], members[i]
		if member.Overlaid || scalar.DType.Size() != member.Size || scalar.Offset > member.Offset {
			break // From here on, the scalars and the members do not pair up.
		}
		if scalar.Offset < member.Offset {
			return fmt.Sprintf(": %s lies at offset %d, and the %s's %s at %d (%s)",
				scalar.Name(), scalar.Offset, owner, describeMember(member), member.Offset, AlignRemedy)
		}
	}
	return ""
}

func describeMember(m debuginfo.Member) string { return m.Name + " " + strings.TrimPrefix(m.Path, ".") }
