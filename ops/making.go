package ops

import (
	"reflect"
	"strings"
)

// Making is the step that has made a cache. A family reads it by the names that scenarios use,
// so it need not import the family whose op that was.
type Making struct {
	// Args and Result point to the op's structs.
	Args, Result any
}

// Argument gives the value of an argument, such as "shard.tp", or nil if the step left it out.
func (m Making) Argument(path string) any { return follow(reflect.ValueOf(m.Args).Elem(), "arg", path) }

// Field gives a field of the result, such as "strides.block", or nil if it is absent.
func (m Making) Field(path string) any {
	return follow(reflect.ValueOf(m.Result).Elem(), "result", path)
}

// follow goes down a path of names, through the fields that have them under a tag.
func follow(value reflect.Value, tag, path string) any {
	for name := range strings.SplitSeq(path, ".") {
		value = fieldTagged(value, tag, name)
		if !value.IsValid() {
			return nil
		}
		if isOpt := strings.HasPrefix(value.Type().Name(), "Opt["); isOpt {
			if !value.FieldByName("Set").Bool() {
				return nil
			}
			value = value.FieldByName("Value")
		}
	}
	return value.Interface()
}

func fieldTagged(record reflect.Value, tag, name string) reflect.Value {
	for _, field := range reflect.VisibleFields(record.Type()) {
		if field.Tag.Get(tag) == name {
			return record.FieldByIndex(field.Index)
		}
	}
	return reflect.Value{}
}
