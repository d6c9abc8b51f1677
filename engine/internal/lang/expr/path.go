package expr

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"unicode/utf8"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/source"
)

// Path is a name and the fields read from it, as in ws.slots.size.
type Path []Segment

// Segment is one word of a Path, at a character offset in its expression.
type Segment struct {
	Name   string
	Offset int
}

func (p Path) String() string {
	text := p[0].Name
	for _, segment := range p[1:] {
		text += "." + segment.Name
	}
	return text
}

// Resolve gives the value at the path. Its error is [ErrUnknown], or an [*Error] at the word that is wrong.
func (p Path) Resolve(names Names) (any, error) {
	var v any
	var err error
	for i, segment := range p {
		if i == 0 {
			v, err = names.Lookup(segment.Name)
		} else {
			v, err = member(v, segment.Name, p[:i].String)
		}
		if err != nil {
			width := utf8.RuneCountInString(segment.Name)
			return nil, &Error{Offset: segment.Offset, Width: width, Message: err.Error(), cause: err}
		}
		if _, unknown := v.(exprvalue.Unknown); unknown {
			return nil, ErrUnknown
		}
	}
	return v, nil
}

// member reads a field of a map or a result, or an item of a list. containerName is called only for a message.
func member(container, key any, containerName func() string) (any, error) {
	if fields, ok := exprvalue.Fields(container); ok {
		name, _ := exprvalue.Text(key)
		if _, has := fields[name]; !has {
			return nil, noSuchField(fields, name, containerName)
		}
		return readField(container, name)
	}
	if hole, ok := container.(exprvalue.Hole); ok {
		return nil, fmt.Errorf("this item has no value: %s", hole)
	}
	if _, isName := key.(string); isName {
		return nil, fmt.Errorf("%s has no field %s: it is not a map or a result", containerName(), exprvalue.Show(key))
	}
	list := reflect.ValueOf(container)
	if list.Kind() != reflect.Slice {
		return nil, fmt.Errorf("%s is not a list", containerName())
	}
	return readItem(list, key)
}

func noSuchField(fields map[string]any, name string, containerName func() string) error {
	// Showing a large map, or searching its keys for a suggestion, would be work that no budget pays for.
	if len(fields) > source.MostKnown {
		return fmt.Errorf("a map of %d has no field %q", len(fields), name)
	}
	hint := source.Suggest(name, slices.Collect(maps.Keys(fields)))
	return fmt.Errorf("%s has no field %q%s", containerName(), name, hint)
}

// readField reads a field of a map or a result. It gives nil for a field that is absent.
func readField(container any, name string) (any, error) {
	fields, _ := exprvalue.Fields(container)
	v, has := fields[name]
	if !has {
		return nil, nil
	}
	exprvalue.NoteRead(container, name)
	if cut, ok := v.(exprvalue.Cut); ok {
		return nil, cut
	}
	return v, nil
}

// readItem reads an item of a list. A negative index counts from the end.
func readItem(list reflect.Value, key any) (any, error) {
	length := int64(list.Len())
	index, err := exprvalue.Integer(key)
	if err != nil || index >= length || index < -length {
		return nil, fmt.Errorf("a list of %d has no item %s", length, exprvalue.Show(key))
	}
	if index < 0 {
		index += length
	}
	item := list.Index(int(index)).Interface()
	if hole, ok := item.(exprvalue.Hole); ok {
		return nil, fmt.Errorf("item %d has no value: %s", index, hole)
	}
	return item, nil
}
