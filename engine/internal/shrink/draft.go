package shrink

import (
	"errors"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"scenariorunner/engine/internal/doc"
	"scenariorunner/engine/internal/eval"
	"scenariorunner/engine/internal/expr"
	"scenariorunner/engine/internal/source"
	"scenariorunner/engine/internal/value"
	"scenariorunner/schema/form"
)

// stepID is the key that names a step's op in a draft: a scenario's root node, of one case and with no includes.
// That key comes first in its step. No key or scalar stands twice in a draft, and each stays itself through all edits.
type stepID = *doc.Node

// distinct copies a draft, so that no two places share a node.
func distinct(draft *doc.Node) *doc.Node {
	return draft.Rewrite(func(n *doc.Node) *doc.Node {
		for i, key := range n.Keys {
			n.Keys[i] = new(*key)
		}
		return new(*n)
	})
}

// without gives a draft less some entries, by their keys, and scalars.
func without(draft *doc.Node, gone ...*doc.Node) *doc.Node {
	return draft.Rewrite(func(n *doc.Node) *doc.Node {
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
func onEntries(draft *doc.Node, chosen func(stepID) bool, change func(*doc.Node) *doc.Node) *doc.Node {
	return draft.Rewrite(func(n *doc.Node) *doc.Node {
		if n.Keys != nil && chosen(n.Keys[0]) {
			return change(n)
		}
		return n
	})
}

func entry(key string, v *doc.Node) *doc.Node { return new(doc.Node).With(v, key) }

func list(items []*doc.Node) *doc.Node { return &doc.Node{Kind: doc.List, Items: items} }

// print gives a draft as a person would write it: the header in the format's order, and an op's arguments on its line.
func print(draft *doc.Node) (string, error) {
	root := &yaml.Node{Kind: yaml.MappingNode}
	for _, key := range form.Scenario.Names() {
		if n := draft.Get(key); n != nil && (n.Kind == doc.Scalar || len(n.Items) > 0) {
			spelt := n.YAML()
			if root.Content = append(root.Content, doc.Plain(key).YAML(), spelt); n.Kind == doc.Map {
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
		case op == form.Block.Name:
			unfold(args)
		case op == form.Repeat.Name:
			args.Style = 0
			unfold(args.Content[len(args.Content)-1])
		case op == form.Assert.Name && len(args.Content) == 1:
			step.Content[1] = args.Content[0]
		case op == form.Assert.Name && args.Kind == yaml.SequenceNode:
			args.Style = 0
		}
		step.Style = 0
	}
}

// literal gives a node that spells a computed value. A result in it is spelt by its name in results.
func literal(v any, results map[*value.Object]string) *doc.Node {
	return doc.FromValue(v, source.Place{}).Rewrite(func(n *doc.Node) *doc.Node {
		if object, ok := n.Value.(*value.Object); ok && results[object] != "" {
			return doc.Plain("$(" + results[object] + ")")
		} else if text, ok := n.Value.(string); ok {
			text = strings.ReplaceAll(text, "$(", "$$(")
			return &doc.Node{Text: text, Value: text, Quoted: value.Plain(text) != any(text)}
		} else if n.Kind == doc.Scalar {
			return doc.Plain(n.Text)
		}
		return n
	})
}

// reads lists what a value may read from names. Any word may be a name, as that of a handle is.
func reads(r *eval.Reader, n *doc.Node) (paths []expr.Path) {
	n.Rewrite(func(n *doc.Node) *doc.Node {
		pieces, _ := doc.Split(n.Text)
		for _, piece := range append(pieces, doc.Piece{Text: n.Text}) {
			paths = append(paths, r.Paths(doc.Plain(piece.Text))...)
		}
		return n
	})
	return paths
}
