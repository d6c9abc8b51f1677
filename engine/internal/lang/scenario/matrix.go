package scenario

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/engine/internal/lang/expr"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/schema/grammar"
)

// MaxCases is the limit on the combinations of a matrix, and on the cases of a run.
const MaxCases = 1_000_000

// MaxID is the limit on a case's id, in bytes.
const MaxID = 2 << 10

// Matrix is a scenario's axes. Its cells are numbered from 0, the last axis running fastest.
type Matrix struct {
	Axes []Axis
	// Cells is 0 if the matrix has an error.
	Cells int
}

// Axis is one dimension of a matrix.
type Axis struct {
	Name   *yamltree.Node
	Points []Point
}

// Point is one value of an axis.
type Point struct {
	Value any
	// Label stands for the value in a case's id.
	Label string
	// Node is the value as it was written, or nil.
	Node *yamltree.Node
}

// Points gives a cell's value on each axis.
func (m *Matrix) Points(cell int) []Point {
	points := make([]Point, len(m.Axes))
	for i, axis := range slices.Backward(m.Axes) {
		points[i], cell = axis.Points[cell%len(axis.Points)], cell/len(axis.Points)
	}
	return points
}

// Expand works out a scenario's matrix, unless that has been done.
func (l *Loader) Expand(s *Scenario) {
	if s.Matrix != nil {
		return
	}
	l.Budget.Share(s.Documents)
	s.Matrix = &Matrix{Cells: 1}
	written := s.Root.Get("matrix")
	r := &yamleval.Reader{Context: l.Context(&l.Diagnostics), Mode: yamleval.Checking}
	if r.IsMap(written, yamleval.Subject{Owner: "matrix"}) {
		for _, name := range written.Keys {
			s.Matrix.Axes = append(s.Matrix.Axes, Axis{Name: name})
		}
		// Axes may use the vars that need no axis. Errors in vars show later, in each case.
		r.Scope = l.Names(s, NoCell, l.UnknownHost(), l.Context(&source.Diagnostics{}), yamleval.Checking)
		room := MaxCases - l.cells
		for i := range s.Matrix.Axes {
			axis := &s.Matrix.Axes[i]
			axis.Points = l.points(r, axis.Name, written.Items[i], room)
			s.Matrix.Cells, room = s.Matrix.Cells*len(axis.Points), room/max(len(axis.Points), 1)
		}
	} else if written != nil && written.Kind == yamltree.Broken {
		s.Matrix.Cells = 0
	}
	for _, installs := range l.InstallAxes {
		axis := Axis{Name: &yamltree.Node{Text: installs.Name, Value: installs.Name, Place: s.Root.Place}}
		for _, label := range installs.Labels {
			axis.Points = append(axis.Points, Point{Value: label, Label: label})
		}
		s.Matrix.Axes = append(s.Matrix.Axes, axis)
		s.Matrix.Cells *= len(axis.Points)
	}
	// The longest axis takes memory even if an error leaves no cell.
	most, length := s.Matrix.Cells, len(s.Name)
	for _, axis := range s.Matrix.Axes {
		longest := 0
		for _, point := range axis.Points {
			longest = max(longest, len(point.Label))
		}
		most, length = max(most, len(axis.Points)), length+len(axis.Name.Text)+len("=,")+longest
	}
	if l.cells += most; l.cells > MaxCases {
		l.tooMany(s.Root)
	}
	if length > MaxID {
		l.Diagnostics.Abortf(s.Root.Place, "a case's id would have %d bytes, and the limit is %d: in an axis, a map's name stands for it", length, MaxID)
	}
}

func (l *Loader) tooMany(at *yamltree.Node) {
	l.Diagnostics.Abortf(at.Place, "with this matrix, there are more than the limit of %d cases", MaxCases)
}

// points gives an axis's values, of which there is room for so many, or nil after an error.
func (l *Loader) points(r *yamleval.Reader, name, written *yamltree.Node, room int) []Point {
	before := r.Diagnostics.Added()
	points := l.readPoints(r, name, written, room)
	if override := l.Overrides[name.Text]; override != nil && r.Diagnostics.Added() == before {
		points = l.overridden(r, name, override, points, room)
	}
	seen := map[string]bool{}
	for _, point := range points {
		if point.Node == nil {
			continue // A range has no value twice.
		}
		if seen[point.Label] {
			r.Diagnostics.Addf(point.Node.Place, "the axis %s has the value %s twice, so two cases would have one id", name.Text, point.Label)
		}
		seen[point.Label] = true
	}
	switch {
	case r.Diagnostics.Added() > before:
	case len(points) > room:
		l.tooMany(name)
	case len(points) == 0 && written.Kind != yamltree.Broken:
		r.Diagnostics.Addf(name.Place, "the axis %s has no values, so the matrix is empty", name.Text)
	default:
		return points
	}
	return nil
}

func (l *Loader) readPoints(r *yamleval.Reader, name, written *yamltree.Node, room int) []Point {
	before := r.Diagnostics.Added()
	points, known := ReadPoints(r, "the axis "+name.Text, written, room, r.Value)
	for _, point := range points {
		if point.Value == (exprvalue.Unknown{}) {
			known, written = false, point.Node
			break
		} else if point.Node != nil && !l.Budget.Keep(point.Node.Place, expr.Size(point.Value), 0) {
			return nil
		}
	}
	if known {
		return points
	} else if r.Diagnostics.Added() == before && written.Kind != yamltree.Broken {
		r.Diagnostics.Addf(written.Place, "a matrix cannot depend on host or on its own axes: every machine must have the same cases")
	}
	return nil
}

// ReadPoints reads a list that is spelt like an axis, unless it is unknown or has an error.
// Of a range it gives at most room+1 values. itemValue evaluates each item of a list.
func ReadPoints(
	r *yamleval.Reader, owner string, written *yamltree.Node, room int, itemValue func(*yamltree.Node) any,
) (points []Point, known bool) {
	before, about := r.Diagnostics.Added(), yamleval.Subject{Owner: owner}
	n := r.Resolve(written)
	switch {
	case n == nil:
		return nil, false
	case n.Kind == yamltree.Map:
		var span grammar.Range
		r.Unknowns = nil
		r.Decode(grammar.AxisRange, n, reflect.ValueOf(&span).Elem(), about)
		if len(r.Unknowns) > 0 || r.Diagnostics.Added() > before || r.Diagnostics.Full() {
			return nil, false
		}
		return count(r, n, span, room), r.Diagnostics.Added() == before
	case n.Kind != yamltree.List:
		r.Diagnostics.Addf(n.Place, "%s must be a list, {from, to, step} or {from, to, factor}, not %s", about, yamleval.Describe(n))
		return nil, false
	}
	points = make([]Point, len(n.Items))
	for i, item := range n.Items {
		v := itemValue(item)
		points[i] = Point{Value: v, Label: label(v, item), Node: item}
	}
	return points, true
}

func count(r *yamleval.Reader, n *yamltree.Node, span grammar.Range, room int) (points []Point) {
	multiplies := n.Get("factor") != nil
	switch {
	case multiplies && n.Get("step") != nil:
		r.Diagnostics.Addf(n.Key("factor").Place, "an axis takes step or factor, not both")
	case multiplies && (span.Factor < 2 || span.From < 1):
		r.Diagnostics.Addf(n.Key("factor").Place, "with a factor, the values must grow: factor is at least 2, and from at least 1")
	default:
		for v := span.From; v <= span.To && len(points) <= room; {
			points = append(points, Point{Value: int(v), Label: strconv.FormatInt(v, 10)})
			if multiplies && v <= span.To/span.Factor {
				v *= span.Factor
			} else if !multiplies && uint64(span.To-v) >= uint64(span.Step) {
				v += span.Step
			} else {
				break
			}
		}
	}
	return points
}

// overridden gives the values that --set names. One that has the label of a value in the file is that value.
func (l *Loader) overridden(r *yamleval.Reader, name, override *yamltree.Node, written []Point, room int) []Point {
	if override.Kind == yamltree.Scalar {
		override = &yamltree.Node{Kind: yamltree.List, Place: override.Place, Items: override.Each()}
	}
	points := l.readPoints(r, name, override, room)
	for i, point := range points {
		if same := slices.IndexFunc(written, func(p Point) bool { return p.Label == point.Label }); same >= 0 {
			points[i] = written[same]
		}
	}
	return points
}

func label(v any, n *yamltree.Node) string {
	var parts []string
	if fields, ok := v.(map[string]any); ok {
		if name, named := fields["name"]; named {
			return label(name, n.Get("name"))
		}
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			parts = append(parts, key+":"+label(fields[key], n.Get(key)))
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	if items, ok := exprvalue.Items(v); ok {
		for _, item := range items {
			parts = append(parts, label(item, nil))
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	if v == nil {
		return "null"
	}
	return yamleval.Spell(v, n)
}
