// Package exprvalue holds the values that expressions compute with, and reads the
// spellings of numbers, sizes and durations.
//
// A value is nil, a bool, an int, a uint64 above the largest int, a float64, a
// string, a time.Duration, a []any, a map[string]any, an [*Object], a [Hole],
// a [Cut] or [Unknown].
package exprvalue

import (
	"fmt"
	"reflect"
	"strconv"
	"time"

	"scenariorunner/engine/internal/lifetime"
	"scenariorunner/ops"
)

// Unknown stands, while a file is checked, for a value that only a run can give.
type Unknown struct{}

// Hole stands in a list of results for an item that did not run. Its text is the reason.
type Hole string

// Cut stands in a result for a text that was too long to keep. It holds the field's name.
// Reading the field gives the Cut as an error.
type Cut string

func (c Cut) Error() string {
	return fmt.Sprintf("%s was too long to keep whole, so it cannot be read: "+
		"read tail for its end, or have a program search all of it", string(c))
}

// Object is a step's result, or the `host` record.
type Object struct {
	Fields map[string]any
	// Kinds is empty unless the object is a handle. Before a run, Handle has only
	// its Kind, and its Proc if that is known.
	Kinds  []ops.Kind
	Handle ops.Handle
	// Life is set while a file is checked.
	Life *lifetime.Life
	// Foreseen is the stand-in for the handle's resource, if the check has made one.
	Foreseen ops.Resource
	// Samples is set while a file is checked. For each field that is a list of handles
	// of unknown length, it holds an object that stands for any of the items.
	Samples map[string]*Object
	// Steps maps each name of a block to the ids of the steps that define it, if the walk is recorded.
	Steps map[string][]int
	// OnRead, if set, is told of each field that a scenario reads.
	OnRead func(field string)

	// word and original are set by [WithWord].
	word     string
	original *Object
}

// WithWord gives a result that also serves as text: the word by which a list names it.
func WithWord(result *Object, word string) *Object {
	named := *result
	named.word = word
	named.original = Original(result)
	return &named
}

// Original gives the result as its step made it, without any word.
func Original(result *Object) *Object {
	if result.original != nil {
		return result.original
	}
	return result
}

// Word gives the word of a result from [WithWord], and any other value unchanged.
func Word(v any) any {
	if object, ok := v.(*Object); ok && object.word != "" {
		return object.word
	}
	return v
}

// NoteRead tells an object that a scenario reads one of its fields. Any other value is left alone.
func NoteRead(v any, field string) {
	if object, ok := v.(*Object); ok && object.OnRead != nil {
		object.OnRead(field)
	}
}

// Define adds a name of a block, with the steps that define it.
func (o *Object) Define(name string, v any, steps []int) {
	o.Fields[name] = v
	if steps == nil {
		return
	}
	if o.Steps == nil {
		o.Steps = map[string][]int{}
	}
	o.Steps[name] = steps
}

// Fields gives the fields of a map or an object.
func Fields(v any) (map[string]any, bool) {
	if object, ok := v.(*Object); ok {
		return object.Fields, true
	}
	fields, ok := v.(map[string]any)
	return fields, ok
}

// Items gives the items of a list. Expressions make lists of several Go types.
func Items(v any) ([]any, bool) {
	if items, ok := v.([]any); ok {
		return items, true
	}
	list := reflect.ValueOf(v)
	if list.Kind() != reflect.Slice {
		return nil, false
	}
	items := make([]any, list.Len())
	for i := range items {
		items[i] = list.Index(i).Interface()
	}
	return items, true
}

// Text gives a scalar as it is spliced into text. It reports false for null and for all values that are not scalars.
func Text(v any) (string, bool) {
	switch v := Word(v).(type) {
	case string:
		return v, true
	case int:
		return strconv.Itoa(v), true
	case float64:
		if n, err := Integer(v); err == nil {
			return strconv.FormatInt(n, 10), true
		}
		return strconv.FormatFloat(v, 'g', -1, 64), true
	case time.Duration:
		return durationText(v), true
	case bool, uint64:
		return fmt.Sprint(v), true
	default:
		return "", false
	}
}
