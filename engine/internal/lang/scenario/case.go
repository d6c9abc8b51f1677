package scenario

import (
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/secret"
	"scenariorunner/ops"
)

// Case is one cell of a scenario's matrix, with what the check learnt of it.
type Case struct {
	Scenario *Scenario
	Cell     int
	// Needs is what the case cannot run without. MayNeed adds what only some runs of it use.
	Needs, MayNeed ops.Needs
	// Alone keeps other cases off the machine; Isolate asks for fresh processes.
	Alone, Isolate bool
	// ReadsHost says that an expression looks at `host`.
	ReadsHost bool
}

// ID gives the case's name in reports: name[axis=value,…]. Credentials are masked
// in it, so the id and the case's random bytes stay the same when a credential changes.
func (c Case) ID() string {
	matrix := c.Scenario.Matrix
	if len(matrix.Axes) == 0 {
		return secret.Hide(c.Scenario.Name)
	}
	var id strings.Builder
	id.WriteString(c.Scenario.Name)
	separator := "["
	for i, point := range matrix.Points(c.Cell) {
		id.WriteString(separator + matrix.Axes[i].Name.Text + "=" + point.Label)
		separator = ","
	}
	return secret.Hide(id.String() + "]")
}

// Installs gives the case's place on the axes of installs, or nil if there are none.
func (l *Loader) Installs(c Case) machine.Coordinates {
	if len(l.InstallAxes) == 0 {
		return nil
	}
	at := machine.Coordinates{}
	cell := c.Cell
	for _, axis := range slices.Backward(l.InstallAxes) {
		at[axis.Name] = axis.Labels[cell%len(axis.Labels)]
		cell /= len(axis.Labels)
	}
	return at
}

// NoCell stands for any cell: its axes are unknown.
const NoCell = -1

// UnknownHost gives `host` as the check sees it. All cases share it.
func (l *Loader) UnknownHost() *exprvalue.Object {
	l.hostOnce.Do(func() {
		l.unknownHost = l.Host(ops.Host{})
		for name := range l.unknownHost.Fields {
			l.unknownHost.Fields[name] = exprvalue.Unknown{}
		}
	})
	return l.unknownHost
}

// Host gives `host` on a machine.
func (l *Loader) Host(record ops.Host) *exprvalue.Object {
	return &exprvalue.Object{Fields: l.Backends.Fields(record)}
}

// Names gives the scope of a cell's header: host, the axes and the vars.
func (l *Loader) Names(s *Scenario, cell int, host *exprvalue.Object, context *yamleval.Context, mode yamleval.Mode) *yamleval.Scope {
	r := &yamleval.Reader{Context: context, Scope: &yamleval.Scope{Open: IsFragment(s.File.Path)}, Mode: mode}
	r.Scope.Set("host", &yamleval.Binding{Value: host})
	var points []Point
	if cell != NoCell {
		points = s.Matrix.Points(cell)
	}
	for i, axis := range s.Matrix.Axes {
		// An axis of installs leaves its name to a scenario that uses it.
		b := &yamleval.Binding{Value: exprvalue.Unknown{}, Yields: i >= len(s.Matrix.Axes)-len(l.InstallAxes)}
		if points != nil {
			b.Value, b.Spelling = points[i].Value, points[i].Node
		}
		r.Define(axis.Name, b)
	}
	s.DefineVars(r, func(name string) *yamleval.Binding {
		if override := l.Overrides[name]; override != nil {
			return &yamleval.Binding{Value: r.Value(override), Spelling: override}
		}
		return nil
	})
	return r.Scope
}

// DefineVars binds a scenario's vars in order. replaced gives a binding to take a var's place, or nil.
func (s *Scenario) DefineVars(r *yamleval.Reader, replaced func(name string) *yamleval.Binding) {
	vars := s.Root.Get("vars")
	if vars != nil && vars.Kind == yamltree.Broken {
		r.Scope.Open = true
	}
	if !r.IsMap(vars, yamleval.Subject{Owner: "vars"}) {
		return
	}
	for i, name := range vars.Keys {
		if r.Diagnostics.Full() {
			return
		}
		b := replaced(name.Text)
		if b == nil {
			b = &yamleval.Binding{Value: r.Value(vars.Items[i]), Spelling: vars.Items[i]}
		}
		r.Define(name, b)
	}
}
