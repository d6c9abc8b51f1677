package scenario

import (
	"strings"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/secret"
)

// This file puts credentials back in place of the masks in a scenario's text.
// The search for credentials is in literals.go and references.go, and spare.go undoes matches by chance.

// restoreCredentials fills in the masks of a scenario that a bundle, shrink or a hunt has written.
// It reports each credential that the user has not given again, so that no case runs with a mask as a value.
func (l *Loader) restoreCredentials(s *Scenario) {
	if s.Root.Kind != yamltree.Map || secret.Masked(s.File.Text) == nil {
		return
	}
	var needed []*yamltree.Node
	for i, key := range s.Root.Keys {
		value := s.Root.Items[i]
		switch key.Text {
		case "name", "description":
			// No step sees these, so they keep their masks.
		case "vars", "matrix":
			for _, name := range value.Names() {
				written := value.Get(name)
				switch {
				case key.Text == "matrix" && written.Kind == yamltree.List:
					// [Loader.restorePoints] fills in the masks later, and only in the values that may run.
					l.noteMasks(s, written)
				case l.Overrides[name] == nil: // A value that --set replaces is not needed.
					l.noteMasks(s, written)
					needed = append(needed, written)
				}
			}
		default:
			l.noteMasks(s, value)
			needed = append(needed, value)
		}
	}

	// The run that wrote the file may have numbered the masks after those of its other files.
	// The user's values may be for all masks of a bundle or only for this file's. If both fit, this file's win.
	secret.AssignMasks(strings.Join(l.ReplayedMasks, " "))
	secret.AssignMasks(s.File.Text)
	for _, n := range needed {
		l.restoreIn(n)
	}
}

// joinScalars gives the scalars at any depth of a node, one on each line. The node may be nil.
func joinScalars(n *yamltree.Node) string {
	if n == nil {
		return ""
	}
	var texts []string
	n.EachScalar("", func(_ string, scalar *yamltree.Node) { texts = append(texts, scalar.Text) })
	return strings.Join(texts, "\n")
}

// noteMasks records the names in a node's masks, so that --set accepts those names.
func (l *Loader) noteMasks(s *Scenario, n *yamltree.Node) {
	for _, name := range secret.Masked(joinScalars(n)) {
		s.masked = append(s.masked, name)
		// A --set under a mask's name gives a credential, whatever that name and the value look like.
		if override := l.Overrides[name]; override != nil && !secret.Knows(name) {
			override.EachScalar("", func(_ string, given *yamltree.Node) {
				if given.Text != "" {
					secret.Remember(name, given.Text)
				}
			})
		}
	}
}

// restoreIn fills in the masks at any depth of a node. It changes nodes in place, since no case has them yet.
func (l *Loader) restoreIn(n *yamltree.Node) {
	for _, item := range n.Items {
		l.restoreIn(item)
	}
	if secret.Masked(n.Text) == nil {
		return
	}

	// Without trust, a stranger's file must not be able to read the user's environment.
	n.Text = secret.Restore(n.Text, func(name string) bool { return l.Trust || l.Overrides[name] != nil })
	n.Value = n.Text
	if !n.Quoted {
		n.Value = exprvalue.Plain(n.Text)
	}

	for _, name := range secret.Masked(n.Text) {
		l.Diagnostics.Addf(n.Place, "the credential %s was masked here: %s", name, howToGive(name))
	}
}

// howToGive tells the user how to fill in the masks of a name.
func howToGive(name string) string {
	advice := "give --set " + name + "=VALUE (a list, in the order of their numbers, if there are several masks)"
	mayBeVariable := name == strings.ToUpper(name)
	if mayBeVariable {
		advice += ", or set that variable and give --trust"
	}
	return advice
}
