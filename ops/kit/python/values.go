package python

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	native "scenariorunner/native/python"
	"scenariorunner/ops"
)

// This file turns values into the JSON of native/python/child/values.py, and back.

// Dict is a dict whose keys keep their order.
type Dict []Entry

// Entry is a key of a [Dict], with its value.
type Entry struct {
	Key   string
	Value any
}

// tagged is a value that JSON has no form for. One field is set.
type tagged struct {
	Float  string   `json:"float,omitempty"`
	Map    [][2]any `json:"map,omitzero"`
	Object int64    `json:"object,omitempty"`
	Buffer []any    `json:"buffer,omitempty"`
	Pickle Pickle   `json:"pickle,omitempty"`
}

// encoder encodes the arguments of one request.
type encoder struct {
	call        ops.Call
	interpreter *native.Interpreter
	arrays      Arrays
	// err is the first error.
	err error
}

func newEncoder(c ops.Call, arrays Arrays) (*encoder, error) {
	p, err := worker.enter(c)
	return &encoder{call: c, interpreter: p, arrays: arrays}, err
}

func (e *encoder) fail(err error) any {
	e.err = cmp.Or(e.err, err)
	return nil
}

// encode takes any argument of a [Call].
func (e *encoder) encode(v any) any {
	switch v := v.(type) {
	case nil, bool, int, int64, uint64, string:
		return v
	case float64:
		return tagged{Float: strconv.FormatFloat(v, 'g', -1, 64)}
	case Pickle:
		return tagged{Pickle: v}
	case *Object:
		return e.encodeObject(v)
	case *ops.Buffer:
		return e.encodeBuffer(v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = e.encode(item)
		}
		return items
	case Dict:
		entries := make([][2]any, len(v))
		for i, entry := range v {
			entries[i] = [2]any{entry.Key, e.encode(entry.Value)}
		}
		return tagged{Map: entries}
	case map[string]any:
		var dict Dict
		for _, key := range slices.Sorted(maps.Keys(v)) {
			dict = append(dict, Entry{key, v[key]})
		}
		return e.encode(dict)
	default:
		return e.fail(fmt.Errorf("a %T cannot be passed to Python", v))
	}
}

func (e *encoder) encodeObject(o *Object) any {
	switch {
	case o.interpreter != e.interpreter:
		return e.fail(ops.Errorf(ops.Stale, "the object is stale: its interpreter has ended"))
	case o.id == 0:
		return e.encode(Scalar(o.Value.Value))
	default:
		return tagged{Object: o.id}
	}
}

func (e *encoder) encodeBuffer(b *ops.Buffer) any {
	span := b.Span
	if !span.Memory.OnHost() && e.arrays == NumPy {
		return e.fail(ops.Errorf(ops.Invalid,
			"NumPy cannot reach %s memory (load with arrays: torch, or allocate with memory: pinned)", span.Memory))
	}
	if !span.Memory.OnHost() {
		worker.current.lentGPUMemory = true
	}
	var number, offset int64
	if span.Size > 0 {
		var err error
		if number, offset, err = worker.lend(e.call, e.interpreter, span); err != nil {
			return e.fail(err)
		}
	}
	shape := append([]int64{}, b.Shape...) // No shape must not become null.
	return tagged{Buffer: []any{e.arrays, number, offset, span.Size, b.DType, shape, worker.onGPU(span.Memory)}}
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

// decode reads plain data.
func decode(text json.RawMessage) (ops.Data, error) {
	if string(text) == "null" {
		return ops.Data{}, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var v any
	err := decoder.Decode(&v)
	return dataOf(v), err
}

func dataOf(v any) ops.Data {
	number := func(n ops.Number) ops.Data { return ops.Data{Form: ops.NumberData, Number: n} }
	switch v := v.(type) {
	case bool:
		return number(ops.BooleanOf(v))
	case json.Number:
		if signed, err := v.Int64(); err == nil {
			return number(ops.Number{Int: signed})
		}
		unsigned, _ := strconv.ParseUint(string(v), 10, 64) // No wider number counts as plain.
		return number(ops.Number{Form: ops.Unsigned, Uint: unsigned})
	case string:
		return ops.Data{Form: ops.TextData, Text: v}
	case []any:
		list := ops.Data{Form: ops.ListData}
		for _, item := range v {
			list.Items = append(list.Items, dataOf(item))
		}
		return list
	case map[string]any:
		if text, isFloat := v["float"].(string); isFloat {
			float, _ := strconv.ParseFloat(text, 64) // Go reads all that Python's repr writes.
			return number(ops.Number{Form: ops.Floating, Float: float})
		}
		dict := ops.Data{Form: ops.MapData}
		for _, pair := range dataOf(v["map"]).Items {
			dict.Keys = append(dict.Keys, pair.Items[0].Text)
			dict.Items = append(dict.Items, pair.Items[1])
		}
		return dict
	default:
		return ops.Data{}
	}
}
