package argument

import (
	"encoding/binary"

	"scenariorunner/ops"
)

// Access says how the code may use a buffer.
type Access uint8

// The accesses: a bare buffer, {in: …} and {out: …}.
const (
	InOut Access = iota
	In
	Out
)

// Use is one buffer among the arguments.
type Use struct {
	// Buffer is nil outside a worker.
	Buffer *ops.Buffer
	Access Access
	at     place
	// name, if set, stands in for at.
	name string
}

// NewUse gives a use for an op that finds the buffers among its arguments itself. name is as [Use.Name] gives it.
func NewUse(buffer *ops.Buffer, access Access, name string) Use {
	return Use{Buffer: buffer, Access: access, name: name}
}

// Name is the use's place in the step, such as "args[2].struct[0]".
func (u Use) Name() string {
	if u.name != "" {
		return u.name
	}
	return u.at.String()
}

// Value is one argument as the code receives it.
type Value struct {
	// DType is [ops.Pointer] for a buffer, a text or a pointer_to, and "" for a struct.
	DType ops.DType
	// Bytes is as long as C's sizeof. The address of a text or a Target is 0 until [Scratch.Place] has set it,
	// and so is that of a buffer outside a worker.
	Bytes []byte
	Align int
	// MemberAlign is the widest alignment among a struct's members.
	MemberAlign int
	Text        ops.Opt[string]
	// Target is the struct that a pointer_to leads to, or nil.
	Target *Value
	// Uses lists the buffer that the value points to, or the buffers among its members and its Target's.
	Uses []Use
	// Members lists the scalars in a struct, at any depth.
	Members []Member
	at      place
	// tensor is set in a tensor map, which is laid out as a struct, and in the first of its Members.
	tensor *tensor
}

// IsTensorMap reports whether the value is a tensor map.
func (v Value) IsTensorMap() bool { return v.tensor != nil }

// Name is the value's place in the step, such as "args[2].struct[0]". It serves as the Argument of an [ops.Error].
func (v Value) Name() string { return v.at.String() }

// IsStruct reports whether the value is a struct, and no scalar or address.
func (v Value) IsStruct() bool { return v.DType == "" }

// Buffer gives the use of the buffer that the value itself points to, or nil.
func (v Value) Buffer() *Use {
	if v.IsStruct() || v.Target != nil || len(v.Uses) == 0 {
		return nil
	}
	return &v.Uses[0]
}

// Member is a scalar or an address within an argument.
type Member struct {
	Value
	Offset int64
}

// Scalars gives the members of a struct, or else the value itself.
func (v Value) Scalars() []Member {
	if v.IsStruct() {
		return v.Members
	}
	return []Member{{Value: v}}
}

// Values lays out a step's args. A scalar that its dtype cannot hold is a mistake.
// It needs no worker, so an op's Check can call it, and learn the sizes.
func Values[K Keys](args []Of[K]) ([]Value, error) { return layOut(args, place{}) }

// layOut gives the values of the arguments, or of the members of the struct at a place.
func layOut[K Keys](args []Of[K], within place) ([]Value, error) {
	values := make([]Value, len(args))
	for i := range args {
		arg := &args[i]
		at := within.item(i)
		if arg.Buffer.Set {
			values[i] = addressOf(arg.Buffer.Value, InOut, at)
		} else {
			value, err := arg.Keyed.Value.value(at)
			if err != nil {
				return nil, err
			}
			values[i] = value
		}
		values[i].at = at
	}
	return values, nil
}

// addressOf gives the value that points to a buffer.
func addressOf(ref ops.Ref[*ops.Buffer], access Access, at place) Value {
	buffer := ref.Get()
	v := zero(ops.Pointer)
	v.Uses = []Use{{Buffer: buffer, Access: access, at: at}}
	if buffer != nil {
		binary.LittleEndian.PutUint64(v.Bytes, buffer.Span.Address)
	}
	return v
}

func zero(dtype ops.DType) Value {
	return Value{DType: dtype, Bytes: make([]byte, dtype.Size()), Align: int(dtype.Size())}
}

func (p Plain) value(at place) (Value, error) {
	if p.In.Set {
		return addressOf(p.In.Value, In, at), nil
	}
	if p.Out.Set {
		return addressOf(p.Out.Value, Out, at), nil
	}
	for i, scalar := range p.scalars() {
		if !scalar.Set {
			continue
		}
		v := zero(scalarTypes[i])
		if err := v.DType.Encode(v.Bytes, scalar.Value); err != nil {
			return v, ops.Mistakef(at.String(), "%s: %v", at, err)
		}
		return v, nil
	}
	return Value{}, ops.Mistakef(at.String(), "%s is empty", at)
}

func (w WithText) value(at place) (Value, error) {
	if !w.Text.Set {
		return w.Plain.value(at)
	}
	v := zero(ops.Pointer)
	v.Text = w.Text
	return v, nil
}

func (w WithTensorMap) value(at place) (Value, error) {
	if !w.TensorMap.Set {
		return w.Plain.value(at)
	}
	return w.TensorMap.Value.value(at), nil
}

func (k kernelKeys[K]) value(at place) (Value, error) {
	switch {
	case k.Struct.Set:
		return k.structValue(at)
	case k.PointerTo.Set:
		return k.pointerValue(at)
	}
	return k.WithTensorMap.value(at)
}

func (k cKeys[K]) value(at place) (Value, error) {
	switch {
	case k.Struct.Set && len(k.Struct.Value) == 0:
		// C and C++ disagree on the size of an empty struct, and processors on how it is passed.
		return Value{}, errNoMembers(at)
	case k.Struct.Set:
		return k.structValue(at)
	case k.PointerTo.Set:
		return k.pointerValue(at)
	}
	return k.WithText.value(at)
}

func errNoMembers(at place) error {
	return ops.Mistakef(at.String(), "%s needs at least one member (NULL is {pointer: 0})", at)
}

func (b Compound[K]) pointerValue(at place) (Value, error) {
	if len(b.PointerTo.Value) == 0 {
		return Value{}, errNoMembers(at)
	}
	target, err := Compound[K]{Struct: b.PointerTo}.structValue(at.pointee())
	target.at = at
	v := zero(ops.Pointer)
	v.Target = &target
	v.Uses = target.Uses
	return v, err
}

func (b Compound[K]) structValue(at place) (Value, error) {
	members, err := layOut(b.Struct.Value, at)
	if err != nil {
		return Value{}, err
	}
	whole := joinMembers(members)
	whole.MemberAlign = whole.Align
	if b.Align.Set {
		align := int(b.Align.Value)
		isPowerOfTwo := align&(align-1) == 0
		if align < whole.Align || !isPowerOfTwo {
			return Value{}, ops.Mistakef(at.String(),
				"%s: align must be a power of two, and at least its members' %d", at, whole.Align)
		}
		whole.Align = align
	}
	whole.Bytes = padded(whole.Bytes, whole.Align)
	return whole, nil
}

// joinMembers lays the members of a struct out as C does, without the padding at its end.
func joinMembers(members []Value) Value {
	if len(members) == 0 {
		return Value{Align: 1, Bytes: []byte{0}} // C++, and so CUDA, gives an empty struct one byte.
	}
	whole := Value{Align: 1}
	for _, member := range members {
		whole.Bytes = padded(whole.Bytes, member.Align)
		for _, scalar := range member.Scalars() {
			scalar.Offset += int64(len(whole.Bytes))
			whole.Members = append(whole.Members, scalar)
		}
		whole.Bytes = append(whole.Bytes, member.Bytes...)
		whole.Align = max(whole.Align, member.Align)
		whole.Uses = append(whole.Uses, member.Uses...)
	}
	return whole
}

// padded adds zeros to data, up to a multiple of align.
func padded(data []byte, align int) []byte {
	missing := (align - len(data)%align) % align
	return append(data, make([]byte, missing)...)
}

// Uses lists the buffers of all the values, in order.
func Uses(values []Value) []Use {
	var uses []Use
	for _, v := range values {
		uses = append(uses, v.Uses...)
	}
	return uses
}
