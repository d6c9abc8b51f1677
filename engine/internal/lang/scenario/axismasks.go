package scenario

import (
	"strings"

	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/secret"
)

// This file handles credentials in the values of an axis. It masks them in a case's id,
// and puts them back when a scenario with masks in its matrix is run.

// MaskedLabel gives a point's label with its credentials masked. If the credential is written in the axis itself,
// its mask has the axis's name and the point's position, as in (masked:url:2). An id therefore depends neither on
// the credential's value nor on the credentials in the run's other files.
func (a Axis) MaskedLabel(point Point) string {
	if secret.Count() == 0 && secret.Masked(point.Label) == nil {
		return point.Label
	}
	// A short credential is masked only where it follows its name, so the label is masked as "axis=label".
	prefix := a.Name.Text + "="
	masked, keptPrefix := strings.CutPrefix(secret.Hide(prefix+point.Label), prefix)
	if !keptPrefix {
		masked = secret.Hide(point.Label)
	}
	if point.Position == 0 || secret.Masked(masked) == nil || !hasLiteralCredential(point) {
		return masked
	}
	return secret.RenameMasks(masked, a.Name.Text, point.Position)
}

// hasLiteralCredential reports whether the credential in a point's label is written in the point's own text.
// Otherwise an expression has brought it in, as from a var.
func hasLiteralCredential(point Point) bool {
	if !point.Node.HoldsExpression() {
		return true
	}
	return secret.Masked(secret.Hide(joinScalars(point.Node))) != nil
}

// mayRun reports whether a case with this point may run. In a replay, only the recorded case's point may.
func (l *Loader) mayRun(axis *yamltree.Node, point Point) bool {
	if l.ReplayedLabels == nil {
		return true
	}
	// The recorded label may be masked or in clear, as an id may be: see [Case.AcceptedIDs].
	recorded := l.ReplayedLabels[axis.Text]
	matchesUnmasked := point.Label == recorded && secret.Masked(recorded) == nil
	return matchesUnmasked || Axis{Name: axis}.MaskedLabel(point) == recorded
}

// adoptRecordedPoint finds the replayed case's point on an axis, and assigns that point's masks to the credentials
// that the user has given again. It gives nil outside a replay, and if the point has no mask.
func (l *Loader) adoptRecordedPoint(axis *yamltree.Node, points []Point) *Point {
	if l.ReplayedLabels == nil {
		return nil
	}
	for _, point := range points {
		text := joinScalars(point.Node)
		if secret.Masked(text) != nil && l.mayRun(axis, point) {
			secret.AssignMasks(text)
			return &point
		}
	}
	return nil
}

// restorePoints puts the credentials back into each point that may run. The other points keep their masks.
func (l *Loader) restorePoints(r *yamleval.Reader, axis *yamltree.Node, points []Point) {
	for i, point := range points {
		if secret.Masked(joinScalars(point.Node)) == nil || !l.mayRun(axis, point) {
			continue
		}
		l.restoreIn(point.Node)
		points[i].Value = r.Value(point.Node)
		points[i].Label = labelOf(points[i].Value, point.Node)
	}
}
