package kv

import (
	"fmt"

	"scenariorunner/ops"
)

// blockItem and indexItem are what the third level of blocks and indices holds:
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

// byLayer gives an argument whose shape is such as [seq][head][…] for each of the rank's layers.
func byLayer[T blockItem | indexItem](l *layout, name, shape string, given [][][]T) ([][][][]int64, error) {
	layered := l.layered()
	wrong := fmt.Errorf("%s is %s, since the model has one layer", name, shape)
	if layered {
		wrong = fmt.Errorf("%s is [layer]%s, since the model has several layers", name, shape)
	}
	deep, flat := make([][][][]int64, len(given)), make([][][]int64, len(given))
	for i, rows := range given {
		deep[i], flat[i] = make([][][]int64, len(rows)), make([][]int64, len(rows))
		for j, row := range rows {
			for _, item := range row {
				switch item := indexItem(item); {
				case item.List.Set != layered:
					return nil, wrong
				case layered:
					deep[i][j] = append(deep[i][j], item.List.Value)
				default:
					flat[i][j] = append(flat[i][j], item.Number.Value)
				}
			}
		}
	}
	if !layered {
		return [][][][]int64{flat}, nil
	}
	if int64(len(deep)) != l.layers.Count {
		return nil, fmt.Errorf("%s is [layer]%s: it lists %d layers, and the cache holds %d", name, shape, len(deep), l.layers.Count)
	}
	return deep, nil
}

// subscript spells an index of the rank's layers, where lists have one.
func (l *layout) subscript(layer int64) string {
	if !l.layered() {
		return ""
	}
	return fmt.Sprintf("[%d]", layer)
}
