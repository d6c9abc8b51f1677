package scenario

import (
	"slices"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/secret"
)

// restoreCredentials fills in the masks of a scenario that a bundle, shrink or a hunt has written.
// It reports each credential that the user has not given again, so that no case runs with a mask as a value.
func (l *Loader) restoreCredentials(s *Scenario) {
	if s.Root.Kind != yamltree.Map || secret.Masked(s.File.Text) == nil {
		return
	}
	for i, key := range s.Root.Keys {
		value := s.Root.Items[i]
		switch key.Text {
		case "name", "description":
			// No step sees these, so they keep their masks.
		case "vars", "matrix":
			// A value that --set replaces is not needed.
			for _, name := range value.Names() {
				if l.Overrides[name] == nil {
					l.restoreIn(s, value.Get(name))
				}
			}
		default:
			l.restoreIn(s, value)
		}
	}
}

// restoreIn fills in the masks at any depth of a node. It changes nodes in place, since nothing else has them yet.
func (l *Loader) restoreIn(s *Scenario, n *yamltree.Node) {
	for _, item := range n.Items {
		l.restoreIn(s, item)
	}
	names := secret.Masked(n.Text)
	if names == nil {
		return
	}
	s.masked = slices.Concat(s.masked, names)

	// A --set under a mask's name gives a credential, whatever that name and the value look like.
	for _, name := range names {
		if override := l.Overrides[name]; override != nil && !secret.Knows(name) {
			override.EachScalar("", func(_ string, given *yamltree.Node) {
				if given.Text != "" {
					secret.Remember(name, given.Text)
				}
			})
		}
	}

	// Without trust, a stranger's file must not be able to read the user's environment.
	n.Text = secret.Restore(n.Text, func(name string) bool { return l.Trust || l.Overrides[name] != nil })
	n.Value = n.Text
	if !n.Quoted {
		n.Value = exprvalue.Plain(n.Text)
	}

	for _, name := range secret.Masked(n.Text) {
		l.Diagnostics.Addf(n.Place,
			"the credential %s was masked here: give --set %[1]s=VALUE, or set that variable and give --trust", name)
	}
}
