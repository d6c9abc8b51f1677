package yamleval

import (
	"fmt"
	"regexp"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/schema/grammar"
)

// falseSpace matches a key and a value that YAML has read as one text, since it does not know the space between them.
var falseSpace = regexp.MustCompile(`^[^\s:]+:([^\P{Zs} ])`)

// Describe gives a node's value for a message.
func Describe(n *yamltree.Node) string {
	switch {
	case n.Kind == yamltree.List:
		return "a list"
	case n.Kind == yamltree.Map:
		return "a map"
	case n.Value == nil:
		return "nothing"
	}
	if object, ok := n.Value.(*exprvalue.Object); ok {
		if len(object.Kinds) > 0 {
			return grammar.WithArticle(string(object.Kinds[0]))
		}
		return "a result"
	}
	// A number or a duration keeps its author's spelling.
	if _, isText := n.Value.(string); !isText && n.Text != "" {
		return n.Text
	}
	if groups := falseSpace.FindStringSubmatch(n.Text); groups != nil {
		const format = "%s (the %U after its colon only looks like a space: type it again)"
		return fmt.Sprintf(format, exprvalue.Show(n.Value), []rune(groups[1])[0])
	}
	return exprvalue.Show(n.Value)
}

// NameOf gives a handle's name for a message, as the step spells it.
func NameOf(n *yamltree.Node) string {
	if n.Text == "" {
		return "this"
	}
	return `"` + n.Text + `"`
}

// Spell gives a scalar as text. A decimal keeps the spelling of its node, which may be nil.
func Spell(v any, n *yamltree.Node) string {
	_, isDecimal := v.(float64)
	if isDecimal && n != nil && n.Value == v {
		return n.Text
	}
	text, _ := exprvalue.Text(v)
	return text
}
