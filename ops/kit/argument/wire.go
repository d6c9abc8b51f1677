package argument

import (
	"encoding/binary"
	"errors"

	"scenariorunner/ops"
)

// An argument travels to its worker as a tag and the one thing that it holds.
// Left to itself, gob would visit all of its keys, which costs more than the call.

// The tags. That of a scalar is tagScalar plus its place in scalarTypes.
const (
	tagBuffer byte = iota
	tagIn
	tagOut
	tagText
	tagStruct
	tagScalar
)

var errWire = errors.New("an argument is damaged")

// receiver is a pointer to [Keys].
type receiver interface {
	appendTo(data []byte) []byte
	// take reads what follows a tag.
	take(tag byte, data []byte) error
}

// GobEncode implements gob.GobEncoder.
func (a *Of[K]) GobEncode() ([]byte, error) { return a.appendTo(make([]byte, 0, 32)), nil }

func (a *Of[K]) appendTo(data []byte) []byte {
	if a.Buffer.Set {
		return appendHandle(data, tagBuffer, a.Buffer.Value.Handle)
	}
	return any(&a.Keyed.Value).(receiver).appendTo(data)
}

// GobDecode implements gob.GobDecoder.
func (a *Of[K]) GobDecode(data []byte) error {
	if len(data) == 0 {
		return errWire
	} else if data[0] == tagBuffer {
		return takeHandle(&a.Buffer, data[1:])
	}
	a.Keyed.Set = true
	return any(&a.Keyed.Value).(receiver).take(data[0], data[1:])
}

func appendHandle(data []byte, tag byte, h ops.Handle) []byte {
	return append(binary.AppendUvarint(append(data, tag), h.ID), h.Proc...)
}

func takeHandle(to *ops.Opt[ops.Ref[*ops.Buffer]], data []byte) error {
	id, n := binary.Uvarint(data)
	if n <= 0 {
		return errWire
	}
	to.Set, to.Value.Handle = true, ops.Handle{Proc: string(data[n:]), ID: id, Kind: ops.BufferKind}
	return nil
}

func (p *Plain) appendTo(data []byte) []byte {
	if p.In.Set {
		return appendHandle(data, tagIn, p.In.Value.Handle)
	} else if p.Out.Set {
		return appendHandle(data, tagOut, p.Out.Value.Handle)
	}
	for i, scalar := range p.scalars() {
		if scalar.Set {
			number, _ := scalar.Value.GobEncode() // It cannot fail.
			return append(append(data, tagScalar+byte(i)), number...)
		}
	}
	return data
}

func (p *Plain) take(tag byte, data []byte) error {
	switch i := int(tag) - int(tagScalar); {
	case tag == tagIn:
		return takeHandle(&p.In, data)
	case tag == tagOut:
		return takeHandle(&p.Out, data)
	case i < 0 || i >= len(scalarTypes):
		return errWire
	default:
		scalar := p.scalars()[i]
		scalar.Set = true
		return scalar.Value.GobDecode(data)
	}
}

func (w *withText) appendTo(data []byte) []byte {
	if !w.Text.Set {
		return w.Plain.appendTo(data)
	}
	return append(append(data, tagText), w.Text.Value...)
}

func (w *withText) take(tag byte, data []byte) error {
	if tag != tagText {
		return w.Plain.take(tag, data)
	}
	w.Text = ops.Some(string(data))
	return nil
}

func (w *withStruct[K]) appendTo(data []byte) []byte {
	if !w.Struct.Set {
		return w.Plain.appendTo(data)
	}
	data = binary.AppendUvarint(append(data, tagStruct), uint64(w.Align.Value))
	for i := range w.Struct.Value {
		member := w.Struct.Value[i].appendTo(nil)
		data = append(binary.AppendUvarint(data, uint64(len(member))), member...)
	}
	return data
}

func (w *withStruct[K]) take(tag byte, data []byte) error {
	if tag != tagStruct {
		return w.Plain.take(tag, data)
	}
	align, n := binary.Uvarint(data)
	if n <= 0 {
		return errWire
	}
	data = data[n:]
	w.Align = ops.Opt[int64]{Set: align != 0, Value: int64(align)}
	w.Struct.Set = true
	for len(data) > 0 {
		size, n := binary.Uvarint(data)
		if n <= 0 || size > uint64(len(data)-n) {
			return errWire
		}
		var member Of[K]
		if err := member.GobDecode(data[n:][:size]); err != nil {
			return err
		}
		w.Struct.Value, data = append(w.Struct.Value, member), data[n:][size:]
	}
	return nil
}
