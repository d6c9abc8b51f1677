package scenario

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/engine/internal/lang/expr"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/schema/grammar"
)

// readAxis gives the values of an axis, as --set leaves them, or nil after an error. It refuses more than room values.
func (l *Loader) readAxis(s *Scenario, r *yamleval.Reader, name, written *yamltree.Node, room int) []Point {
	diagnosticsBefore := r.Diagnostics.Added()
	points := l.readKnownPoints(r, name, written, room)
	s.spareLabels(points)
	if written.Kind == yamltree.List {
		for i := range points {
			points[i].Position = i + 1
		}
	}
	recorded := l.adoptRecordedPoint(name, points)
	if override := l.Overrides[name.Text]; override != nil && r.Diagnostics.Added() == diagnosticsBefore {
		points = l.overridePoints(r, name, override, points, room)
		// In a replay, the value from --set takes the masked value's position, so that the case keeps its id.
		if recorded != nil && len(points) == 1 {
			points[0].Position = recorded.Position
		}
	}
	l.restorePoints(r, name, points)
	checkDistinct(r, name, points)

	switch {
	case r.Diagnostics.Added() > diagnosticsBefore:
		return nil
	case len(points) > room:
		l.reportTooManyCases(name)
		return nil
	case len(points) == 0 && written.Kind != yamltree.Broken:
		r.Diagnostics.Addf(name.Place, "the axis %s has no values, so the matrix is empty", name.Text)
		return nil
	}
	return points
}

// checkDistinct reports each value of an axis that has the label of an earlier value.
func checkDistinct(r *yamleval.Reader, name *yamltree.Node, points []Point) {
	seen := map[string]bool{}
	for _, point := range points {
		if point.Node == nil {
			continue // A range has no value twice.
		}
		if seen[point.Label] {
			r.Diagnostics.Addf(point.Node.Place,
				"the axis %s has the value %s twice, so two cases would have one id", name.Text, point.Label)
		}
		seen[point.Label] = true
	}
}

// readKnownPoints is [ReadPoints] for an axis of a matrix, whose values must be known and stay in memory.
func (l *Loader) readKnownPoints(r *yamleval.Reader, name, written *yamltree.Node, room int) []Point {
	diagnosticsBefore := r.Diagnostics.Added()
	reportUnknown := func(n *yamltree.Node) {
		// A value with an error is unknown too, and has its diagnostic already.
		if r.Diagnostics.Added() == diagnosticsBefore && n.Kind != yamltree.Broken {
			r.Diagnostics.Addf(n.Place,
				"a matrix cannot depend on host or on its own axes: every machine must have the same cases")
		}
	}

	points, known := ReadPoints(r, "the axis "+name.Text, written, room, r.Value)
	if !known {
		reportUnknown(written)
		return nil
	}
	for _, point := range points {
		if point.Value == (exprvalue.Unknown{}) {
			reportUnknown(point.Node)
			return nil
		}
		if point.Node != nil && !l.Budget.Keep(point.Node.Place, expr.Size(point.Value), 0) {
			return nil
		}
	}
	return points
}

// overridePoints gives the values that --set names for an axis. A value that has the
// label of a value in the file stands for that value, so that a map can be chosen by its name.
func (l *Loader) overridePoints(r *yamleval.Reader, name, override *yamltree.Node, written []Point, room int) []Point {
	if override.Kind == yamltree.Scalar {
		override = &yamltree.Node{Kind: yamltree.List, Place: override.Place, Items: override.Each()}
	}
	points := l.readKnownPoints(r, name, override, room)
	keepsWritten := false
	for i, point := range points {
		same := slices.IndexFunc(written, func(p Point) bool { return p.Label == point.Label })
		if same >= 0 {
			points[i] = written[same]
			keepsWritten = true
		}
	}
	// If --set mixes values of the file with new values, the new values get positions after those of the file.
	// Otherwise a new value could get the same mask as a value of the file, and two cases the same id.
	for i, point := range points {
		if keepsWritten && point.Position == 0 && point.Node != nil {
			points[i].Position = len(written) + i + 1
		}
	}
	return points
}

// ReadPoints reads a list or a range that is spelt like an axis. known is false if it is unknown or has an error.
// For a range it gives at most room+1 values. itemValue evaluates each item of a list.
func ReadPoints(
	r *yamleval.Reader, owner string, written *yamltree.Node, room int, itemValue func(*yamltree.Node) any,
) (points []Point, known bool) {
	n := r.Resolve(written)
	switch {
	case n == nil:
		return nil, false
	case n.Kind == yamltree.Map:
		return readRange(r, owner, n, room)
	case n.Kind != yamltree.List:
		r.Diagnostics.Addf(n.Place,
			"%s must be a list, {from, to, step} or {from, to, factor}, not %s", owner, yamleval.Describe(n))
		return nil, false
	}
	points = make([]Point, len(n.Items))
	for i, item := range n.Items {
		v := itemValue(item)
		points[i] = Point{Value: v, Label: labelOf(v, item), Node: item}
	}
	return points, true
}

// readRange is [ReadPoints] for a map with from and to.
func readRange(r *yamleval.Reader, owner string, n *yamltree.Node, room int) (points []Point, known bool) {
	var span grammar.Range
	diagnosticsBefore := r.Diagnostics.Added()
	r.Unknowns = nil
	r.Decode(grammar.AxisRange, n, reflect.ValueOf(&span).Elem(), yamleval.Subject{Owner: owner})
	if len(r.Unknowns) > 0 || r.Diagnostics.Added() > diagnosticsBefore || r.Diagnostics.Full() {
		return nil, false
	}

	if factor := n.Key("factor"); factor != nil {
		if n.Get("step") != nil {
			r.Diagnostics.Addf(factor.Place, "an axis takes step or factor, not both")
			return nil, false
		}
		if span.Factor < 2 || span.From < 1 {
			r.Diagnostics.Addf(factor.Place,
				"with a factor, the values must grow: factor is at least 2, and from at least 1")
			return nil, false
		}
	}

	v := span.From
	more := v <= span.To
	for more && len(points) <= room {
		points = append(points, Point{Value: int(v), Label: strconv.FormatInt(v, 10)})
		v, more = nextInRange(span, v)
	}
	return points, true
}

// nextInRange gives the value after v, and whether the range has it. Its tests are written so as not to overflow.
func nextInRange(span grammar.Range, v int64) (next int64, ok bool) {
	if span.Factor > 1 {
		return v * span.Factor, v <= span.To/span.Factor
	}
	return v + span.Step, uint64(span.To-v) >= uint64(span.Step)
}

// labelOf gives the text that stands for a value in a case's id. n is the value as it was written, or nil.
func labelOf(v any, n *yamltree.Node) string {
	if v == nil {
		return "null"
	}
	if fields, isMap := v.(map[string]any); isMap {
		if name, named := fields["name"]; named {
			return labelOf(name, n.Get("name"))
		}
		var entries []string
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			entries = append(entries, key+":"+labelOf(fields[key], n.Get(key)))
		}
		return "{" + strings.Join(entries, ",") + "}"
	}
	if items, isList := exprvalue.Items(v); isList {
		var labels []string
		for _, item := range items {
			labels = append(labels, labelOf(item, nil))
		}
		return "[" + strings.Join(labels, ",") + "]"
	}
	return yamleval.Spell(v, n)
}
