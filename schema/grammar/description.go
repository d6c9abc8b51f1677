package grammar

import (
	"slices"
	"strings"
)

// nouns describes the kinds whose values need no further detail.
var nouns = map[Kind]string{
	Bool:          "true or false",
	Integer:       "a whole number",
	Size:          "a size",
	Float:         "a number",
	Number:        "a number",
	Text:          "text",
	Duration:      "a duration",
	Address:       "host:port",
	Input:         "a path",
	Output:        "a path",
	Map:           "a map",
	Data:          "any value",
	KindName:      "a name",
	KindCondition: "an expression",
	KindValue:     "any value",
	KindSteps:     "a list of steps",
}

// String says in a few words what the value must be, such as "a size".
func (f *Form) String() string {
	switch f.Kind {
	case Word:
		return Alternatives(f.Words)
	case Handle:
		kinds := make([]string, len(f.Kinds))
		for i, kind := range f.Kinds {
			kinds[i] = string(kind)
		}
		return WithArticle(Alternatives(kinds))
	case List:
		if f.Single {
			return f.Item.String() + ", or a list of them"
		}
		return "a list (each " + f.Item.String() + ")"
	case Struct:
		return f.describeKeys()
	case Union:
		alternatives := make([]string, len(f.Fields))
		for i, field := range f.Fields {
			alternatives[i] = field.Form.String()
		}
		return strings.Join(alternatives, "; or ")
	default:
		return nouns[f.Kind]
	}
}

// describeKeys gives "{a, b, c}" for a struct, or "{a} or {b, c}" if all its keys are in either groups.
func (f *Form) describeKeys() string {
	braced := func(names []string) string { return "{" + strings.Join(names, ", ") + "}" }
	allGrouped := len(f.Groups) > 0 && len(slices.Concat(f.Groups...)) == len(f.Fields)
	if !allGrouped {
		return braced(f.Names())
	}
	groups := make([]string, len(f.Groups))
	for i, group := range f.Groups {
		groups[i] = braced(group)
	}
	return Alternatives(groups)
}

// WithArticle puts "a" or "an" before the kind of a handle.
func WithArticle(kind string) string {
	if strings.IndexAny(kind, "aeio") == 0 {
		return "an " + kind
	}
	return "a " + kind
}

// Alternatives joins words as in "a, b or c".
func Alternatives(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " or " + words[last]
}
