package secret

import (
	"reflect"
)

// Hidden gives a record with [Hide] applied to each plain string in it, however deep, so that
// a field which is added later cannot be forgotten. It copies only the parts that change.
func Hidden[T any](record T) T {
	if known.Load() == nil {
		return record
	}
	hidden, _ := rewrite(reflect.ValueOf(record), "", hideUnder)
	return hidden.Interface().(T)
}

// LearnIn notes the credentials in a record's maps of variables.
func LearnIn(record any) {
	rewrite(reflect.ValueOf(record), "", func(name, value string) string {
		if name != "" {
			Learn(name, value)
		}
		return value
	})
}

// rewriter gives the new text for a string. name is the string's key if it is in a map, and else "".
type rewriter func(name, text string) string

// rewrite gives a value with its strings changed, and reports whether any string changed. The original stays as it is.
func rewrite(v reflect.Value, name string, change rewriter) (reflect.Value, bool) {
	switch v.Kind() {
	case reflect.String:
		// A named type, such as a status or an error code, holds only the runner's own words.
		if v.Type() != reflect.TypeFor[string]() {
			return v, false
		}
		if text := change(name, v.String()); text != v.String() {
			return reflect.ValueOf(text), true
		}
	case reflect.Pointer:
		if target, changed := rewrite(v.Elem(), name, change); changed {
			return copyOf(target).Addr(), true
		}
	case reflect.Interface:
		if held, changed := rewrite(v.Elem(), name, change); changed {
			return held, true
		}
	case reflect.Struct:
		return rewriteStruct(v, change)
	case reflect.Slice:
		return rewriteSlice(v, change)
	case reflect.Map:
		return rewriteMap(v, change)
	}
	return v, false
}

// copyOf gives a shallow copy that can be set.
func copyOf(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}

func rewriteStruct(v reflect.Value, change rewriter) (reflect.Value, bool) {
	copied := false
	for i := range v.NumField() {
		if !v.Field(i).CanInterface() {
			continue
		}
		field, changed := rewrite(v.Field(i), "", change)
		if !changed {
			continue
		}
		if !copied {
			v = copyOf(v)
			copied = true
		}
		v.Field(i).Set(field)
	}
	return v, copied
}

func rewriteSlice(v reflect.Value, change rewriter) (reflect.Value, bool) {
	copied := false
	for i := range v.Len() {
		item, changed := rewrite(v.Index(i), "", change)
		if !changed {
			continue
		}
		if !copied {
			v = reflect.AppendSlice(reflect.Zero(v.Type()), v)
			copied = true
		}
		v.Index(i).Set(item)
	}
	return v, copied
}

func rewriteMap(v reflect.Value, change rewriter) (reflect.Value, bool) {
	if v.Len() == 0 {
		return v, false
	}
	copied := reflect.MakeMapWithSize(v.Type(), v.Len())
	anyChanged := false
	for key, value := range v.Seq2() {
		value, changed := rewrite(value, key.String(), change)
		copied.SetMapIndex(key, value)
		if changed {
			anyChanged = true
		}
	}
	return copied, anyChanged
}
