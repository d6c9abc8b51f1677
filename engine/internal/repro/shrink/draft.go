package shrink

import (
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

// A draft is the root node of a scenario that has one case and no includes.
// No key or scalar node stands twice in a draft, and each keeps its identity through all edits.

// stepID identifies a step of a draft. It is the key that names the step's op, which comes first in the step.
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

// without gives a draft without some nodes. Each is a scalar, or a key that stands for its whole entry.
func without(draft *yamltree.Node, gone ...*yamltree.Node) *yamltree.Node {
	return draft.Rewrite(func(n *yamltree.Node) *yamltree.Node {
		if slices.Contains(gone, n) {
			return nil
		}
		for _, key := range n.Keys {
			if slices.Contains(gone, key) {
				n = n.With(nil, key.Text)
			}
		}
		return n
	})
}

// changeSteps gives a draft with the chosen steps changed. A step that changes to nil is dropped.
func changeSteps(
	draft *yamltree.Node, chosen func(stepID) bool, change func(step *yamltree.Node) *yamltree.Node,
) *yamltree.Node {
	return draft.Rewrite(func(n *yamltree.Node) *yamltree.Node {
		if len(n.Keys) > 0 && chosen(n.Keys[0]) {
			return change(n)
		}
		return n
	})
}

// withoutSteps gives a draft without some steps.
func withoutSteps(draft *yamltree.Node, gone stepSet) *yamltree.Node {
	return changeSteps(draft, gone.has, func(*yamltree.Node) *yamltree.Node { return nil })
}

// entry gives a map with one entry.
func entry(key string, v *yamltree.Node) *yamltree.Node { return new(yamltree.Node).With(v, key) }

func list(items []*yamltree.Node) *yamltree.Node {
	return &yamltree.Node{Kind: yamltree.List, Items: items}
}

func let(name string, v *yamltree.Node) *yamltree.Node {
	return entry(grammar.Let.Name, entry(name, v))
}

// namedBlock gives a block with an `as`, so that its names may hide the names around it.
func namedBlock(name string, body []*yamltree.Node) *yamltree.Node {
	return entry(grammar.Block.Name, list(body)).With(yamltree.Plain(name), "as")
}

// keysOf gives the keys of a map, which may be nil.
func keysOf(n *yamltree.Node) []*yamltree.Node {
	if n == nil {
		return nil
	}
	return n.Keys
}

// valuesOf gives the values of a map or a list, which may be nil.
func valuesOf(n *yamltree.Node) []*yamltree.Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// visit calls a function for a node and for each value within it, the innermost first.
func visit(n *yamltree.Node, do func(*yamltree.Node)) {
	for _, item := range n.Items {
		visit(item, do)
	}
	do(n)
}

// match pairs the keys and the values of two nodes that have the same shape.
func match(a, b *yamltree.Node, pair func(a, b *yamltree.Node)) {
	pair(a, b)
	for i, item := range a.Items {
		if a.Kind == yamltree.List {
			match(item, b.Items[i], pair)
			continue
		}
		key := a.Keys[i]
		pair(key, b.Key(key.Text))
		match(item, b.Get(key.Text), pair)
	}
}

// literal gives a node that spells a computed value.
func literal(v any) *yamltree.Node { return literalWithResults(v, nil) }

// literalWithResults is literal for a value that may hold steps' results. It spells each result by its name.
func literalWithResults(v any, names map[*exprvalue.Object]string) *yamltree.Node {
	return yamltree.FromValue(v, source.Place{}).Rewrite(func(n *yamltree.Node) *yamltree.Node {
		switch value := n.Value.(type) {
		case *exprvalue.Object:
			if name := names[exprvalue.Original(value)]; name != "" {
				return yamltree.Plain("$(" + name + ")")
			}
		case string:
			text := strings.ReplaceAll(value, "$(", "$$(")
			return &yamltree.Node{Text: text, Value: text, Quoted: exprvalue.Plain(text) != any(text)}
		}
		if n.Kind == yamltree.Scalar {
			return yamltree.Plain(n.Text)
		}
		return n
	})
}

// reads lists the paths that a value may read. Any word may be a name, as the name of a handle is.
func reads(r *yamleval.Reader, value *yamltree.Node) []expr.Path {
	var paths []expr.Path
	visit(value, func(n *yamltree.Node) {
		pieces, _ := yamltree.Split(n.Text)
		for _, piece := range append(pieces, yamltree.Piece{Text: n.Text}) {
			paths = append(paths, r.Paths(yamltree.Plain(piece.Text))...)
		}
	})
	return paths
}

// format gives a draft as a person would write it: the header in the format's order, and an op's arguments on its line.
func format(draft *yamltree.Node) (string, error) {
	root := &yaml.Node{Kind: yaml.MappingNode}
	for _, key := range grammar.Scenario.Names() {
		value := draft.Get(key)
		if value == nil || value.Kind != yamltree.Scalar && len(value.Items) == 0 {
			continue
		}
		spelt := value.YAML()
		if value.Kind == yamltree.Map {
			spelt.Style = blockStyle
		}
		if key == "steps" {
			unfold(spelt)
		}
		root.Content = append(root.Content, yamltree.Plain(key).YAML(), spelt)
	}

	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(root); err != nil {
		return "", err
	}
	err := encoder.Close()
	return text.String(), err
}

// blockStyle puts each item of a list or a map on a line of its own.
const blockStyle yaml.Style = 0

// unfold puts each step of a list, and each key of a step, on a line of its own.
func unfold(steps *yaml.Node) {
	steps.Style = blockStyle
	for _, step := range steps.Content {
		step.Style = blockStyle
		op, args := step.Content[0].Value, step.Content[1]
		switch {
		case op == grammar.Block.Name:
			unfold(args)
		case op == grammar.Repeat.Name:
			args.Style = blockStyle
			unfold(args.Content[len(args.Content)-1]) // In a draft, a repeat's steps come last.
		case op == grammar.Assert.Name && len(args.Content) == 1:
			step.Content[1] = args.Content[0]
		case op == grammar.Assert.Name && args.Kind == yaml.SequenceNode:
			args.Style = blockStyle
		}
	}
}
