// Package yamltree reads YAML into nodes that know their places, with anchors and
// merge keys resolved and the limits on size enforced.
package yamltree

import (
	"maps"
	"math"
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/source"
)

// Kind is the shape of a node.
type Kind uint8

// The kinds. A Broken node already has a diagnostic, so readers pass over it.
const (
	Scalar Kind = iota
	List
	Map
	Broken
)

// Node is one value of a document. It does not change, and may be shared through an alias.
type Node struct {
	Kind Kind
	// Quoted says that a scalar is text whatever it spells.
	Quoted bool
	// Exposed says that YAML may have cut an unquoted scalar short, at a comma or a comment.
	Exposed bool
	// Computed says that the node stands for an expression's result, at that expression's place.
	Computed bool
	Place    source.Place
	// Text is a scalar's spelling, and Value its meaning.
	Text  string
	Value any
	// Items holds a list's items or a map's values, and Keys that map's keys.
	Items, Keys []*Node
}

// keyIndex gives the position of each key of a map. It is the Value of a large
// map in a file, whose keys would take too long to search one by one.
type keyIndex map[string]int

func newKeyIndex(keys []*Node) keyIndex {
	positions := make(keyIndex, len(keys))
	for i, key := range keys {
		positions[key.Text] = i
	}
	return positions
}

// addEntry appends a key and its value to a map that is still being built.
func (n *Node) addEntry(key, value *Node) {
	n.Keys = append(n.Keys, key)
	n.Items = append(n.Items, value)
}

// Count gives the number of nodes, with aliases expanded.
func (n *Node) Count() int {
	count := 1 + len(n.Keys)
	for _, item := range n.Items {
		count += item.Count()
	}
	return count
}

// Get gives a map's value for a key, or nil. The map may be nil.
func (n *Node) Get(key string) *Node {
	if i := n.index(key); i >= 0 {
		return n.Items[i]
	}
	return nil
}

// Key gives the node of a map's key, or nil. The map may be nil.
func (n *Node) Key(key string) *Node {
	if i := n.index(key); i >= 0 {
		return n.Keys[i]
	}
	return nil
}

// Names lists a map's keys. The map may be nil.
func (n *Node) Names() []string {
	if n == nil {
		return nil
	}
	var names []string
	for _, key := range n.Keys {
		names = append(names, key.Text)
	}
	return names
}

// index gives the position of a map's key, or -1.
func (n *Node) index(key string) int {
	if n == nil {
		return -1
	}
	positions, indexed := n.Value.(keyIndex)
	if !indexed {
		return slices.IndexFunc(n.Keys, func(k *Node) bool { return k.Text == key })
	}
	if position, found := positions[key]; found {
		return position
	}
	return -1
}

// IsNull reports whether the node is absent or holds no value.
func (n *Node) IsNull() bool {
	return n == nil || (n.Kind == Scalar && n.Value == nil)
}

// HasExpression reports whether the node is a scalar with $( in it, still to be computed.
func (n *Node) HasExpression() bool {
	return n.Kind == Scalar && !n.Computed && strings.Contains(n.Text, "$(")
}

// HoldsExpression is HasExpression at any depth. The node may be nil.
func (n *Node) HoldsExpression() bool {
	if n == nil {
		return false
	}
	return n.HasExpression() || slices.ContainsFunc(n.Items, (*Node).HoldsExpression)
}

// Each gives the items of a list, or the node itself as a list of one. The node may be nil.
func (n *Node) Each() []*Node {
	switch {
	case n == nil:
		return nil
	case n.Kind == List:
		return n.Items
	default:
		return []*Node{n}
	}
}

// EachScalar visits the scalars at any depth of the node.
// Unless the node's path is "", each scalar gets that path, with the keys that lead to the scalar.
func (n *Node) EachScalar(path string, visit func(path string, scalar *Node)) {
	if n.Kind == Scalar {
		visit(path, n)
	}
	for i, item := range n.Items {
		if n.Kind == Map && path != "" {
			item.EachScalar(path+"."+n.Keys[i].Text, visit)
		} else {
			item.EachScalar(path, visit)
		}
	}
}

// Within gives the place of some characters of a scalar's text. It gives the place of the whole
// scalar if the file does not have that text letter for letter on one line, as with escapes.
func (n *Node) Within(offset, width int) source.Place {
	at := n.Place
	if n.Quoted {
		at.Column++
	}
	if n.Computed || !at.Starts(n.Text) {
		return n.Place
	}
	at.Column += int32(offset)
	at.Width = int32(max(width, 1))
	return at
}

// FromValue gives a computed value as a node.
func FromValue(v any, at source.Place) *Node {
	n := &Node{Computed: true, Place: at, Value: v}
	if text, ok := exprvalue.Text(v); ok {
		n.Text = text
		return n
	}
	if fields, ok := v.(map[string]any); ok {
		n.Kind = Map
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			n.addEntry(FromValue(key, at), FromValue(fields[key], at))
		}
		return n
	}
	if items, ok := exprvalue.Items(v); ok {
		n.Kind = List
		n.Items = make([]*Node, len(items))
		for i, item := range items {
			n.Items[i] = FromValue(item, at)
		}
	}
	return n
}

// JSON gives the node as a JSON Schema validator takes it.
// A scalar for which JSON has no type, such as a duration, stays text.
func (n *Node) JSON() any {
	switch n.Kind {
	case List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.JSON()
		}
		return items
	case Map:
		fields := make(map[string]any, len(n.Keys))
		for i, key := range n.Keys {
			fields[key.Text] = n.Items[i].JSON()
		}
		return fields
	}
	switch v := n.Value.(type) {
	case nil, bool, int:
		return v
	case float64:
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			return v
		}
	}
	return n.Text
}
