package python

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	native "scenariorunner/native/python"
	"scenariorunner/ops"
)

// Dict is a dict whose keys keep their order.
type Dict []Entry

// Entry is a key of a [Dict], with its value.
type Entry struct {
	Key   string
	Value any
}

// Scalar gives data that is a number, text or null as an argument of a [Call].
func Scalar(data ops.Data) any {
	switch number := data.Number; {
	case data.Form == ops.TextData:
		return data.Text
	case data.Form != ops.NumberData:
		return nil
	case number.Form == ops.Boolean:
		return number.Int != 0
	case number.Form == ops.Unsigned:
		return number.Uint
	case number.Form == ops.Floating:
		return number.Float
	default:
		return number.Int
	}
}

// encoder writes the arguments of one request, in the JSON of native/python/child/values.py.
// It has Python map the buffers among them.
type encoder struct {
	call        ops.Call
	interpreter *native.Interpreter
	arrays      Arrays
	text        json.RawMessage
	// err is the first error.
	err error
}

func newEncoder(c ops.Call, arrays Arrays) (*encoder, error) {
	const usualSize = 256
	p, err := worker.enter(c)
	return &encoder{call: c, interpreter: p, arrays: arrays, text: make([]byte, 0, usualSize)}, err
}

func (e *encoder) fail(err error) { e.err = cmp.Or(e.err, err) }

// write adds JSON as it is.
func (e *encoder) write(text string) { e.text = append(e.text, text...) }

func (e *encoder) integer(n int64) { e.text = strconv.AppendInt(e.text, n, 10) }

// plain adds a value that JSON has a form for.
func (e *encoder) plain(v any) {
	text, err := json.Marshal(v)
	e.fail(err)
	e.text = append(e.text, text...)
}

// list adds a list of count items, each of which item writes.
func (e *encoder) list(count int, item func(i int)) {
	e.write("[")
	for i := range count {
		if i > 0 {
			e.write(",")
		}
		item(i)
	}
	e.write("]")
}

// value adds any argument of a [Call].
func (e *encoder) value(v any) {
	switch v := v.(type) {
	case nil, bool, int, int64, uint64, string:
		e.plain(v)
	case float64:
		e.write(`{"float":"` + strconv.FormatFloat(v, 'g', -1, 64) + `"}`)
	case Pickle:
		e.plain(map[string]Pickle{"pickle": v})
	case *Object:
		e.object(v)
	case *ops.Buffer:
		e.buffer(v)
	case []any:
		e.list(len(v), func(i int) { e.value(v[i]) })
	case Dict:
		e.write(`{"map":`)
		e.list(len(v), func(i int) { e.value([]any{v[i].Key, v[i].Value}) })
		e.write("}")
	case map[string]any:
		var dict Dict
		for _, key := range slices.Sorted(maps.Keys(v)) {
			dict = append(dict, Entry{key, v[key]})
		}
		e.value(dict)
	default:
		e.fail(fmt.Errorf("a %T cannot be passed to Python", v))
	}
}

func (e *encoder) object(o *Object) {
	switch {
	case o.interpreter != e.interpreter:
		e.fail(ops.Errorf(ops.Stale, "the object is stale: its interpreter has ended"))
	case o.id == 0:
		e.value(Scalar(o.Value.Value))
	default:
		e.write(`{"object":`)
		e.integer(o.id)
		e.write("}")
	}
}

// buffer adds the arguments of array_of, in native/python/child/arrays.py.
func (e *encoder) buffer(b *ops.Buffer) {
	span := b.Span
	if !span.Memory.OnHost() && e.arrays == NumPy {
		e.fail(ops.Errorf(ops.Invalid,
			"NumPy cannot reach %s memory (load with arrays: torch, or allocate with memory: pinned)", span.Memory))
		return
	}
	if !span.Memory.OnHost() {
		worker.current.lentGPUMemory = true
	}
	var number, offset int64
	if span.Size > 0 {
		var err error
		number, offset, err = worker.lend(e.call, e.interpreter, span)
		e.fail(err)
	}

	e.write(`{"buffer":["` + string(e.arrays) + `",`)
	for _, n := range []int64{number, offset, span.Size} {
		e.integer(n)
		e.write(",")
	}
	e.write(`"` + string(b.DType) + `",`)
	e.list(len(b.Shape), func(i int) { e.integer(b.Shape[i]) })
	e.write("," + strconv.FormatBool(worker.onGPU(span.Memory)) + "]}")
}
