package argument

import (
	"encoding/binary"
	"fmt"

	"scenariorunner/ops"
)

// Access is what the code may do with a buffer.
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
}

// Name is the use's place in the step, such as "args[2].struct[0]".
func (u Use) Name() string { return u.at.String() }

// Value is one argument as the code receives it.
type Value struct {
	// DType is [ops.Pointer] for a buffer or text, and "" for a struct.
	DType ops.DType
	// Bytes is as long as C's sizeof. It holds 0 for the address of text, and outside a worker for a buffer's.
	Bytes []byte
	Align int
	Text  ops.Opt[string]
	// Uses lists the buffer that the value points to, or those of a struct's members.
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

// place is an argument's index, then that of a member in each struct around it.
type place struct {
	indices [4]int32
	depth   int
}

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
func Values[K Keys](args []Of[K]) ([]Value, error) { return values(args, place{}) }

func values[K Keys](args []Of[K], within place) (_ []Value, err error) {
	list := make([]Value, len(args))
	for i := range args {
		if a, at := &args[i], within.item(i); a.Buffer.Set {
			list[i] = address(Use{a.Buffer.Value.Get(), InOut, at})
		} else if list[i], err = a.Keyed.Value.value(at); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func address(u Use) Value {
	v := zero(ops.Pointer)
	if v.Uses = []Use{u}; u.Buffer != nil {
		binary.LittleEndian.PutUint64(v.Bytes, u.Buffer.Span.Address)
	}
	return v
}

func zero(dtype ops.DType) Value {
	return Value{DType: dtype, Bytes: make([]byte, dtype.Size()), Align: int(dtype.Size())}
}

func (p Plain) value(at place) (Value, error) {
	if p.In.Set {
		return address(Use{p.In.Value.Get(), In, at}), nil
	} else if p.Out.Set {
		return address(Use{p.Out.Value.Get(), Out, at}), nil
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
	members, err := values(w.Struct.Value, at)
	if err != nil {
		return Value{}, err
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
	if len(members) == 0 {
		whole.Bytes = []byte{0} // C++, and so CUDA, gives an empty struct one byte.
	}
	if w.Align.Set {
		align := int(w.Align.Value)
		if align < whole.Align || align&(align-1) != 0 {
			return Value{}, ops.Mistakef("args", "%s: align must be a power of two, and at least its members' %d", at, whole.Align)
		}
		whole.Align = align
	}
	whole.Bytes = padded(whole.Bytes, whole.Align)
	return whole, nil
}

func padded(data []byte, align int) []byte {
	return append(data, make([]byte, -len(data)&(align-1))...)
}

// Uses lists the buffers of all the values, in order.
func Uses(values []Value) (uses []Use) {
	for _, v := range values {
		uses = append(uses, v.Uses...)
	}
	return uses
}
