package kv

import (
	"fmt"

	"scenariorunner/ops"
)

// blockItem and indexItem are the items at the third level of the arguments blocks and indices:
// a number or, where the argument has a leading [layer], a list.
type (
	blockItem struct {
		Number ops.Opt[int64]   `or:"" min:"-2147483648" max:"4294967295"`
		List   ops.Opt[[]int64] `or:"" min:"-2147483648" max:"4294967295"`
	}
	indexItem struct {
		Number ops.Opt[int64]   `or:"" min:"-9223372036854775808"`
		List   ops.Opt[[]int64] `or:"" min:"-9223372036854775808"`
	}
)

// byLayer gives an argument with a leading [layer], whether or not the model has several layers.
// Messages call the argument name, and spell the shape of one layer as shape, such as "[seq][head][…]".
func byLayer[T blockItem | indexItem](l *layout, name, shape string, given [][][]T) ([][][][]int64, error) {
	if !l.layered() {
		onlyLayer, ok := unwrap(given, func(item indexItem) ops.Opt[int64] { return item.Number })
		if !ok {
			return nil, fmt.Errorf("%s is %s, since the model has one layer", name, shape)
		}
		return [][][][]int64{onlyLayer}, nil
	}
	layers, ok := unwrap(given, func(item indexItem) ops.Opt[[]int64] { return item.List })
	if !ok {
		return nil, fmt.Errorf("%s is [layer]%s, since the model has several layers", name, shape)
	}
	if int64(len(layers)) != l.layers.Count {
		return nil, fmt.Errorf("%s is [layer]%s: it lists %d layers, and the cache holds %d",
			name, shape, len(layers), l.layers.Count)
	}
	return layers, nil
}

// unwrap replaces each item with one of its two fields. It reports false if an item lacks that field.
func unwrap[T blockItem | indexItem, V any](given [][][]T, field func(indexItem) ops.Opt[V]) ([][][]V, bool) {
	values := make([][][]V, len(given))
	for i, lists := range given {
		values[i] = make([][]V, len(lists))
		for j, items := range lists {
			for _, item := range items {
				value := field(indexItem(item))
				if !value.Set {
					return nil, false
				}
				values[i][j] = append(values[i][j], value.Value)
			}
		}
	}
	return values, true
}

// subscript spells a layer as an index in a message, or gives "" if the model's lists have no [layer].
func (l *layout) subscript(layer int64) string {
	if !l.layered() {
		return ""
	}
	return fmt.Sprintf("[%d]", layer)
}
