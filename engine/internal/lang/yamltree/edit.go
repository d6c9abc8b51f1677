package yamltree

import (
	"slices"

	"gopkg.in/yaml.v3"

	"scenariorunner/engine/internal/lang/exprvalue"
)

// Plain gives the node that text would be, unquoted in a file.
func Plain(text string) *Node { return &Node{Text: text, Value: exprvalue.Plain(text)} }

// Names lists a map's keys. The node may be nil.
func (n *Node) Names() (names []string) {
	for i := 0; n != nil && i < len(n.Keys); i++ {
		names = append(names, n.Keys[i].Text)
	}
	return names
}

// With gives a map with a value at a path of keys, or without that key for nil. The node may be nil.
func (n *Node) With(v *Node, path ...string) *Node {
	if len(path) > 1 {
		v = n.Get(path[0]).With(v, path[1:]...)
	}
	changed := &Node{Kind: Map}
	if n != nil {
		changed.Keys, changed.Items = slices.Clone(n.Keys), slices.Clone(n.Items)
	}
	switch i := n.index(path[0]); {
	case i >= 0 && v == nil:
		changed.Keys, changed.Items = slices.Delete(changed.Keys, i, i+1), slices.Delete(changed.Items, i, i+1)
	case i >= 0:
		changed.Items[i] = v
	case v != nil:
		changed.Keys, changed.Items = append(changed.Keys, Plain(path[0])), append(changed.Items, v)
	}
	return changed
}

// Rewrite gives a node with each of its values changed, the innermost first. For nil, a value goes.
// Maps and lists are copied before change sees them; scalars and keys are not.
func (n *Node) Rewrite(change func(*Node) *Node) *Node {
	if n.Kind == Scalar {
		return change(n)
	}
	copied := &Node{Kind: n.Kind}
	for i, item := range n.Items {
		if item = item.Rewrite(change); item == nil {
			continue
		} else if copied.Items = append(copied.Items, item); n.Kind == Map {
			copied.Keys = append(copied.Keys, n.Keys[i])
		}
	}
	return change(copied)
}

// YAML gives the node for an encoder, on one line.
func (n *Node) YAML() *yaml.Node {
	switch {
	case n.IsNull():
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	case n.Kind == Scalar && n.Quoted:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: n.Text, Style: yaml.DoubleQuotedStyle}
	case n.Kind == Scalar:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: n.Text}
	}
	spelt := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	if n.Kind == Map {
		spelt.Kind = yaml.MappingNode
	}
	for i, item := range n.Items {
		if n.Kind == Map {
			spelt.Content = append(spelt.Content, n.Keys[i].YAML())
		}
		spelt.Content = append(spelt.Content, item.YAML())
	}
	return spelt
}
