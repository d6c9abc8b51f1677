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
func checkArgument(entry string, k kernelfile.Kernel, index int, v argument.Value) error {
	given := v.Scalars(index)
	var members []debuginfo.Member
	if k.Types != nil {
		members = membersOf(k.Types[index])
	}
	if size := int64(len(v.Bytes)); size != k.Parameters[index] {
		kind := cmp.Or(string(v.DType), "struct")
		failed := invalid("args", "%s takes %d bytes as args[%d], and this %s has %d",
			entry, k.Parameters[index], index, kind, size)
		failed.Message += firstShift(given, members)
		return failed
	}
	if members == nil && k.Declared != nil {
		return checkDeclaration(entry, k.Declared[index], index, v)
	}
	if members == nil {
		return nil
	}
	cause := misfit(v, given, members)
	if cause == "" {
		return nil
	}
	failed := invalid("args", "%s takes args[%d] as %s", entry, index, k.Types[index].Name)
	failed.Message += cmp.Or(firstShift(given, members), cause)
	return failed
}

// checkDeclaration goes by PTX without debug information.
func checkDeclaration(entry string, d kernelfile.Declaration, index int, v argument.Value) error {
	if v.DType != "" && !suits(v.DType, debuginfo.Basic{Kind: d.Kind, Size: v.DType.Size()}) {
		kind := "an integer or a pointer"
		if d.Kind == debuginfo.Floating {
			kind = "a float"
		}
		return invalid("args", "%s takes args[%d] as %s, which is no %s", entry, index, kind, v.DType)
	}
	// Without padding, a struct of the right size has no room for a member to lie elsewhere.
	var filled int64
	for _, m := range v.Scalars(index) {
		filled += m.DType.Size()
	}
	if int64(v.Align) < d.Align && filled < int64(len(v.Bytes)) {
		return invalid("args", "%s takes args[%d] with an alignment of %d, and this struct has %d (%s)",
			entry, index, d.Align, v.Align, alignRemedy)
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

// suits reports whether a scalar means to the kernel what it means to the step. Both have one size.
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
func misfit(v argument.Value, given []argument.Member, members []debuginfo.Member) string {
	// owners holds the member that each byte belongs to, or nil for padding.
	owners := make([]*debuginfo.Member, len(v.Bytes))
	for i, m := range members {
		for at := m.Offset; at < m.Offset+m.Size; at++ {
			if owners[at] == nil || owners[at].Overlaid {
				owners[at] = &members[i]
			}
		}
	}

	// Each scalar of the step must land on members that it suits, or be a zero in the padding.
	isGiven := make([]bool, len(v.Bytes))
	for _, g := range given {
		start, end := g.Offset, g.Offset+g.DType.Size()
		for at := start; at < end; at++ {
			isGiven[at] = true
		}
		under := slices.Compact(slices.Clone(owners[start:end]))
		first := slices.IndexFunc(under, func(m *debuginfo.Member) bool { return m != nil })
		switch {
		case first >= 0 && !lands(g, under, v.DType != ""):
			return misplaced(g, *under[first])
		case first < 0 && (g.DType == ops.Pointer || slices.Max(v.Bytes[start:end]) != 0):
			return fmt.Sprintf(": %s lies in its padding, at offset %d", g.Name(), g.Offset)
		}
	}

	// Each member must have got a value.
	for at, m := range owners {
		if m != nil && !m.Overlaid && !isGiven[at] {
			return fmt.Sprintf(": nothing is given for its %s at offset %d", describeMember(*m), m.Offset)
		}
	}
	return ""
}

// lands reports whether a scalar suits the members under it, where nil is padding.
// isWhole says that the scalar is the whole argument.
func lands(g argument.Member, under []*debuginfo.Member, isWhole bool) bool {
	isPlain := func(m *debuginfo.Member) bool { return m != nil && !m.Overlaid }
	if !slices.ContainsFunc(under, isPlain) {
		return true
	}
	if slices.Contains(under, nil) {
		return false
	}
	first, last := under[0], under[len(under)-1]
	exact := first.Offset == g.Offset && last.Offset+last.Size == g.Offset+g.DType.Size()
	if len(under) == 1 && exact {
		return suits(g.DType, first.Basic)
	}
	// Bytes can spell any member, as a packed struct needs, and one integer can hold an inner struct or
	// a part of an array.
	inOnePart := isWhole || parent(first.Path) != "" && parent(first.Path) == parent(last.Path)
	return g.DType == ops.Uint8 || exact && inOnePart && !isWideFloat(g.DType)
}

// parent gives the path of the struct or the array that holds a member, or "" for the parameter.
func parent(path string) string { return path[:max(0, strings.LastIndexAny(path, ".["))] }

func misplaced(g argument.Member, m debuginfo.Member) string {
	if m.Path == "" {
		return ", which is no " + string(g.DType)
	}
	return fmt.Sprintf(": the %s of %s, at offset %d, does not suit its %s at offset %d",
		g.DType, g.Name(), g.Offset, describeMember(m), m.Offset)
}

// firstShift names the first scalar that has its member's size but lies before it, to end a sentence, or gives "".
func firstShift(given []argument.Member, members []debuginfo.Member) string {
	for i := range min(len(given), len(members)) {
		g, m := given[i], members[i]
		if m.Overlaid || g.DType.Size() != m.Size || g.Offset > m.Offset {
			break
		}
		if g.Offset < m.Offset {
			return fmt.Sprintf(": %s lies at offset %d, and the kernel's %s at %d (%s)",
				g.Name(), g.Offset, describeMember(m), m.Offset, alignRemedy)
		}
	}
	return ""
}

func describeMember(m debuginfo.Member) string { return m.Name + " " + strings.TrimPrefix(m.Path, ".") }
