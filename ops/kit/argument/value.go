package argument

import (
	"encoding/binary"
	"fmt"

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
	// DType is [ops.Pointer] for a buffer or text, and "" for a struct.
	DType ops.DType
	// Bytes is as long as C's sizeof. The address of a text is 0 here, and so is that of a buffer outside a worker.
	Bytes []byte
	Align int
	Text  ops.Opt[string]
	// Uses lists the buffer that the value points to, or the buffers among a struct's members.
	Uses []Use
	// Members lists the scalars in a struct, at any depth.
	Members []Member
}

// Member is a scalar or an address within an argument.
type Member struct {
	DType  ops.DType
	Offset int64
	at     place
}

// Name is the member's place in the step, such as "args[2].struct[0]".
func (m Member) Name() string { return m.at.String() }

// Scalars gives the members of a struct, or else the value itself, which is the argument of that index.
func (v Value) Scalars(index int) []Member { return v.scalarsAt(place{}.item(index)) }

func (v Value) scalarsAt(at place) []Member {
	if v.DType == "" {
		return v.Members
	}
	return []Member{{DType: v.DType, at: at}}
}

// place is an argument's index, followed by a member's index for each struct that leads down to a value.
type place struct {
	indices [4]int32
	depth   int
}

// item gives the place of a member, or of an argument if p is the zero place.
func (p place) item(i int) place {
	p.indices[p.depth] = int32(i)
	p.depth++
	return p
}

func (p place) String() string {
	name := fmt.Sprintf("args[%d]", p.indices[0])
	for _, i := range p.indices[1:p.depth] {
		name += fmt.Sprintf(".struct[%d]", i)
	}
	return name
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
			continue
		}
		value, err := arg.Keyed.Value.value(at)
		if err != nil {
			return nil, err
		}
		values[i] = value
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
			return v, ops.Mistakef("args", "%s: %v", at, err)
		}
		return v, nil
	}
	return Value{}, ops.Mistakef("args", "%s is empty", at)
}

func (w withText) value(at place) (Value, error) {
	if !w.Text.Set {
		return w.Plain.value(at)
	}
	v := zero(ops.Pointer)
	v.Text = w.Text
	return v, nil
}

func (w withStruct[K]) value(at place) (Value, error) {
	if !w.Struct.Set {
		return w.Plain.value(at)
	}
	members, err := layOut(w.Struct.Value, at)
	if err != nil {
		return Value{}, err
	}
	whole := joinMembers(members, at)
	if w.Align.Set {
		align := int(w.Align.Value)
		isPowerOfTwo := align&(align-1) == 0
		if align < whole.Align || !isPowerOfTwo {
			return Value{}, ops.Mistakef("args",
				"%s: align must be a power of two, and at least its members' %d", at, whole.Align)
		}
		whole.Align = align
	}
	whole.Bytes = padded(whole.Bytes, whole.Align)
	return whole, nil
}

// joinMembers lays the members of a struct out as C does, without the padding at its end.
func joinMembers(members []Value, at place) Value {
	if len(members) == 0 {
		return Value{Align: 1, Bytes: []byte{0}} // C++, and so CUDA, gives an empty struct one byte.
	}
	whole := Value{Align: 1}
	for i, member := range members {
		whole.Bytes = padded(whole.Bytes, member.Align)
		for _, scalar := range member.scalarsAt(at.item(i)) {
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
