package scenario

import (
	"strings"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamleval"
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
			for _, name := range value.Names() {
				written := value.Get(name)
				switch {
				case key.Text == "matrix" && written.Kind == yamltree.List:
					l.noteMasks(s, written) // Only the values that will run are needed: see [Loader.restorePoints].
				case l.Overrides[name] == nil:
					l.noteMasks(s, written)
					l.restoreIn(written)
				}
			}
		default:
			l.noteMasks(s, value)
			l.restoreIn(value)
		}
	}
}

// scalarsOf joins the texts at any depth of a node, which may be nil.
func scalarsOf(n *yamltree.Node) string {
	if n == nil {
		return ""
	}
	var texts []string
	n.EachScalar("", func(_ string, scalar *yamltree.Node) { texts = append(texts, scalar.Text) })
	return strings.Join(texts, "\n")
}

// noteMasks lets --set give the credentials that a node has masks for.
func (l *Loader) noteMasks(s *Scenario, n *yamltree.Node) {
	for _, name := range secret.Masked(scalarsOf(n)) {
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

// mayRun reports whether a case with this point can be among those that run.
func (l *Loader) mayRun(axis *yamltree.Node, point Point) bool {
	if l.OnlyLabels == nil {
		return true
	}
	// A label counts in the same two forms as in [Case.Spellings].
	recorded := l.OnlyLabels[axis.Text]
	matchesUnmasked := point.Label == recorded && secret.Masked(recorded) == nil
	return matchesUnmasked || Axis{Name: axis}.Shown(point) == recorded
}

// adoptRecordedPoint finds the point of a replayed case, and has its masks stand for the credentials that were given.
// It gives nil unless there is such a point with a mask in it.
func (l *Loader) adoptRecordedPoint(axis *yamltree.Node, points []Point) *Point {
	if l.OnlyLabels == nil {
		return nil
	}
	for _, point := range points {
		text := scalarsOf(point.Node)
		if secret.Masked(text) != nil && l.mayRun(axis, point) {
			secret.Adopt(text)
			return &point
		}
	}
	return nil
}

// restorePoints fills in the masks of an axis's values, as far as they may run.
func (l *Loader) restorePoints(r *yamleval.Reader, axis *yamltree.Node, points []Point) {
	for i, point := range points {
		if secret.Masked(scalarsOf(point.Node)) == nil || !l.mayRun(axis, point) {
			continue
		}
		l.restoreIn(point.Node)
		points[i].Value = r.Value(point.Node)
		points[i].Label = labelOf(points[i].Value, point.Node)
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
		l.Diagnostics.Addf(n.Place,
			"the credential %s was masked here: give --set %[1]s=VALUE, or set that variable and give --trust", name)
	}
}
