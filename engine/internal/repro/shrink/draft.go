package shrink

import (
	"errors"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"scenariorunner/engine/internal/lang/expr"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/schema/grammar"
)

// stepID is the key that names a step's op in a draft: a scenario's root node, of one case and with no includes.
// That key comes first in its step. No key or scalar stands twice in a draft, and each stays itself through all edits.
type stepID = *yamltree.Node

// distinct copies a draft, so that no two places share a node.
func distinct(draft *yamltree.Node) *yamltree.Node {
	return draft.Rewrite(func(n *yamltree.Node) *yamltree.Node {
		for i, key := range n.Keys {
			n.Keys[i] = new(*key)
		}
		return new(*n)
	})
}

// without gives a draft less some entries, by their keys, and scalars.
func without(draft *yamltree.Node, gone ...*yamltree.Node) *yamltree.Node {
	return draft.Rewrite(func(n *yamltree.Node) *yamltree.Node {
		for _, key := range n.Keys {
			if slices.Contains(gone, key) {
				n = n.With(nil, key.Text)
			}
		}
		if slices.Contains(gone, n) {
			return nil
		}
		return n
	})
}

// onEntries gives a draft with each map changed that starts with a chosen key, as a step does with its id.
func onEntries(draft *yamltree.Node, chosen func(stepID) bool, change func(*yamltree.Node) *yamltree.Node) *yamltree.Node {
	return draft.Rewrite(func(n *yamltree.Node) *yamltree.Node {
		if n.Keys != nil && chosen(n.Keys[0]) {
			return change(n)
		}
		return n
	})
}

func entry(key string, v *yamltree.Node) *yamltree.Node { return new(yamltree.Node).With(v, key) }

func list(items []*yamltree.Node) *yamltree.Node {
	return &yamltree.Node{Kind: yamltree.List, Items: items}
}

// print gives a draft as a person would write it: the header in the format's order, and an op's arguments on its line.
func print(draft *yamltree.Node) (string, error) {
	root := &yaml.Node{Kind: yaml.MappingNode}
	for _, key := range grammar.Scenario.Names() {
		if n := draft.Get(key); n != nil && (n.Kind == yamltree.Scalar || len(n.Items) > 0) {
			spelt := n.YAML()
			if root.Content = append(root.Content, yamltree.Plain(key).YAML(), spelt); n.Kind == yamltree.Map {
				spelt.Style = 0
			}
		}
	}
	unfold(root.Content[len(root.Content)-1])
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(root), encoder.Close())
	return text.String(), err
}

func unfold(steps *yaml.Node) {
	steps.Style = 0
	for _, step := range steps.Content {
		switch op, args := step.Content[0].Value, step.Content[1]; {
		case op == grammar.Block.Name:
			unfold(args)
		case op == grammar.Repeat.Name:
			args.Style = 0
			unfold(args.Content[len(args.Content)-1])
		case op == grammar.Assert.Name && len(args.Content) == 1:
			step.Content[1] = args.Content[0]
		case op == grammar.Assert.Name && args.Kind == yaml.SequenceNode:
			args.Style = 0
		}
		step.Style = 0
	}
}

// literal gives a node that spells a computed value. A result in it is spelt by its name in results.
func literal(v any, results map[*exprvalue.Object]string) *yamltree.Node {
	return yamltree.FromValue(v, source.Place{}).Rewrite(func(n *yamltree.Node) *yamltree.Node {
		if object, ok := n.Value.(*exprvalue.Object); ok && results[exprvalue.Original(object)] != "" {
			return yamltree.Plain("$(" + results[exprvalue.Original(object)] + ")")
		} else if text, ok := n.Value.(string); ok {
			text = strings.ReplaceAll(text, "$(", "$$(")
			return &yamltree.Node{Text: text, Value: text, Quoted: exprvalue.Plain(text) != any(text)}
		} else if n.Kind == yamltree.Scalar {
			return yamltree.Plain(n.Text)
		}
		return n
	})
}

// reads lists what a value may read from names. Any word may be a name, as that of a handle is.
func reads(r *yamleval.Reader, n *yamltree.Node) (paths []expr.Path) {
	n.Rewrite(func(n *yamltree.Node) *yamltree.Node {
		pieces, _ := yamltree.Split(n.Text)
		for _, piece := range append(pieces, yamltree.Piece{Text: n.Text}) {
			paths = append(paths, r.Paths(yamltree.Plain(piece.Text))...)
		}
		return n
	})
	return paths
}
