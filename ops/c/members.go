package c

import (
	"cmp"
	"fmt"
	"slices"

	"scenariorunner/native/debuginfo"
	"scenariorunner/native/ffi"
	"scenariorunner/ops/kit/argument"
)

// This file checks structs and pointers against the types that debug information declares.

// isPassable reports whether a compound is passed by the rules for structs of plain scalars.
func isPassable(t debuginfo.Type) bool {
	isExotic := func(m debuginfo.Member) bool {
		// A compound that counts as one member is a complex number, unless it is CUDA's half.
		return m.Size > 8 || m.Kind == debuginfo.Compound && m.Half == ""
	}
	isPlain := !t.HasVector && !t.HasLifetime && t.Align <= ffi.MostAlign
	return isPlain && t.Members != nil && !slices.ContainsFunc(t.Members, isExotic)
}

// checkStruct refuses a struct by value that the function would read as something else.
func checkStruct(f signature, t debuginfo.Type, value argument.Value) error {
	if size := int64(len(value.Bytes)); size != t.Size {
		failed := argument.Invalid(value.Name(),
			"%s takes %s as %s, of %d bytes, and this struct has %d", f, value.Name(), t.Name, t.Size, size)
		failed.Message += argument.FirstShift(value, t.Members, "function")
		return failed
	}
	return checkMembers(f, t.Name, t.Members, value)
}

// checkMembers refuses a struct whose scalars do not suit the members of a type, or the targets of its pointers.
func checkMembers(f signature, typeName string, members []debuginfo.Member, value argument.Value) error {
	if cause := argument.Misfit(value, members); cause != "" {
		failed := argument.Invalid(value.Name(), "%s takes %s as %s", f, value.Name(), typeName)
		failed.Message += cmp.Or(argument.FirstShift(value, members, "function"), cause)
		return failed
	}
	pointers := map[int64]debuginfo.Basic{}
	for _, member := range members {
		if member.Kind == debuginfo.Pointer && !member.Overlaid {
			pointers[member.Offset] = member.Basic
		}
	}
	for _, scalar := range value.Members {
		pointer, isPointer := pointers[scalar.Offset]
		if !isPointer {
			continue
		}
		if err := checkPointer(f, pointer.WithParts(), scalar.Value); err != nil {
			return err
		}
	}
	return nil
}

// checkPointer refuses a buffer, a text or a pointer_to that does not suit the target of a pointer.
func checkPointer(f signature, pointer debuginfo.Type, value argument.Value) error {
	buffer := value.Buffer()
	switch {
	case !mayPointTo(pointer.Target, value):
		return argument.Invalid(value.Name(),
			"%s takes %s as %s, which cannot point to this %s", f, value.Name(), pointer.Name, describeTarget(value))
	case pointer.ReadOnly && buffer != nil && buffer.Access == argument.Out:
		return argument.Invalid(value.Name(),
			"%s takes %s as const, and would only read the random bytes of an out", f, value.Name())
	case value.Target != nil:
		return checkTarget(f, pointer, *value.Target)
	}
	return nil
}

// checkTarget refuses the members of a pointer_to unless they make one or more of the pointer's target.
func checkTarget(f signature, pointer debuginfo.Type, given argument.Value) error {
	target := pointer.Target.WithParts()
	members := target.Scalars()
	// Anything suits a pointer to void or to bytes, and nothing is known of a struct that is only declared.
	if target.Size <= 1 || members == nil {
		return nil
	}
	size := int64(len(given.Bytes))
	if target.OpenEnded && size >= target.Size {
		return checkMembers(f, pointer.Name, withOpenEnd(members, size), given)
	}
	if size%target.Size != 0 {
		failed := argument.Invalid(given.Name(), "%s takes %s as %s, to %d bytes each, and this pointer_to has %d",
			f, given.Name(), pointer.Name, target.Size, size)
		failed.Message += argument.FirstShift(given, members, "function")
		return failed
	}
	return checkMembers(f, pointer.Name, asArray(target, size/target.Size), given)
}

// withOpenEnd adds a member that takes any bytes, from the end of the other members up to a size.
func withOpenEnd(members []debuginfo.Member, size int64) []debuginfo.Member {
	rest := debuginfo.Member{Overlaid: true}
	for _, member := range members {
		rest.Offset = max(rest.Offset, member.Offset+member.Size)
	}
	rest.Size = size - rest.Offset
	return append(slices.Clone(members), rest)
}

// asArray gives the scalars of an array of a type.
func asArray(element debuginfo.Type, length int64) []debuginfo.Member {
	if length == 1 && element.Kind == debuginfo.Compound {
		return element.Members
	}
	var members []debuginfo.Member
	for i := range length {
		for _, member := range element.Scalars() {
			member.Offset += i * element.Size
			member.Path = fmt.Sprintf("[%d]%s", i, member.Path)
			members = append(members, member)
		}
	}
	return members
}

// mayPointTo reports whether a function that expects elements of some type can make sense of a buffer or a text.
// Plain bytes suit any type, and an integer may stand for the bits of a float.
func mayPointTo(target debuginfo.Basic, v argument.Value) bool {
	isNumber := target.Kind == debuginfo.Floating || target.Kind.IsInteger()
	switch {
	case !v.Text.Set && v.Buffer() == nil && v.Target == nil:
		return true
	case target.Kind == debuginfo.Code:
		return false
	case v.Text.Set:
		return target.Size <= 1 || target.Kind == debuginfo.Compound
	case !isNumber || target.Size == 1 || v.Target != nil:
		return true
	}
	element := v.Buffer().Buffer.DType
	switch {
	case element.Size() == 1:
		return true
	case classOf(element) == ffi.Integer:
		return element.Size() == target.Size
	default:
		return target.Kind != debuginfo.Floating || argument.IsFloat(target, element)
	}
}

func describeTarget(v argument.Value) string {
	if use := v.Buffer(); use != nil {
		return "buffer of " + string(use.Buffer.DType)
	}
	return describe(v)
}
