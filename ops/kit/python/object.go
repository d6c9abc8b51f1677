package python

import (
	"encoding/json"

	native "scenariorunner/native/python"
	"scenariorunner/ops"
)

// Arrays says in which form buffers reach Python.
type Arrays string

// The forms. Raw needs no package: it is a memoryview on the host, and DLPack on a GPU.
const (
	NumPy Arrays = "numpy"
	Torch Arrays = "torch"
	Raw   Arrays = "raw"
)

// Words implements [ops.Enum].
func (Arrays) Words() ([]string, map[string]string) { return []string{"numpy", "torch", "raw"}, nil }

// Object is an object in the worker's interpreter. It lasts until it is released, or until its case ends.
type Object struct {
	// Type is the name of its class.
	Type string
	// Value is set if it is plain data: None, a number, text, or a list, tuple or dict of those.
	Value ops.Opt[ops.Data]

	// arrays is how buffers reach it, and the objects that come from it.
	arrays      Arrays
	interpreter *native.Interpreter
	// id is its number in the interpreter. It is 0 for a number or None, of which Value tells all.
	id int64
}

// Kind implements [ops.Resource].
func (*Object) Kind() ops.Kind { return ops.ObjectKind }

// Release implements [ops.Resource]. Python lets go of the object before it does anything else.
func (o *Object) Release() error {
	if o.id != 0 && !worker.betweenCases {
		o.interpreter.Drop(o.id)
	}
	return nil
}

// held is how the interpreter gives an object. The zero value is None.
type held struct {
	ID    int64
	Type  string
	Value json.RawMessage
}

func (h held) object(arrays Arrays) (*Object, error) {
	o := &Object{Type: h.Type, arrays: arrays, interpreter: worker.interpreter.Load(), id: h.ID}
	if h.Type == "" {
		o.Type = "NoneType"
		o.Value = ops.Some(ops.Data{})
	}
	if h.Value == nil {
		return o, nil
	}
	value, err := decode(h.Value)
	o.Value = ops.Some(value)
	return o, err
}

// obtain sends a request whose reply is an object.
func obtain(c ops.Call, arrays Arrays, op string, with any) (*Object, error) {
	var reply held
	if err := worker.run(c, op, with, &reply); err != nil {
		return nil, err
	}
	return reply.object(arrays)
}

// Get gives an attribute, by a name that may have dots.
func (o *Object) Get(c ops.Call, name string) (*Object, error) {
	target, err := o.encoded(c)
	if err != nil {
		return nil, err
	}
	return obtain(c, o.arrays, "get", map[string]any{"target": target, "name": name})
}

// Call describes a call of an object, or of one of its attributes.
//
// An argument is nil, a bool, an int, an int64, a uint64, a float64, a string, an [*ops.Buffer], an [*Object],
// a [Pickle], or a []any, [Dict] or map[string]any of those.
type Call struct {
	// Function is the attribute to call, by a name that may have dots. With "" the object itself is called.
	Function string
	Args     []any
	Kwargs   Dict
	// Raises, if set, names the class of an exception that must come. The call then gives that exception.
	Raises string
	// Discard has Python drop the object that the call returns. Only its Type and its Value are then of use.
	Discard bool
}

// Call makes a call, and gives the object that it returns. It awaits a coroutine, and all work on the GPU.
func (o *Object) Call(c ops.Call, call Call) (*Object, error) {
	request, err := o.request(c, call)
	if err != nil {
		return nil, err
	}
	return obtain(c, o.arrays, "call", request)
}

// request gives a call as the interpreter takes it.
func (o *Object) request(c ops.Call, call Call) (json.RawMessage, error) {
	e, err := newEncoder(c, o.arrays)
	if err != nil {
		return nil, err
	}
	field := func(start string, v any) {
		e.write(start)
		e.value(v)
	}
	field(`{"target":`, o)
	field(`,"function":`, call.Function)
	field(`,"args":`, call.Args)
	if call.Kwargs != nil {
		field(`,"kwargs":`, call.Kwargs)
	}
	if call.Raises != "" {
		field(`,"raises":`, call.Raises)
	}
	if call.Discard {
		e.write(`,"discard":true`)
	}
	e.write("}")
	return e.text, e.err
}

// encoded gives the object as a request names it.
func (o *Object) encoded(c ops.Call) (json.RawMessage, error) {
	e, err := newEncoder(c, o.arrays)
	if err != nil {
		return nil, err
	}
	e.object(o)
	return e.text, e.err
}

// Pickle is a copy of an object, which a call in any process can take as an argument.
type Pickle []byte

// Pickle copies the object.
func (o *Object) Pickle(c ops.Call) (Pickle, error) {
	target, err := o.encoded(c)
	if err != nil {
		return nil, err
	}
	var data Pickle
	err = worker.run(c, "pickle", map[string]any{"target": target}, &data)
	return data, err
}
