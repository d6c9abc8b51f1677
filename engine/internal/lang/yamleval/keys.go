package yamleval

import (
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/schema/grammar"
)

// CheckKeys reports the keys of a map that its form does not have, and the keys that the map lacks.
// noun is the word for a key in messages.
func (r *Reader) CheckKeys(f *grammar.Form, n *yamltree.Node, about Subject, noun string) {
	guesses := r.checkUnknownKeys(f, n, about, noun)

	// A key that was only misspelt is not reported as missing too.
	isAbsent := func(name string) bool { return n.Get(name) == nil && !slices.Contains(guesses, name) }
	var missing []string
	for _, field := range f.Fields {
		if field.Required() && isAbsent(field.Name) {
			missing = append(missing, field.Name)
		}
		if field.With != "" && n.Get(field.Name) != nil && isAbsent(field.With) {
			missing = append(missing, field.With+" to go with "+field.Name)
		}
	}
	if len(guesses) == 0 {
		missing = append(missing, r.checkGroups(f, n, about)...)
	}
	if missing == nil {
		return
	}
	at := n
	if about.Key != nil {
		at = about.Key
	}
	r.Errorf(at, "%s needs %s", about, strings.Join(slices.Compact(missing), " and "))
}

// checkUnknownKeys reports the keys of a map that its form does not have.
// For each, it gives the names that the author may have meant, or "" if no name is near.
func (r *Reader) checkUnknownKeys(f *grammar.Form, n *yamltree.Node, about Subject, noun string) []string {
	var guesses []string
	for i, key := range n.Keys {
		// A map on an axis has a name for the case's id, and may still be passed whole.
		isAxisName := n.Computed && key.Text == "name"
		if f.Field(key.Text) != nil || isAxisName || r.Diagnostics.Full() {
			continue
		}
		guesses = append(guesses, source.Nearest(key.Text, f.Names()))

		var hint string
		beforeColon, _, hasColon := strings.Cut(key.Text, ":")
		switch {
		case hasColon && n.Items[i].IsNull():
			hint = ": put a space after the colon"
			guesses = append(guesses, beforeColon)
		case about.Key != nil && grammar.Step.Field(key.Text) != nil:
			hint = ": it stands beside the op, not among its arguments"
		default:
			hint = source.Suggest(key.Text, f.Names())
		}
		r.Errorf(key, "%s has no %s %q%s", about, noun, key.Text, hint)
	}
	return guesses
}

// checkGroups reports a map that has keys of two either groups. Otherwise it gives the keys that the
// map lacks for a whole group.
func (r *Reader) checkGroups(f *grammar.Form, n *yamltree.Node, about Subject) []string {
	isGiven := func(name string) bool { return n.Get(name) != nil }
	var chosen string // the first key that is given of the group that the author chose
	var missing []string
	for _, group := range f.Groups {
		i := slices.IndexFunc(group, isGiven)
		if i < 0 {
			continue
		}
		name := group[i]
		if slices.ContainsFunc(f.Field(name).Beside, isGiven) {
			continue // Beside that other key, this key is an option and chooses no group.
		}
		if chosen != "" {
			r.Errorf(n.Key(name), "%s takes %s or %s, not both", about, chosen, name)
			return nil
		}
		chosen = name
		missing = slices.DeleteFunc(slices.Clone(group), isGiven)
	}
	if chosen != "" || f.Groups == nil {
		return missing
	}
	if enough := f.Enough(); enough != "" && isGiven(enough) {
		return nil
	}
	return []string{describeGroups(f)}
}

// describeGroups lists the ways to satisfy the either groups of a form, as in "size or shape with dtype".
func describeGroups(f *grammar.Form) string {
	var choices []string
	for _, group := range f.Groups {
		choices = append(choices, strings.Join(group, " with "))
	}
	if enough := f.Enough(); enough != "" {
		choices = append(choices, enough)
	}
	return grammar.Alternatives(choices)
}
