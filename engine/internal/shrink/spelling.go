package shrink

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"scenariorunner/engine/internal/doc"
	"scenariorunner/engine/internal/value"
	"scenariorunner/schema/form"
)

// text gives the draft as a person would write it: the header in the format's order, and an op's arguments on its line.
func (d draft) text() (string, error) {
	root := &yaml.Node{Kind: yaml.MappingNode}
	for _, key := range form.Scenario.Names() {
		if n := d.header.Get(key); n != nil && (n.Kind == doc.Scalar || len(n.Items) > 0) {
			spelt := spell(n)
			if key == "vars" || key == "env" || key == "procs" {
				spelt.Style = 0
			}
			root.Content = append(root.Content, spell(plain(key)), spelt)
		}
	}
	root.Content = append(root.Content, spell(plain("steps")), spellSteps(d.steps))
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(root); err != nil {
		return "", err
	}
	err := encoder.Close()
	return text.String(), err
}

func spellSteps(steps []step) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, s := range steps {
		args := spell(s.args)
		switch {
		case s.args.IsNull():
			args = spell(&doc.Node{Kind: doc.Map})
		case s.op == form.Repeat:
			args.Style, args.Content = 0, append(args.Content, spell(plain("steps")), spellSteps(s.body))
		case s.op == form.Assert && s.args.Kind == doc.List:
			args.Style = 0
		}
		content := append([]*yaml.Node{spell(plain(s.op.Name)), args}, spell(s.keys).Content...)
		list.Content = append(list.Content, &yaml.Node{Kind: yaml.MappingNode, Content: content})
	}
	return list
}

func spell(n *doc.Node) *yaml.Node {
	switch {
	case n.IsNull():
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	case n.Kind == doc.Scalar && n.Quoted:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: n.Text, Style: yaml.DoubleQuotedStyle}
	case n.Kind == doc.Scalar:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: n.Text}
	}
	spelt := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	if n.Kind == doc.Map {
		spelt.Kind = yaml.MappingNode
	}
	for i, item := range n.Items {
		if n.Kind == doc.Map {
			spelt.Content = append(spelt.Content, spell(n.Keys[i]))
		}
		spelt.Content = append(spelt.Content, spell(item))
	}
	return spelt
}

// literal gives a node that spells a computed value.
func literal(v any) *doc.Node {
	return visit(slot{}, doc.FromValue(v, doc.Node{}.Place), func(_ slot, n *doc.Node) *doc.Node {
		if n.Kind != doc.Scalar || n.IsNull() {
			return n
		}
		if _, isText := n.Value.(string); isText {
			return word(strings.ReplaceAll(n.Text, "$(", "$$("))
		}
		return plain(n.Text)
	})
}

// word gives a node for text, in quotes if it would otherwise be read as something else.
func word(text string) *doc.Node {
	return &doc.Node{Text: text, Value: text, Quoted: value.Plain(text) != any(text)}
}

// size spells a whole number, in units where they fit.
func size(n int64) *doc.Node {
	for power, unit := range []string{"GiB", "MiB", "KiB"} {
		if shift := 30 - 10*power; n > 0 && n%(1<<shift) == 0 {
			return plain(fmt.Sprint(n>>shift, unit))
		}
	}
	return plain(fmt.Sprint(n))
}

var barePath = regexp.MustCompile(`^[\pL\pN_.]+$`)

// asExpression spells a value so that it can stand for a name in an expression.
func asExpression(n *doc.Node) string {
	var parts []string
	for i, item := range n.Items {
		if parts = append(parts, asExpression(item)); n.Kind == doc.Map {
			parts[i] = strconv.Quote(n.Keys[i].Text) + ": " + parts[i]
		}
	}
	if text, ok := lone(n); ok && barePath.MatchString(text) {
		return text
	} else if ok {
		return "(" + text + ")"
	}
	switch v := n.Value.(type) {
	case string:
		pieces, _ := doc.Split(v)
		for _, piece := range pieces {
			if piece.IsExpression {
				parts = append(parts, "string("+piece.Text+")")
			} else {
				parts = append(parts, strconv.Quote(piece.Text))
			}
		}
		if len(parts) <= 1 {
			return strconv.Quote(strings.ReplaceAll(v, "$$(", "$("))
		}
		return "(" + strings.Join(parts, " + ") + ")"
	case time.Duration:
		return fmt.Sprintf("duration(%q)", v)
	case bool, int, uint64, float64:
		if text := fmt.Sprint(v); !strings.HasPrefix(text, "-") {
			return text
		}
		return fmt.Sprintf("(%v)", v)
	}
	switch n.Kind {
	case doc.List:
		return "([" + strings.Join(parts, ", ") + "])"
	case doc.Map:
		return "({" + strings.Join(parts, ", ") + "})"
	default:
		return "nil"
	}
}
