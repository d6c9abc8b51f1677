package python

import (
	"bytes"
	"encoding/json"
	"strconv"

	"scenariorunner/ops"
)

// decode reads plain data, in the JSON of native/python/child/values.py.
func decode(text json.RawMessage) (ops.Data, error) {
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
