package check

import (
	"bytes"
	"slices"
	"testing"

	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"
)

// oddities are values of every kind, each wrong in most places.
const oddities = `[
  null, "", " ", 0, -1, 1.5, .nan, 9223372036854775807, 18446744073709551615, 2m, true,
  word, main, host, a.b, _part.yaml,
  [], [[]], [null], [a, b], [{}], [0, 9223372036854775807],
  {}, {a: 1}, {name: {}}, {from: 1}, {steps: []}, {file: 1}, {<<: 1},
  $(), $(, $(nil), $(host), $(host.gpus), "$([])", "$([host])", "$({})", "$({a: host})", "$({file: 'x'})",
  $(1..3), $(1 / 0), x$(host), "$(groupBy([1], #))", "$(toPairs({a: 1}))", "$(b'x')",
  !tag x, as, if, proc, error, expect, repeat, include, assert, steps, with]`

func descendants(n *yaml.Node) []*yaml.Node {
	var all []*yaml.Node
	for _, child := range n.Content {
		all = append(all, child)
		all = append(all, descendants(child)...)
	}
	return all
}

// drawNode picks a node. Multiplying spreads the draws, which favour small numbers.
func drawNode(t *rapid.T, among []*yaml.Node) *yaml.Node {
	return among[rapid.Uint32().Draw(t, "node")*7919%uint32(len(among))]
}

// A fuzzer's bytes seldom get past the parser. Here whole keys and values of sound scenarios are swapped.
func TestNoTypoUpsetsTheCheck(t *testing.T) {
	r := newRig(t)
	var odd yaml.Node
	if err := yaml.Unmarshal([]byte(oddities), &odd); err != nil {
		t.Fatal(err)
	}
	isCollection := func(n *yaml.Node) bool { return n.Kind != yaml.ScalarNode }
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			seed := r.seeds[rapid.IntRange(0, len(r.seeds)-1).Draw(t, "file")]
			var root yaml.Node
			if err := yaml.NewDecoder(bytes.NewReader(seed)).Decode(&root); err != nil {
				t.Fatal(err)
			}
			nodes := descendants(root.Content[0])
			words := slices.DeleteFunc(slices.Clone(nodes), isCollection)
			*drawNode(t, nodes) = *drawNode(t, odd.Content[0].Content)
			if rapid.Bool().Draw(t, "a word in the wrong place") {
				*drawNode(t, words) = *drawNode(t, words)
			}
			if text, err := yaml.Marshal(&root); err == nil {
				r.check(t, text)
			}
		}
	})
}
