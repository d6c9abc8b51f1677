package opdocs

import (
	"slices"
	"strings"

	"scenariorunner/schema/grammar"
)

// describer puts forms into words. It names a shared kind where a diagnostic would spell it out.
type describer struct {
	// refer gives the text that leads the reader to a shared kind.
	refer func(kind string) string
}

// argument says in a few words what an argument must be.
func (d describer) argument(form *grammar.Form) string {
	return strings.Join(slices.Compact(d.choices(form)), "; or ")
}

// choices describes each way to write an argument.
func (d describer) choices(form *grammar.Form) []string {
	switch {
	case form.Shared != nil:
		return []string{d.refer(form.Shared.Name)}
	case form.Kind == grammar.Union:
		var all []string
		for _, alternative := range form.Fields {
			all = append(all, d.choices(alternative.Form)...)
		}
		return all
	case extendsKind(form):
		return d.extensionChoices(form)
	case form.Kind != grammar.List:
		return []string{form.String()}
	case form.Single:
		return []string{d.argument(form.Item) + ", or a list of them"}
	case form.Item.Kind == grammar.List && holdsOnlyIntegers(form):
		return []string{"nested lists of whole numbers"}
	default:
		return []string{"a list (each " + d.argument(form.Item) + ")"}
	}
}

// extendsKind reports whether a struct takes exactly one of its keys, of which some are a shared kind's.
// Such a struct reads as a choice: the kind, or one of the further keys.
func extendsKind(form *grammar.Form) bool {
	isShared := func(field *grammar.Field) bool { return field.From != nil }
	return len(form.Groups) == len(form.Fields) && slices.ContainsFunc(form.Fields, isShared)
}

func (d describer) extensionChoices(form *grammar.Form) []string {
	var choices []string
	for _, field := range form.Fields {
		if field.From != nil {
			choices = append(choices, d.refer(field.From.Name))
		} else {
			choices = append(choices, "{"+field.Name+"}")
		}
	}
	return choices
}

// holdsOnlyIntegers reports whether a form is a whole number, or lists of those at any depth.
func holdsOnlyIntegers(form *grammar.Form) bool {
	switch form.Kind {
	case grammar.List:
		return holdsOnlyIntegers(form.Item)
	case grammar.Union:
		return !slices.ContainsFunc(form.Fields, func(f *grammar.Field) bool { return !holdsOnlyIntegers(f.Form) })
	default:
		return form.Kind == grammar.Integer
	}
}

// result says in a few words what a field of a result holds. It names a handle by its kind.
func (d describer) result(form *grammar.Form) string {
	self := form.Field(grammar.Self)
	switch {
	case form.Kind == grammar.Handle:
		return grammar.WithArticle(string(form.Kinds[0]))
	case form.Kind == grammar.List:
		return "a list (each " + d.result(form.Item) + ")"
	case self == nil:
		return d.argument(form)
	case form.Shared != nil && form.Shared.Name == string(self.Form.Kinds[0]):
		return d.refer(form.Shared.Name)
	case form.Shared != nil:
		return d.result(self.Form) + ", with the fields of " + d.refer(form.Shared.Name)
	case len(form.Fields) == 1:
		return d.result(self.Form)
	default:
		others := slices.DeleteFunc(form.Names(), func(name string) bool { return name == grammar.Self })
		return d.result(self.Form) + ", with the fields " + strings.Join(others, ", ")
	}
}
