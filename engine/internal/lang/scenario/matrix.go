package scenario

import (
	"slices"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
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
	// Position is the value's place in the axis's list, from 1. It is the number in the point's masks: see
	// [Axis.MaskedLabel]. [Loader.readAxis] may give a value from --set a position too. Any other value has 0.
	Position int
}

// Points gives a cell's value on each axis.
func (m *Matrix) Points(cell int) []Point {
	points := make([]Point, len(m.Axes))
	for i, axis := range slices.Backward(m.Axes) {
		points[i] = axis.Points[cell%len(axis.Points)]
		cell /= len(axis.Points)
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
	s.spareNumbers()
	l.readAxes(s)
	l.addInstallAxes(s)
	l.checkMatrixLimits(s)
}

// readAxes adds the axes that a scenario has under `matrix`.
func (l *Loader) readAxes(s *Scenario) {
	matrix := s.Matrix
	written := s.Root.Get("matrix")
	if written != nil && written.Kind == yamltree.Broken {
		matrix.Cells = 0
	}
	r := &yamleval.Reader{Context: l.Context(&l.Diagnostics), Mode: yamleval.Checking}
	if !r.IsMap(written, yamleval.Subject{Owner: "matrix"}) {
		return
	}

	// Axes may use the vars that need no axis, so the vars are computed with all axes unknown.
	// Errors in vars are dropped here, since they show later, in each case.
	for _, name := range written.Keys {
		matrix.Axes = append(matrix.Axes, Axis{Name: name})
	}
	r.Scope = l.Names(s, NoCell, l.UnknownHost(), l.Context(&source.Diagnostics{}), yamleval.Checking)

	// room is the most values that the next axis may have.
	room := MaxCases - l.cells
	for i, name := range written.Keys {
		points := l.readAxis(s, r, name, written.Items[i], room)
		matrix.Axes[i].Points = points
		matrix.Cells *= len(points)
		room /= max(len(points), 1)
	}
}

// addInstallAxes adds the axes that the command line gives.
func (l *Loader) addInstallAxes(s *Scenario) {
	for _, installs := range l.InstallAxes {
		axis := Axis{Name: &yamltree.Node{Text: installs.Name, Value: installs.Name, Place: s.Root.Place}}
		for _, label := range installs.Labels {
			axis.Points = append(axis.Points, Point{Value: label, Label: label})
		}
		s.Matrix.Axes = append(s.Matrix.Axes, axis)
		s.Matrix.Cells *= len(axis.Points)
	}
}

// checkMatrixLimits counts a scenario's cases towards [MaxCases], and checks their ids against [MaxID].
func (l *Loader) checkMatrixLimits(s *Scenario) {
	// The longest axis takes memory even if an error leaves no cell.
	cells := s.Matrix.Cells
	for _, axis := range s.Matrix.Axes {
		cells = max(cells, len(axis.Points))
	}
	l.cells += cells
	if l.cells > MaxCases {
		l.reportTooManyCases(s.Root)
	}

	if length := longestID(s); length > MaxID {
		l.Diagnostics.Abortf(s.Root.Place,
			"a case's id would have %d bytes, and the limit is %d: in an axis, a map's name stands for it",
			length, MaxID)
	}
}

// longestID gives about the length of the longest id among a scenario's cases.
func longestID(s *Scenario) int {
	length := len(s.Name)
	for _, axis := range s.Matrix.Axes {
		longestLabel := 0
		for _, point := range axis.Points {
			longestLabel = max(longestLabel, len(point.Label))
		}
		length += len(axis.Name.Text) + len("=,") + longestLabel
	}
	return length
}

func (l *Loader) reportTooManyCases(at *yamltree.Node) {
	l.Diagnostics.Abortf(at.Place, "with this matrix, there are more than the limit of %d cases", MaxCases)
}
