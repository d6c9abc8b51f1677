package yamltree

import (
	"slices"

	"gopkg.in/yaml.v3"

	"scenariorunner/engine/internal/lang/exprvalue"
)

// Plain gives the node that text would be, unquoted in a file.
func Plain(text string) *Node {
	return &Node{Text: text, Value: exprvalue.Plain(text)}
}

// With gives a copy of a map that has the value at a path of keys. A nil value removes the last key of the path.
// The map may be nil.
func (n *Node) With(value *Node, path ...string) *Node {
	key := path[0]
	if len(path) > 1 {
		value = n.Get(key).With(value, path[1:]...)
	}
	changed := &Node{Kind: Map}
	if n != nil {
		changed.Keys = slices.Clone(n.Keys)
		changed.Items = slices.Clone(n.Items)
	}
	i := n.index(key)
	switch {
	case i >= 0 && value == nil:
		changed.Keys = slices.Delete(changed.Keys, i, i+1)
		changed.Items = slices.Delete(changed.Items, i, i+1)
	case i >= 0:
		changed.Items[i] = value
	case value != nil:
		changed.addEntry(Plain(key), value)
	}
	return changed
}

// Rewrite applies change to each value in a node, the innermost first, and gives the new node. If change
// gives nil, that value is removed. Maps and lists are copied before change sees them; scalars and keys are not.
func (n *Node) Rewrite(change func(*Node) *Node) *Node {
	if n.Kind == Scalar {
		return change(n)
	}
	copied := &Node{Kind: n.Kind}
	for i, item := range n.Items {
		changed := item.Rewrite(change)
		if changed == nil {
			continue
		}
		if n.Kind == Map {
			copied.Keys = append(copied.Keys, n.Keys[i])
		}
		copied.Items = append(copied.Items, changed)
	}
	return change(copied)
}

// YAML gives the node in the form that an encoder takes. The encoder writes it on one line.
func (n *Node) YAML() *yaml.Node {
	switch {
	case n.IsNull():
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	case n.Kind == Scalar && n.Quoted:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: n.Text, Style: yaml.DoubleQuotedStyle}
	case n.Kind == Scalar:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: n.Text}
	}
	container := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	if n.Kind == Map {
		container.Kind = yaml.MappingNode
	}
	for i, item := range n.Items {
		if n.Kind == Map {
			container.Content = append(container.Content, n.Keys[i].YAML())
		}
		container.Content = append(container.Content, item.YAML())
	}
	return container
}
