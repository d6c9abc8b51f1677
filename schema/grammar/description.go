package grammar

import (
	"slices"
	"strings"
)

var nouns = map[Kind]string{
	Bool: "true or false", Integer: "a whole number", Size: "a size", Float: "a number", Number: "a number",
	Text: "text", Duration: "a duration", Address: "host:port", Input: "a path", Output: "a path",
	KindName: "a name", KindCondition: "an expression", KindValue: "any value", KindSteps: "a list of steps",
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
		return "a " + Alternatives(kinds)
	case List:
		if f.Single {
			return f.Item.String() + ", or a list of them"
		}
		return "a list (each " + f.Item.String() + ")"
	case Map:
		return "a map"
	case Struct:
		if groups := f.Groups; len(slices.Concat(groups...)) == len(f.Fields) && len(groups) > 0 {
			each := make([]string, len(groups))
			for i, group := range groups {
				each[i] = "{" + strings.Join(group, ", ") + "}"
			}
			return Alternatives(each)
		}
		return "{" + strings.Join(f.Names(), ", ") + "}"
	case Union:
		each := make([]string, len(f.Fields))
		for i, field := range f.Fields {
			each[i] = field.Form.String()
		}
		return strings.Join(each, "; or ")
	default:
		return nouns[f.Kind]
	}
}

// Alternatives joins words as in "a, b or c".
func Alternatives(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " or " + words[last]
}
