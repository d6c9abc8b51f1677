package yamltree

import (
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/source"
)

// The limits on a file's structure.
const (
	MaxDepth = 100
	// MaxValues counts an alias as all that it stands for.
	MaxValues = 200_000
)

// Parse gives the documents of a file that are not empty. After an error, it
// gives as much as can still be checked.
func Parse(file *source.File, diagnostics *source.Diagnostics) []*Node {
	if !admissible(file, diagnostics) {
		return nil
	}
	raw, err := decode(file.Text)
	if err != nil {
		explainSyntax(file, err, diagnostics)
		return nil
	}
	c := converter{file: file, diagnostics: diagnostics, anchored: map[*yaml.Node]*converted{}, plain: map[string]*Node{}}
	c.bangs = strings.Contains(file.Text, "! ") || strings.Contains(file.Text, "!\n")
	var documents []*Node
	for _, document := range raw {
		if root := c.convert(document.Content[0], 1, false); !root.IsNull() {
			documents = append(documents, root)
		}
	}
	if c.pastLimit {
		return nil
	}
	return documents
}

func decode(text string) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		document := new(yaml.Node)
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
}

// admissible refuses, before the YAML parser spends memory on it, a file that is too large or not text.
func admissible(file *source.File, diagnostics *source.Diagnostics) bool {
	if len(file.Text) > source.MaxScenarioBytes {
		diagnostics.Addf(file.At(1, 1), "the file is larger than the limit of %d MiB: keep bulk data in files of its own, with fill: {file: …}", source.MaxScenarioBytes>>20)
		return false
	}
	marks := 0
	for _, mark := range []string{",", ":", "[", "{", "- ", "-\n", "? "} {
		marks += strings.Count(file.Text, mark)
	}
	if marks > MaxValues {
		diagnostics.Addf(file.At(1, 1), "the file has more than the limit of %d values", MaxValues)
		return false
	}
	if utf8.ValidString(file.Text) && !strings.Contains(file.Text, "\x00") {
		return true
	}
	for i, line := range file.Lines() {
		if at := strings.IndexAny(line, "\x00\uFFFD"); at >= 0 {
			diagnostics.Addf(file.At(i+1, utf8.RuneCountInString(line[:at])+1), "the file is not UTF-8 text: save it as UTF-8, or as UTF-16 with a byte order mark")
			break
		}
	}
	return false
}

type converter struct {
	file        *source.File
	diagnostics *source.Diagnostics
	// bangs says that there may be a lone "!", which the parser drops without a trace.
	bangs bool
	// plain holds the first unquoted scalar of each spelling, whose text and value the others share.
	plain map[string]*Node
	// anchored holds nil for an anchor whose value is still being converted.
	anchored  map[*yaml.Node]*converted
	values    int
	deepest   int
	pastLimit bool
}

type converted struct {
	node           *Node
	values, height int
}

func (c *converter) broken(at source.Place, format string, args ...any) *Node {
	c.diagnostics.Addf(at, format, args...)
	return &Node{Kind: Broken, Place: at}
}

// count adds values that reach down to a depth, and reports whether the file is still within the limits.
func (c *converter) count(at source.Place, values, depth int) bool {
	c.values, c.deepest = c.values+values, max(c.deepest, depth)
	switch {
	case c.pastLimit:
	case c.values > MaxValues:
		c.diagnostics.Addf(at, "with its aliases expanded, the file has more than the limit of %d values", MaxValues)
	case depth > MaxDepth:
		c.diagnostics.Addf(at, "values are nested deeper than the limit of %d", MaxDepth)
	default:
		return true
	}
	c.pastLimit = true
	return false
}

func (c *converter) convert(raw *yaml.Node, depth int, inFlow bool) *Node {
	at := c.file.At(raw.Line, raw.Column)
	if raw.Kind == yaml.AliasNode {
		target := c.anchored[raw.Alias]
		if target == nil {
			return c.broken(at, "the alias *%s stands inside its own anchor", raw.Value)
		}
		c.count(at, target.values, depth+target.height)
		return target.node
	}
	if raw.Anchor == "" {
		return c.convertValue(raw, at, depth, inFlow)
	}
	valuesBefore, deepestBefore := c.values, c.deepest
	c.deepest = depth
	n := c.convertValue(raw, at, depth, inFlow)
	c.anchored[raw] = &converted{n, c.values - valuesBefore, c.deepest - depth}
	c.deepest = max(c.deepest, deepestBefore)
	return n
}

func (c *converter) convertValue(raw *yaml.Node, at source.Place, depth int, inFlow bool) *Node {
	if !c.count(at, 1+len(raw.Value)/64, depth) {
		return &Node{Kind: Broken, Place: at}
	}
	if raw.Style&yaml.TaggedStyle != 0 || c.bangs && at.Starts("! ") {
		return c.broken(at, `YAML takes "!" for a tag, and tags are refused: put the expression in quotes, or write "not"`)
	}
	if raw.Kind == yaml.ScalarNode {
		return c.scalar(raw, at, inFlow)
	}
	flow := raw.Style&yaml.FlowStyle != 0
	children := make([]*Node, len(raw.Content))
	for i, child := range raw.Content {
		children[i] = c.convert(child, depth+1, flow)
		if flow && children[i].Kind == Broken {
			return children[i] // What follows is the rest of an expression, cut at its commas.
		}
	}
	if raw.Kind == yaml.SequenceNode {
		return &Node{Kind: List, Place: at, Items: children}
	}
	return c.mapping(children, at)
}

func (c *converter) scalar(raw *yaml.Node, at source.Place, inFlow bool) *Node {
	n := &Node{Place: at, Text: raw.Value, Quoted: raw.Style != 0}
	n.Place.Width = int32(utf8.RuneCountInString(n.Text))
	if n.Quoted {
		n.Value = n.Text
		n.Place.Width += 2
		return n
	}
	if first := c.plain[n.Text]; first != nil {
		n.Text, n.Value = first.Text, first.Value
	} else {
		n.Value, c.plain[n.Text] = exprvalue.Plain(n.Text), n
	}
	if n.Exposed = inFlow || raw.LineComment != ""; n.Exposed && n.HasExpression() {
		if _, closed := Split(n.Text); !closed {
			return c.broken(n.Place, "this $( is not closed: "+QuotesHint)
		}
	}
	return n
}

func (c *converter) mapping(children []*Node, at source.Place) *Node {
	n := &Node{Kind: Map, Place: at}
	seen := make(map[string]*Node, len(children)/2)
	var merged []*Node
	for i := 0; i+1 < len(children); i += 2 {
		key, item := children[i], children[i+1]
		switch {
		case key.Kind == Broken:
		case key.Kind != Scalar:
			return c.broken(key.Place, "a key must be a word (an expression is written $(…), not {{…}})")
		case key.Text == "<<" && !key.Quoted:
			merged = append(merged, item.Each()...)
		case seen[key.Text] != nil:
			c.diagnostics.Addf(key.Place, "the key %q stands twice: it is also at line %d", key.Text, seen[key.Text].Place.Line)
		default:
			seen[key.Text] = key
			n.Keys, n.Items = append(n.Keys, key), append(n.Items, item)
		}
	}
	for _, other := range merged {
		if c.pastLimit {
			break
		}
		if other.Kind != Map && other.Kind != Broken {
			c.diagnostics.Addf(other.Place, "<< merges a map, or a list of maps")
		}
		for i, key := range other.Keys {
			if seen[key.Text] == nil {
				seen[key.Text] = key
				n.Keys, n.Items = append(n.Keys, key), append(n.Items, other.Items[i])
			}
		}
	}
	if len(n.Keys) > 16 {
		byKey := make(keyIndex, len(n.Keys))
		for i, key := range n.Keys {
			byKey[key.Text] = i + 1
		}
		n.Value = byKey
	}
	return n
}
