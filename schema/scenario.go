// Package schema builds the JSON Schema of scenarios from a list of ops, and
// holds the published schemas of scenarios and results.
package schema

import (
	"cmp"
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
}

const (
	draft = "http://json-schema.org/draft-07/schema#"

	expressionPattern = `\$\(`
	numberPattern     = `^\s*[-+]?(0[xXoObB][0-9a-fA-F_]+|(\d[\d_]*\.?[\d_]*|\.\d+)([eE][-+]?\d+)?\s*([kKmMgGtT][iI]?)?[bB]?|\.?([nN][aA][nN]|[iI][nN][fF]))\s*$`
	durationPattern   = `^\s*\+?((\d+\.?\d*|\.\d+)\s*([nNuUµmM]?[sS]|[mM]([iI][nN])?|[hH])\s*)+$`
)

// Whole gives the JSON Schema of a scenario that may use the ops and the back ends of a catalog.
func Whole(catalog *grammar.Catalog) []byte {
	step := object(grammar.Step)
	step.Type = []string{"object"}
	var oneOp []*node
	for _, op := range catalog.Ops {
		step.Properties[op.Name] = described(of(op.Args), strings.TrimSpace(op.Help+" "+op.Notes))
		oneOp = append(oneOp, &node{Required: []string{op.Name}})
	}
	step.AllOf = []*node{{OneOf: oneOp}}

	root := object(catalog.Scenario)
	root.Title = "runner scenario"
	newest := int64(grammar.Version)
	root.Properties["version"].Maximum = &newest
	return encode(root, step)
}

// Part gives the schema of one value, with any steps inside it left unchecked.
// Validating a step against its own op's part gives one error for one typo,
// where the whole schema gives one for every op that the step is not.
func Part(f *grammar.Form) []byte { return encode(of(f), &node{}) }

func encode(root, step *node) []byte {
	root.Schema = draft
	root.Definitions = map[string]*node{
		"step":       step,
		"expression": {Type: []string{"string"}, Pattern: expressionPattern},
		"numeral":    {Type: []string{"string"}, Pattern: numberPattern},
	}
	text, err := json.MarshalIndent(root, "", " ")
	if err != nil {
		panic(err) // Nodes hold only what JSON can.
	}
	return append(text, '\n')
}

func ref(name string) *node { return &node{Ref: "#/definitions/" + name} }

func typed(types ...string) *node { return &node{Type: types} }

func matching(pattern string) *node { return &node{Type: []string{"string"}, Pattern: pattern} }

func described(n *node, help string) *node {
	n.Description = help
	return n
}

var anyScalar = []string{"string", "number", "boolean"}

// of gives the schema of a value, which may also be computed.
func of(f *grammar.Form) *node {
	if f.Kind == grammar.List && f.Single {
		// An item that is any scalar covers expressions, and a validator pays for each alternative that fails.
		if item := of(f.Item); slices.Equal(item.Type, anyScalar) {
			return &node{Type: append([]string{"array"}, anyScalar...), Items: item}
		}
	}
	switch f.Kind {
	case grammar.KindValue:
		return &node{}
	case grammar.Text, grammar.Address, grammar.Input, grammar.Output, grammar.Handle, grammar.KindName, grammar.KindCondition:
		return typed(anyScalar...)
	case grammar.KindSteps:
		return &node{Type: []string{"array"}, Items: ref("step")}
	case grammar.Map:
		written := &node{Type: []string{"object", "null"}, Additional: of(f.Item)}
		if f.Type.Key() != reflect.TypeFor[string]() || f.Item.Kind == grammar.KindValue {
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
		return []*node{{Enum: f.Words}, anyCase(words)}
	case grammar.List:
		list := []*node{{Type: []string{"array"}, Items: of(f.Item)}}
		if f.Single {
			list = append(list, of(f.Item))
		}
		return list
	case grammar.Struct:
		return []*node{object(f)}
	case grammar.Union:
		var all []*node
		for _, field := range f.Fields {
			all = append(all, spellings(field.Form)...)
		}
		return all
	default:
		return []*node{of(f)}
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

func object(f *grammar.Form) *node {
	n := &node{Type: []string{"object"}, Properties: map[string]*node{}, Additional: false, Dependencies: map[string][]string{}}
	for _, field := range f.Fields {
		property := of(field.Form)
		if field.Is("blank") {
			property = &node{AnyOf: []*node{property, typed("null")}}
		}
		property.Description = field.Help
		if property.Default = json.RawMessage(field.Default); field.Default != "" && !json.Valid(property.Default) {
			property.Default = json.RawMessage(strconv.Quote(field.Default))
		}
		n.Properties[field.Name] = property
		if field.Required() {
			n.Required = append(n.Required, field.Name)
		}
		if field.With != "" {
			n.Dependencies[field.Name] = []string{field.With}
		}
	}
	for _, group := range f.Groups {
		choice := &node{Required: group}
		for _, other := range f.Field(group[0]).Beside {
			choice.Not = cmp.Or(choice.Not, &node{})
			choice.Not.AnyOf = append(choice.Not.AnyOf, &node{Required: []string{other}})
		}
		n.OneOf = append(n.OneOf, choice)
	}
	if enough := f.Enough(); enough != "" {
		n.OneOf = append(n.OneOf, &node{Required: []string{enough}, Not: &node{AnyOf: n.OneOf}})
	}
	if n.Required == nil && n.OneOf == nil {
		n.Type = append(n.Type, "null")
	}
	return n
}
