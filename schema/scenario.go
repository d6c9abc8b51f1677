// Package schema builds the JSON Schema of scenarios from a list of ops, and
// holds the published schemas of scenarios and results.
package schema

import (
	"encoding/json"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"scenariorunner/schema/grammar"
)

// node is a schema of draft 7, the newest that editors fully understand.
type node struct {
	Schema       string              `json:"$schema,omitempty"`
	Title        string              `json:"title,omitempty"`
	Ref          string              `json:"$ref,omitempty"`
	Description  string              `json:"description,omitempty"`
	Default      json.RawMessage     `json:"default,omitempty"`
	Type         []string            `json:"type,omitempty"`
	Enum         []string            `json:"enum,omitempty"`
	Pattern      string              `json:"pattern,omitempty"`
	Minimum      *int64              `json:"minimum,omitempty"`
	Maximum      *int64              `json:"maximum,omitempty"`
	Items        *node               `json:"items,omitempty"`
	Properties   map[string]*node    `json:"properties,omitempty"`
	Additional   any                 `json:"additionalProperties,omitempty"` // false or a *node
	Required     []string            `json:"required,omitempty"`
	Dependencies map[string][]string `json:"dependencies,omitempty"`
	AllOf        []*node             `json:"allOf,omitempty"`
	AnyOf        []*node             `json:"anyOf,omitempty"`
	OneOf        []*node             `json:"oneOf,omitempty"`
	Not          *node               `json:"not,omitempty"`
	Definitions  map[string]*node    `json:"definitions,omitempty"`

	// referred is the definition that Ref leads to, if the root has yet to get it.
	referred *node
}

const (
	draft = "http://json-schema.org/draft-07/schema#"

	expressionPattern = `\$\(`

	// basedPattern is a hexadecimal, octal or binary integer.
	basedPattern = `0[xXoObB][0-9a-fA-F_]+`
	// decimalPattern is a number in base 10, with an optional exponent and an optional unit of size.
	decimalPattern   = `(\d[\d_]*\.?[\d_]*|\.\d+)([eE][-+]?\d+)?\s*([kKmMgGtT][iI]?)?[bB]?`
	nonFinitePattern = `\.?([nN][aA][nN]|[iI][nN][fF])`
	numberPattern    = `^\s*[-+]?(` + basedPattern + `|` + decimalPattern + `|` + nonFinitePattern + `)\s*$`

	durationPattern = `^\s*\+?((\d+\.?\d*|\.\d+)\s*([nNuUµmM]?[sS]|[mM]([iI][nN])?|[hH])\s*)+$`
)

// Whole gives the JSON Schema of a scenario that may use the ops and the back ends of a catalog.
func Whole(catalog *grammar.Catalog) []byte {
	root := objectSchema(catalog.Scenario)
	root.Title = "runner scenario"
	root.Properties["version"].Maximum = new(int64(grammar.Version))
	return encode(root, stepSchema(catalog))
}

// stepSchema gives the schema of a step: the keys that all steps have, and exactly one op.
func stepSchema(catalog *grammar.Catalog) *node {
	step := objectSchema(grammar.Step)
	step.Type = []string{"object"}
	var hasOp []*node
	for _, op := range catalog.Ops {
		arguments := valueSchema(op.Args)
		arguments.Description = strings.TrimSpace(op.Help + " " + op.Notes)
		step.Properties[op.Name] = arguments
		hasOp = append(hasOp, requiring(op.Name))
	}
	step.AllOf = []*node{{OneOf: hasOp}}
	return step
}

// Part gives the schema of one value, with any steps inside it left unchecked.
// Validating a step against its own op's part gives one error for one typo,
// where the whole schema gives an error for every other op.
func Part(f *grammar.Form) []byte {
	anyStep := &node{}
	return encode(valueSchema(f), anyStep)
}

// encode adds the definitions to a root schema, and gives its JSON.
func encode(root, step *node) []byte {
	root.Schema = draft
	root.Definitions = map[string]*node{
		"step":       step,
		"expression": matching(expressionPattern),
		"numeral":    matching(numberPattern),
	}
	root.collectDefinitions(root.Definitions)
	step.collectDefinitions(root.Definitions)
	text, err := json.MarshalIndent(root, "", " ")
	if err != nil {
		panic(err) // Every field of a node can be encoded.
	}
	return append(text, '\n')
}

func ref(name string) *node { return &node{Ref: "#/definitions/" + name} }

func typed(types ...string) *node { return &node{Type: types} }

func matching(pattern string) *node { return &node{Type: []string{"string"}, Pattern: pattern} }

func requiring(keys ...string) *node { return &node{Required: keys} }

var anyScalar = []string{"string", "number", "boolean"}

// valueSchema gives the schema of a value, which may also be computed.
func valueSchema(f *grammar.Form) *node {
	// One name may stand for a whole list of handles.
	if f.Kind == grammar.List && f.Single || f.IsHandleList() {
		// An item that is any scalar covers expressions, and a validator pays for each alternative that fails.
		item := valueSchema(f.Item)
		if slices.Equal(item.Type, anyScalar) {
			return &node{Type: append([]string{"array"}, anyScalar...), Items: item}
		}
	}
	switch f.Kind {
	case grammar.KindValue, grammar.Data:
		return &node{}
	case grammar.Text, grammar.Address, grammar.Input, grammar.Output,
		grammar.Handle, grammar.KindName, grammar.KindCondition:
		return typed(anyScalar...)
	case grammar.KindSteps:
		return &node{Type: []string{"array"}, Items: ref("step")}
	case grammar.Map:
		written := &node{Type: []string{"object", "null"}, Additional: valueSchema(f.Item)}
		// A map that defines names, or that the engine reads from its nodes, cannot be computed as a whole.
		hasNamesAsKeys := f.Type.Key() != reflect.TypeFor[string]()
		if hasNamesAsKeys || f.Item.Kind == grammar.KindValue {
			return written
		}
		return &node{AnyOf: []*node{written, ref("expression")}}
	default:
		return &node{AnyOf: append(spellings(f), ref("expression"))}
	}
}

// spellings lists the ways to write a value without an expression.
func spellings(f *grammar.Form) []*node {
	switch f.Kind {
	case grammar.Bool:
		return []*node{typed("boolean"), anyCase([]string{"true", "false", "yes", "no", "on", "off"})}
	case grammar.Integer, grammar.Size:
		return []*node{bounded("integer", f), ref("numeral")}
	case grammar.Float:
		return []*node{bounded("number", f), ref("numeral")}
	case grammar.Number:
		return []*node{typed("number", "boolean"), ref("numeral"), anyCase([]string{"true", "false"})}
	case grammar.Duration:
		return []*node{matching(durationPattern)}
	case grammar.Word:
		words := slices.Clone(f.Words)
		for alias := range f.Aliases {
			words = append(words, alias)
		}
		slices.Sort(words)
		// The enum adds no spelling, but lets an editor offer the words.
		return []*node{{Enum: f.Words}, anyCase(words)}
	case grammar.List:
		items := valueSchema(f.Item)
		if f.Item.Kind == grammar.Union {
			items = shared(items)
		}
		list := []*node{{Type: []string{"array"}, Items: items}}
		if f.Single {
			list = append(list, valueSchema(f.Item))
		}
		return list
	case grammar.Struct:
		return []*node{objectSchema(f)}
	case grammar.Union:
		var all []*node
		for _, field := range f.Fields {
			all = append(all, spellings(field.Form)...)
		}
		return all
	default:
		return []*node{valueSchema(f)}
	}
}

func bounded(jsonType string, f *grammar.Form) *node {
	n := typed(jsonType)
	if f.Min != math.MinInt64 {
		n.Minimum = &f.Min
	}
	if f.Max != math.MaxInt64 {
		n.Maximum = &f.Max
	}
	return n
}

// anyCase matches the words in any letter case: JSON Schema's patterns have no flag for that.
func anyCase(words []string) *node {
	var pattern strings.Builder
	for i, word := range words {
		if i > 0 {
			pattern.WriteByte('|')
		}
		for _, r := range regexp.QuoteMeta(word) {
			if unicode.IsLetter(r) {
				pattern.WriteString("[" + string(r) + string(unicode.ToUpper(r)) + "]")
			} else {
				pattern.WriteRune(r)
			}
		}
	}
	return matching(`^\s*(` + pattern.String() + `)\s*$`)
}

// objectSchema gives the schema of a struct that is written out.
func objectSchema(f *grammar.Form) *node {
	n := &node{
		Type:         []string{"object"},
		Properties:   map[string]*node{},
		Additional:   false,
		Dependencies: map[string][]string{},
		OneOf:        groupChoices(f),
	}
	for _, field := range f.Fields {
		n.Properties[field.Name] = propertySchema(field)
		if field.Required() {
			n.Required = append(n.Required, field.Name)
		}
		if field.With != "" {
			n.Dependencies[field.Name] = []string{field.With}
		}
	}
	// A struct that needs no key may be left blank.
	if n.Required == nil && n.OneOf == nil {
		n.Type = append(n.Type, "null")
	}
	return n
}

func propertySchema(field *grammar.Field) *node {
	property := valueSchema(field.Form)
	if field.Is("blank") {
		property = &node{AnyOf: []*node{property, typed("null")}}
	}
	property.Description = field.Help
	property.Default = json.RawMessage(field.Default)
	// A default such as 4KiB or host is text in JSON.
	if field.Default != "" && !json.Valid(property.Default) {
		property.Default = json.RawMessage(strconv.Quote(field.Default))
	}
	return property
}

// groupChoices gives a schema for each way to satisfy the either groups of a struct. Exactly one of them must hold.
func groupChoices(f *grammar.Form) []*node {
	var choices []*node
	for _, group := range f.Groups {
		choice := requiring(group...)
		// Beside certain other keys, the group's keys are options and choose no group.
		if beside := f.Field(group[0]).Beside; len(beside) > 0 {
			choice.Not = &node{}
			for _, other := range beside {
				choice.Not.AnyOf = append(choice.Not.AnyOf, requiring(other))
			}
		}
		choices = append(choices, choice)
	}
	if enough := f.Enough(); enough != "" {
		alone := requiring(enough)
		alone.Not = &node{AnyOf: choices}
		choices = append(choices, alone)
	}
	return choices
}
