package yamltree

import (
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/source"
)

const (
	// bytesPerValue is the length of text for which a scalar counts as one more value.
	bytesPerValue = 64
	// mostKeysSearched is the size of the largest map that gets no [keyIndex].
	mostKeysSearched = 16
)

// converter turns the YAML parser's nodes of one file into our nodes.
type converter struct {
	file        *source.File
	diagnostics *source.Diagnostics
	// mayHaveLoneTag says that the file may have a lone "!", which the parser drops without a trace.
	// Only then are the lines searched for it, since a file keeps a copy of each line that is searched.
	mayHaveLoneTag bool
	// firstSpelt holds the first unquoted scalar of each spelling. Later scalars share its text
	// and value, so that they stay within the memory that a run's allowance counts for a value.
	firstSpelt map[string]*Node
	// anchors lacks an anchor until its whole value has been converted.
	anchors map[*yaml.Node]anchor

	// values counts the values so far, and deepest is their greatest depth, both with aliases expanded.
	values    int
	deepest   int
	pastLimit bool
}

// anchor is an anchored node, with the count of its values and the levels that lie below it.
type anchor struct {
	node           *Node
	values, height int
}

func newConverter(file *source.File, diagnostics *source.Diagnostics) *converter {
	return &converter{
		file:           file,
		diagnostics:    diagnostics,
		mayHaveLoneTag: strings.Contains(file.Text, "! ") || strings.Contains(file.Text, "!\n"),
		firstSpelt:     map[string]*Node{},
		anchors:        map[*yaml.Node]anchor{},
	}
}

// broken records a diagnostic, and gives a Broken node for its place.
func (c *converter) broken(at source.Place, format string, args ...any) *Node {
	c.diagnostics.Addf(at, format, args...)
	return &Node{Kind: Broken, Place: at}
}

// count adds values that reach down to a depth, and reports whether the file is still within the limits.
func (c *converter) count(at source.Place, values, depth int) bool {
	c.values += values
	c.deepest = max(c.deepest, depth)
	switch {
	case c.pastLimit:
		// The file has its diagnostic already.
	case c.values > MaxValues:
		c.diagnostics.Addf(at, "with its aliases expanded, the file has more than the limit of %d values", MaxValues)
		c.pastLimit = true
	case depth > MaxDepth:
		c.diagnostics.Addf(at, "values are nested deeper than the limit of %d", MaxDepth)
		c.pastLimit = true
	}
	return !c.pastLimit
}

// convert converts any node, an alias or an anchor too. inFlow says that the node stands inside {…} or […].
func (c *converter) convert(raw *yaml.Node, depth int, inFlow bool) *Node {
	at := c.file.At(raw.Line, raw.Column)
	if raw.Kind == yaml.AliasNode {
		target, complete := c.anchors[raw.Alias]
		if !complete {
			return c.broken(at, "the alias *%s stands inside its own anchor", raw.Value)
		}
		c.count(at, target.values, depth+target.height)
		return target.node
	}
	if raw.Anchor == "" {
		return c.convertValue(raw, at, depth, inFlow)
	}

	// An anchor's value is measured, so that each alias can be counted without a walk through it.
	valuesBefore := c.values
	deepestBefore := c.deepest
	c.deepest = depth
	n := c.convertValue(raw, at, depth, inFlow)
	c.anchors[raw] = anchor{node: n, values: c.values - valuesBefore, height: c.deepest - depth}
	c.deepest = max(c.deepest, deepestBefore)
	return n
}

// convertValue converts a scalar, a list or a map.
func (c *converter) convertValue(raw *yaml.Node, at source.Place, depth int, inFlow bool) *Node {
	if !c.count(at, 1+len(raw.Value)/bytesPerValue, depth) {
		return &Node{Kind: Broken, Place: at}
	}
	tagged := raw.Style&yaml.TaggedStyle != 0 || (c.mayHaveLoneTag && at.Starts("! "))
	if tagged {
		return c.broken(at,
			`YAML takes "!" for a tag, and tags are refused: put the expression in quotes, or write "not"`)
	}
	if raw.Kind == yaml.ScalarNode {
		return c.convertScalar(raw, at, inFlow)
	}

	isFlow := raw.Style&yaml.FlowStyle != 0
	children := make([]*Node, len(raw.Content))
	for i, child := range raw.Content {
		children[i] = c.convert(child, depth+1, isFlow)
		if isFlow && children[i].Kind == Broken {
			return children[i] // The later children are the rest of an expression, cut at its commas.
		}
	}
	if raw.Kind == yaml.SequenceNode {
		return &Node{Kind: List, Place: at, Items: children}
	}
	return c.buildMap(children, at)
}

func (c *converter) convertScalar(raw *yaml.Node, at source.Place, inFlow bool) *Node {
	n := &Node{Place: at, Text: raw.Value, Quoted: raw.Style != 0}
	n.Place.Width = int32(utf8.RuneCountInString(n.Text))
	if n.Quoted {
		n.Value = n.Text
		n.Place.Width += int32(len(`""`))
		return n
	}

	if first := c.firstSpelt[n.Text]; first != nil {
		n.Text = first.Text
		n.Value = first.Value
	} else {
		n.Value = exprvalue.Plain(n.Text)
		c.firstSpelt[n.Text] = n
	}

	n.Exposed = inFlow || raw.LineComment != ""
	if n.Exposed && n.HasExpression() {
		if _, closed := Split(n.Text); !closed {
			return c.broken(n.Place, "this $( is not closed: "+QuotesHint)
		}
	}
	return n
}

// buildMap makes a map of children in which keys and values alternate.
func (c *converter) buildMap(children []*Node, at source.Place) *Node {
	n := &Node{Kind: Map, Place: at}
	keys := map[string]*Node{}
	var merged []*Node
	for i := 0; i+1 < len(children); i += 2 {
		key, value := children[i], children[i+1]
		earlier := keys[key.Text]
		switch {
		case key.Kind == Broken:
			// The key has its diagnostic already.
		case key.Kind != Scalar:
			return c.broken(key.Place, "a key must be a word (an expression is written $(…), not {{…}})")
		case key.Text == "<<" && !key.Quoted:
			merged = append(merged, value.Each()...)
		case earlier != nil:
			c.diagnostics.Addf(key.Place, "the key %q stands twice: it is also at line %d",
				key.Text, earlier.Place.Line)
		default:
			keys[key.Text] = key
			n.addEntry(key, value)
		}
	}

	// The map's own keys win over merged keys, wherever the << stands.
	for _, other := range merged {
		if c.pastLimit {
			break
		}
		c.merge(n, keys, other)
	}
	if len(n.Keys) > mostKeysSearched {
		n.Value = newKeyIndex(n.Keys)
	}
	return n
}

// merge adds to a map the entries of other whose keys it lacks. keys holds the map's keys by their text.
func (c *converter) merge(n *Node, keys map[string]*Node, other *Node) {
	if other.Kind != Map && other.Kind != Broken {
		c.diagnostics.Addf(other.Place, "<< merges a map, or a list of maps")
	}
	for i, key := range other.Keys {
		if keys[key.Text] == nil {
			keys[key.Text] = key
			n.addEntry(key, other.Items[i])
		}
	}
}
